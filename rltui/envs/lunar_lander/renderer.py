"""The renderer for LunarLander."""

import math
from typing import Any

from rltui.core.rendering.canvas import BrailleCanvas, Canvas, Point
from rltui.core.spaces import Array
from rltui.core.tasks.task import Renderer
from rltui.core.vector.buffers import TimeStep

# Outlines relative to the lander's center, in units of its size.
BODY = [(-0.6, -0.3), (-0.6, 0.3), (-0.3, 0.7), (0.3, 0.7), (0.6, 0.3), (0.6, -0.3), (-0.6, -0.3)]
LEGS = ([(-0.5, -0.3), (-1, -1)], [(0.5, -0.3), (1, -1)])
FLAMES = {
    "left": [(0.9, 0.2), (1.9, 0.2)],
    "main": [(-0.25, -0.6), (0, -2), (0.25, -0.6)],
    "right": [(-0.9, 0.2), (-1.9, 0.2)],
}
# Gymnasium's terrain is random and unobserved, so only the landing pad is accurate here.
GROUND = [
    (-1, 0.12),
    (-0.8, 0.02),
    (-0.6, 0.1),
    (-0.4, 0.04),
    (-0.2, 0),
    (0.2, 0),
    (0.45, -0.04),
    (0.7, 0.11),
    (1, 0.03),
]
STARS = [(-0.8, 1.2), (-0.45, 0.8), (-0.2, 1.45), (0.35, 1.1), (0.6, 0.6), (0.85, 1.35)]


def create_renderer(_env: Any) -> Renderer:
    """Return the renderer, which does not depend on the environment's arguments."""
    return draw_frame


def _get_active_engines(action: Array | None) -> list[str]:
    if action is None:
        return []
    if len(action) == 1:
        return [name for index, name in enumerate(FLAMES, 1) if index == action[0]]
    active_flags = (action[1] < -0.5, action[0] > 0, action[1] > 0.5)
    return [name for name, is_active in zip(FLAMES, active_flags, strict=True) if is_active]


def draw_frame(canvas: Canvas, time_step: TimeStep) -> None:
    """Draw the terrain, the lander and the flames of its active engines."""
    x, y, _, _, angle = time_step.observation[:5]
    braille = BrailleCanvas(canvas, (-1, 1), (-0.1, 1.75))
    for star in STARS:
        braille.draw_disc(*star, 0, "faint")
    braille.draw_line(GROUND, "muted")
    for flag_x in (-0.2, 0.2):
        column, row = braille.locate_cell(flag_x, 0)
        canvas.write_text(column, row - 1, "▶", "warn")

    size = max(0.09 * braille.x_scale, 3)  # In Braille dots.
    sin_angle, cos_angle = math.sin(angle), math.cos(angle)

    def transform_outline(outline: list[Point]) -> list[Point]:
        rotated = ((dx * cos_angle - dy * sin_angle, dx * sin_angle + dy * cos_angle + 1) for dx, dy in outline)
        return [(x + dx * size / braille.x_scale, y + dy * size / braille.y_scale) for dx, dy in rotated]

    for name in [] if time_step.done else _get_active_engines(time_step.action):
        braille.draw_line(transform_outline(FLAMES[name]), "warn")
    color = "accent" if not time_step.terminated else "good" if time_step.reward > 0 else "bad"
    for outline in (BODY, *LEGS):
        braille.draw_line(transform_outline(outline), color)
