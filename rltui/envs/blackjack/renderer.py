"""The renderer for Blackjack."""

from typing import Any

import numpy as np

from rltui.core.rendering.canvas import Canvas
from rltui.core.spaces import Array
from rltui.core.tasks.task import BoardLayout, Renderer
from rltui.core.vector.buffers import TimeStep

TABLE_COLOR, CARD_COLOR, CARD_TEXT_COLOR = "#1f6b45", "#f4f1e8", "#202020"
PLAYER_TOTALS = range(21, 11, -1)  # Below 12, hitting cannot bust, so there is no decision to show.


def _locate_states(observations: Array) -> tuple[Array, Array, Array]:
    total, dealer_card, soft = observations.astype(np.int64).T
    return soft, 21 - total, (dealer_card - 2) % 10


def create_board(_env: Any) -> BoardLayout:
    """Lay out the usual strategy chart: the dealer's card (2 to ace) by column, and the player's total by row."""
    dealer_card_names = (*"23456789", "Ten", "Ace")
    return BoardLayout(
        tiles=(" " * 10,) * len(PLAYER_TOTALS),
        locate_states=_locate_states,
        action_symbols="SH",
        row_names=tuple(map(str, PLAYER_TOTALS)),
        column_names=dealer_card_names,
        layer_names=("hard", "soft"),
        side_by_side=True,
    )


def create_renderer(_env: Any) -> Renderer:
    """Return the renderer, which does not depend on the environment's arguments."""
    return draw_frame


def draw_frame(canvas: Canvas, time_step: TimeStep) -> None:
    """Draw the dealer's visible card, the player's total and, at the end of an episode, the result."""
    total, dealer_card, soft = (int(value) for value in time_step.observation)
    canvas.fill_rectangle(0, 0, canvas.width, canvas.height, TABLE_COLOR)
    card_height = 3 if canvas.height >= 8 else 1
    center_x = max(canvas.width // 2, min(9, canvas.width - 3))
    top = max((canvas.height - 2 * card_height - 2) // 2, 0)
    canvas.write_right_aligned(center_x - 3, top + card_height // 2, "dealer", CARD_COLOR)
    _draw_card(
        canvas,
        center_x - 2,
        top,
        card_height,
        "A♠" if dealer_card == 1 else f"{dealer_card}♠",
        CARD_COLOR,
        CARD_TEXT_COLOR,
    )
    _draw_card(canvas, center_x + 4, top, card_height, "░░░", "#8c2f39", CARD_COLOR)

    top += card_height + 1
    canvas.write_right_aligned(center_x - 3, top + card_height // 2, "you", CARD_COLOR)
    _draw_card(canvas, center_x - 2, top, card_height, str(total), CARD_COLOR, CARD_TEXT_COLOR)
    canvas.write_text(center_x + 4, top + card_height // 2, "soft" if soft else "", CARD_COLOR)
    if time_step.terminated:
        canvas.write_centered(top + card_height, _describe_result(total, time_step.reward), "#ffe98a", bold=True)


def _describe_result(total: int, reward: float) -> str:
    if total > 21:
        return "bust"
    if reward > 0:
        return "you win"
    return "you lose" if reward else "a draw"


def _draw_card(canvas: Canvas, x: int, y: int, height: int, face: str, background_color: str, text_color: str) -> None:
    canvas.fill_rectangle(x, y, 5, height, background_color)
    canvas.write_text(x, y + height // 2, face.center(5), text_color, bold=True)
