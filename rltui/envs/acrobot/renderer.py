"""The renderer for Acrobot."""

import math
from typing import Any

from rltui.core.rendering.canvas import BrailleCanvas, Canvas
from rltui.core.tasks.task import Renderer
from rltui.core.vector.buffers import TimeStep


def create_renderer(_env: Any) -> Renderer:
    """Return the renderer, which does not depend on the environment's arguments."""
    return draw_frame


def draw_frame(canvas: Canvas, time_step: TimeStep) -> None:
    """Draw both links, the goal line and the direction of the torque."""
    cos_1, sin_1, cos_2, sin_2 = time_step.observation[:4]
    lower_link_angle = math.atan2(sin_1, cos_1) + math.atan2(sin_2, cos_2)
    elbow = (sin_1, -cos_1)
    tip = (elbow[0] + math.sin(lower_link_angle), elbow[1] - math.cos(lower_link_angle))

    braille = BrailleCanvas.create_centered(canvas, 2.1)
    canvas.write_text(0, braille.locate_cell(0, 1)[1], "╌" * canvas.width, "good" if time_step.terminated else "faint")
    braille.draw_line([(0, 0), elbow], "accent", thick=True)
    braille.draw_line([elbow, tip], "good" if time_step.terminated else "warn", thick=True)
    canvas.write_text(*braille.locate_cell(0, 0), "●", "muted")
    canvas.write_text(
        *braille.locate_cell(*elbow), "●" if time_step.action is None else "↻●↺"[int(time_step.action[0])], "text"
    )
