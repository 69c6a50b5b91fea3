"""The renderer for Pendulum."""

import math
from typing import Any

from rltui.core.rendering.canvas import BrailleCanvas, Canvas
from rltui.core.tasks.task import Renderer
from rltui.core.vector.buffers import TimeStep

CIRCLE = [(math.sin(index * math.pi / 12), math.cos(index * math.pi / 12)) for index in range(24)]


def create_renderer(_env: Any) -> Renderer:
    """Return the renderer, which does not depend on the environment's arguments."""
    return draw_frame


def draw_frame(canvas: Canvas, time_step: TimeStep) -> None:
    """Draw the rod and the direction of the torque."""
    cos_theta, sin_theta, _ = time_step.observation
    braille = BrailleCanvas.create_centered(canvas, 1.15)
    for point in CIRCLE:
        braille.draw_disc(*point, 0, "faint")
    color = "good" if cos_theta > 0.95 else "warn"
    braille.draw_line([(0, 0), (-sin_theta, cos_theta)], color, thick=True)
    braille.draw_disc(-sin_theta, cos_theta, max(0.13 * braille.y_scale, 1.5), color)
    torque = 0 if time_step.action is None else time_step.action[0]
    canvas.write_text(
        *braille.locate_cell(0, 0), "↺" if torque > 0.5 else "↻" if torque < -0.5 else "●", "accent", bold=True
    )
