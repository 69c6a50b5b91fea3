"""The renderer that all grid environments share: colored tiles, landmarks and the agent."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from rltui.core.rendering.canvas import Canvas, TileLayout
from rltui.core.spaces import Array
from rltui.core.tasks.task import BoardLayout
from rltui.core.vector.buffers import TimeStep


class Tile(NamedTuple):
    """The colors of one kind of tile."""

    color: str
    alternate_color: str | None = None  # For every other tile, in a checkerboard pattern.
    text_color: str = "#ffffff"


GOAL_TILE = Tile("#3f9f6b", text_color="#ffe98a")
AGENT_COLOR = "#d9342b"


def create_row_major_locator(column_count: int) -> Callable[[Array], tuple[Array, Array, Array]]:
    """Create a `BoardLayout.locate_states` function for `state = row * column_count + column`."""

    def locate_states(observations: Array) -> tuple[Array, Array, Array]:
        states = observations[:, 0].astype(np.int64)
        return np.zeros_like(states), states // column_count, states % column_count

    return locate_states


def draw_grid(board: BoardLayout, tiles: Mapping[str, Tile], canvas: Canvas, time_step: TimeStep) -> TileLayout:
    """Draw `board` and the agent on `canvas`, and return the layout. `tiles` is keyed by landmark character."""
    _, rows, columns = board.locate_states(time_step.observation[None])
    agent_position = (int(rows[0]), int(columns[0]))
    layout = TileLayout.fit_grid(
        canvas.width, canvas.height, len(board.tiles), len(board.tiles[0]), follow=agent_position
    )
    for row, column in layout.iter_visible_tiles():
        landmark = board.tiles[row][column]
        tile = tiles[landmark]
        background = tile.alternate_color if (row + column) % 2 and tile.alternate_color else tile.color
        canvas.fill_rectangle(*layout.get_tile_bounds(row, column), background)
        canvas.write_text(*layout.get_tile_center(row, column), landmark if landmark != " " else "·", tile.text_color)

    x, y = layout.get_tile_center(*agent_position)
    canvas.write_text(x, y, "●", AGENT_COLOR, bold=True)
    if time_step.action is not None and layout.tile_width >= 3 and not time_step.done:
        canvas.write_text(x + 1, y, board.action_symbols[int(time_step.action[0])], AGENT_COLOR)
    return layout
