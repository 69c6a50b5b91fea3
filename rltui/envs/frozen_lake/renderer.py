"""The renderer for FrozenLake."""

from functools import partial
from typing import Any

from rltui.core.tasks.task import BoardLayout, Renderer
from rltui.envs.grid_renderer import GOAL_TILE, Tile, create_row_major_locator, draw_grid

TILES = {
    " ": Tile("#9fd0e8", "#8cc3df"),
    "○": Tile("#17364f", text_color="#5f8fb0"),
    "★": GOAL_TILE,
}


def create_board(env: Any) -> BoardLayout:
    """Lay out the map of the unwrapped `env`, with its holes and goals."""
    rows = [row.tobytes().decode() for row in env.desc]
    tiles = tuple(row.translate(str.maketrans("SFHG", "  ○★")) for row in rows)
    return BoardLayout(tiles, create_row_major_locator(env.ncol), "←↓→↑")


def create_renderer(env: Any) -> Renderer:
    """Create the renderer for the unwrapped `env`."""
    return partial(draw_grid, create_board(env), TILES)
