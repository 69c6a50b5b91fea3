"""The renderer for Canteen."""

from typing import Any

from rltui.core.rendering.canvas import Canvas
from rltui.core.tasks.task import Renderer
from rltui.core.vector.buffers import TimeStep
from rltui.envs.canteen import STATES

OCCUPIED_SEATS_PER_TEN = (9, 5, 1)


def create_renderer(_env: Any) -> Renderer:
    """Return the renderer, which does not depend on the environment's arguments."""
    return draw_frame


def draw_frame(canvas: Canvas, time_step: TimeStep) -> None:
    """Draw the tables at the current occupancy, and the agent at the location of its action."""
    state, right = int(time_step.observation[0]), canvas.width - 1
    rows = range(3, canvas.height - 2, 2) if canvas.height >= 7 else range(2, 3)
    canvas.write_text(0, 0, " kitchen ", "#202020", "#e0b060")
    canvas.write_right_aligned(right + 1, 0, STATES[state], ("bad", "warn", "good")[state], bold=True)
    canvas.write_text(0, canvas.height - 1, "━" * canvas.width, "faint")
    canvas.write_right_aligned(right, canvas.height - 1, " door ", "muted")

    seat_index, left = 0, (canvas.width % 7 + 2) // 2
    for y in rows:
        for x in range(left, right - 4, 7):
            canvas.write_text(x + 1, y, "▆▆▆", "faint")
            for seat_offset in (0, 4):
                seat_index += 1
                is_occupied = seat_index * 7 % 10 < OCCUPIED_SEATS_PER_TEN[state]
                canvas.write_text(x + seat_offset, y, "☺" if is_occupied else "○", "muted" if is_occupied else "good")
    if time_step.action is not None:
        action_positions = ((2, 1), (canvas.width // 2 - 2, rows[len(rows) // 2] - 1), (right - 6, canvas.height - 2))
        canvas.write_text(*action_positions[int(time_step.action[0])], "● you", "accent", bold=True)
