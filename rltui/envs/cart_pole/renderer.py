"""The renderer for CartPole."""

import math
from typing import Any

from rltui.core.rendering.canvas import BrailleCanvas, Canvas
from rltui.core.tasks.task import Renderer
from rltui.core.vector.buffers import TimeStep

X_THRESHOLD = 2.4


def create_renderer(_env: Any) -> Renderer:
    """Return the renderer, which does not depend on the environment's arguments."""
    return draw_frame


def draw_frame(canvas: Canvas, time_step: TimeStep) -> None:
    """Draw the track, the cart, the pole and the direction of the force."""
    position, _, theta, _ = time_step.observation
    track_row = min(canvas.height - 1, (canvas.height + canvas.width // 4 + 2) // 2)
    canvas.write_text(0, track_row, "┣" + "━" * (canvas.width - 2) + "┫", "faint")

    cart_half_width = max(2, canvas.width // 14)
    max_offset = canvas.width / 2 - cart_half_width - 1
    cart_center = canvas.width / 2 + max_offset * max(-1.05, min(position / X_THRESHOLD, 1.05))
    column = int(cart_center)

    # Coordinates are in Braille dots, which are square, so that the pole is drawn at its true angle.
    braille = BrailleCanvas(canvas, (0, 2 * canvas.width - 1), (0, 4 * canvas.height - 1))
    pole_length = min(4 * (track_row - 1) - 3, canvas.width)
    pivot = (2 * column, 4 * (canvas.height - track_row + 1))
    tip = (pivot[0] + pole_length * math.sin(theta), pivot[1] + pole_length * math.cos(theta))
    braille.draw_line([pivot, tip], "bad" if time_step.terminated else "warn", thick=True)

    canvas.write_text(column - cart_half_width, track_row - 1, "▟" + "█" * (2 * cart_half_width - 1) + "▙", "accent")
    for wheel_column in (column - cart_half_width + 1, column + cart_half_width - 1):
        canvas.write_text(wheel_column, track_row, "●", "muted")
    if time_step.action is not None and not time_step.done:
        pushed_right = bool(time_step.action[0])
        canvas.write_text(
            column + (cart_half_width + 2) * (1 if pushed_right else -1), track_row - 1, "←→"[pushed_right], "good"
        )
