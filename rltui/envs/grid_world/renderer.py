"""The renderer for GridWorld."""

from functools import partial
from typing import Any

from rltui.core.rendering.canvas import Canvas, TileLayout
from rltui.core.tasks.task import BoardLayout, Renderer
from rltui.core.vector.buffers import TimeStep
from rltui.envs.grid_renderer import GOAL_TILE, Tile, create_row_major_locator, draw_grid
from rltui.envs.grid_world.maps import GridMap
from rltui.utils.formatting import format_number

TILES = {
    " ": Tile("#d9d2c0", "#cec6b1"),
    "█": Tile("#4a4e57", text_color="#4a4e57"),
    "★": GOAL_TILE,
    "▼": Tile("#7d2b2b", text_color="#ffb3a8"),
    "+": Tile("#bfe0b0", text_color="#1d5c2a"),
    "-": Tile("#ecbfb2", text_color="#7d2b2b"),
}


def _get_tile_symbols(env: Any, terminal_only: bool) -> tuple[str, ...]:
    symbols = {".": " ", "S": " ", "#": "█"}
    for letter, square in env.map.squares.items():
        if square.terminal:
            symbols[letter] = "▼" if letter == "P" or square.reward < 0 else "★"
        elif terminal_only:
            symbols[letter] = " "
        else:
            symbols[letter] = "-" if square.reward < 0 else "+"
    return tuple(row.translate(str.maketrans(symbols)) for row in env.map.rows)


def create_board(env: Any) -> BoardLayout:
    """Lay out the map of the unwrapped `env`. Only walls and terminal squares are landmarks."""
    return BoardLayout(_get_tile_symbols(env, terminal_only=True), create_row_major_locator(env.column_count), "↑→↓←")


def create_renderer(env: Any) -> Renderer:
    """Create the renderer for the unwrapped `env`."""
    board = BoardLayout(_get_tile_symbols(env, terminal_only=False), create_row_major_locator(env.column_count), "↑→↓←")
    return partial(draw_frame, board, env.wind, env.map)


def draw_frame(
    board: BoardLayout, wind: list[int], grid_map: GridMap, canvas: Canvas, time_step: TimeStep
) -> TileLayout:
    """Draw the grid, its rewards and the `wind` below each column, and return the layout."""
    grid_canvas = Canvas(canvas.width, canvas.height - any(wind))
    layout = draw_grid(board, TILES, grid_canvas, time_step)
    _write_rewards(grid_canvas, layout, board, grid_map)
    canvas.paste_canvas(0, 0, grid_canvas)
    for column in layout.columns:
        wind_arrows = ("↑" if wind[column] > 0 else "↓") * min(abs(wind[column]), layout.tile_width)
        left = layout.get_tile_bounds(0, column)[0] + (layout.tile_width - len(wind_arrows)) // 2
        canvas.write_text(left, layout.top + len(layout.rows) * layout.tile_height, wind_arrows, "accent")
    return layout


def _write_rewards(canvas: Canvas, layout: TileLayout, board: BoardLayout, grid_map: GridMap) -> None:
    """Write each square's reward below its landmark or, failing that, beside it, if it fits."""
    for row, column in layout.iter_visible_tiles():
        if square := grid_map.squares.get(grid_map.rows[row][column]):
            sign = "+" * (square.reward > 0)
            text = sign + format_number(square.reward, 2, max_width=max(layout.tile_width - len(sign), 5))
            x, y = layout.get_tile_center(row, column)
            left = layout.get_tile_bounds(row, column)[0]
            text_color = TILES[board.tiles[row][column]].text_color
            if layout.tile_height > 1 and len(text) <= layout.tile_width:
                canvas.write_text(left + (layout.tile_width - len(text)) // 2, y + 1, text, text_color)
            elif x + len(text) < left + layout.tile_width:
                canvas.write_text(x + 1, y, text, text_color)
