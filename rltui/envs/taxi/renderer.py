"""The renderer for Taxi."""

from typing import Any

import numpy as np

from rltui.core.rendering.canvas import Canvas, TileLayout
from rltui.core.spaces import Array
from rltui.core.tasks.task import BoardLayout, Renderer
from rltui.core.vector.buffers import TimeStep

STOPS = {"R": (0, 0), "G": (0, 4), "Y": (4, 0), "B": (4, 3)}
STOP_COLORS = {"R": "#b8423a", "G": "#2f8f55", "Y": "#9c8420", "B": "#3b6fc4"}
WALLS = ((0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2))  # The (row, column) of each square with a wall on its right.
PASSENGER_IN_TAXI = 4


def _locate_states(observations: Array) -> tuple[Array, Array, Array]:
    square, trip = np.divmod(observations[:, 0].astype(np.int64), 20)
    return trip, square // 5, square % 5


def create_board(_env: Any) -> BoardLayout:
    """Lay out the 5×5 grid, with one layer per combination of passenger location and destination."""
    trip_names = tuple(f"{start} to {stop}" for start in (*STOPS, "aboard,") for stop in STOPS)
    return BoardLayout((" " * 5,) * 5, _locate_states, "↓↑→←PD", layer_names=trip_names)


def create_renderer(_env: Any) -> Renderer:
    """Return the renderer, which does not depend on the environment's arguments."""
    return draw_frame


def draw_frame(canvas: Canvas, time_step: TimeStep) -> None:
    """Draw the grid, the stops, the walls, the passenger and the taxi."""
    trip, row, column = (int(indices[0]) for indices in _locate_states(time_step.observation[None]))
    passenger, destination = divmod(trip, 4)
    layout = TileLayout.fit_grid(canvas.width, canvas.height, 5, 5, follow=(row, column))
    for square in layout.iter_visible_tiles():
        canvas.fill_rectangle(*layout.get_tile_bounds(*square), "#3a3f47" if sum(square) % 2 else "#434953")
    for index, (name, square) in enumerate(STOPS.items()):
        canvas.fill_rectangle(*layout.get_tile_bounds(*square), STOP_COLORS[name])
        canvas.write_text(*layout.get_tile_bounds(*square)[:2], name, "#ffffff")
        if symbol := "☺" if index == passenger else "★" if index == destination else "":
            canvas.write_text(*layout.get_tile_center(*square), symbol, "#ffffff", bold=True)
    for square in WALLS:
        x, y, width, height = layout.get_tile_bounds(*square)
        for line in range(y, y + height):
            canvas.write_text(x + width - 1, line, "▐", "#d8d8d8")

    x, y = layout.get_tile_center(row, column)
    if layout.tile_width >= 3:
        taxi_text = "[☺]" if passenger == PASSENGER_IN_TAXI else "[ ]"
    else:
        taxi_text = "☺" if passenger == PASSENGER_IN_TAXI else "T"
    canvas.write_text(x - len(taxi_text) // 2, y, taxi_text, "#101010", "#ffd23f", bold=True)
