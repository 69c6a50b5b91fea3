"""The renderer for MountainCar."""

import math
from functools import partial
from typing import Any

import numpy as np

from rltui.core.rendering.canvas import BrailleCanvas, Canvas
from rltui.core.tasks.task import Renderer
from rltui.core.vector.buffers import TimeStep


def create_renderer(env: Any) -> Renderer:
    """Create the renderer for the unwrapped `env`."""
    return partial(draw_frame, env.goal_position, 1)


def draw_frame(goal_position: float, idle_action: float, canvas: Canvas, time_step: TimeStep) -> None:
    """Draw the hill, the flag at `goal_position` and the car. `idle_action` is the action that applies no force."""
    hill_rows = max(min(canvas.height - 2.2, canvas.width / 4), 1)  # Reserves two rows for the flag.
    height_per_row = 2.05 / hill_rows
    bottom_margin = (canvas.height - 2.2 - hill_rows) / 2 * height_per_row
    bottom = -1.05 - bottom_margin
    braille = BrailleCanvas(canvas, (-1.28, 0.68), (bottom, bottom + canvas.height * height_per_row))
    braille.draw_line([(x, math.sin(3 * x)) for x in np.linspace(-1.2, 0.66, 48)], "muted")

    column, row = braille.locate_cell(goal_position, math.sin(3 * goal_position))
    canvas.write_text(column, row - 1, "│", "muted")
    canvas.write_text(column, row - 2, "▶", "good" if time_step.terminated else "bad")

    position = time_step.observation[0]
    column, row = braille.locate_cell(position, math.sin(3 * position))
    canvas.write_text(column - 1, row - 1, "▟█▙", "good" if time_step.terminated else "accent")
    if time_step.action is not None and not time_step.done and (force := time_step.action[0] - idle_action):
        canvas.write_text(column + (2 if force > 0 else -2), row - 1, "→" if force > 0 else "←", "good")
