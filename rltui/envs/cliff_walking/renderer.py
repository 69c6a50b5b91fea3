"""The renderer for CliffWalking."""

from functools import partial
from typing import Any

from rltui.core.tasks.task import BoardLayout, Renderer
from rltui.envs.grid_renderer import GOAL_TILE, Tile, create_row_major_locator, draw_grid

TILES = {" ": Tile("#b9d99b", "#aacf88"), "▼": Tile("#2b2230", text_color="#86708f"), "★": GOAL_TILE}


def create_board(_env: Any) -> BoardLayout:
    """Lay out the 4×12 grid, with the cliff and the goal in the bottom row."""
    return BoardLayout((*[" " * 12] * 3, " " + "▼" * 10 + "★"), create_row_major_locator(12), "↑→↓←")


def create_renderer(env: Any) -> Renderer:
    """Create the renderer for the unwrapped `env`."""
    return partial(draw_grid, create_board(env), TILES)
