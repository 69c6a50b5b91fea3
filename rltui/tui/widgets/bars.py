"""The status bar, the key bar and the hint bar."""

import textwrap
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from rich.cells import cell_len
from textual import events

from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.tui.state.messages import HintPosted
from rltui.tui.widgets.canvas_widget import CanvasWidget

FOCUS_HINT_DELAY_SECONDS = 0.3


class BarItem(NamedTuple):
    """One labeled value in an `ItemBar`."""

    label: str
    value: str = ""
    color: str = "text"
    priority: int = 0  # If the bar is too narrow, the items with the highest numbers are dropped first.
    action: str = ""  # The screen action that a click runs.


def create_key_item(key_label: str, description: str, action: str = "", priority: int = 0) -> BarItem:
    """Create a `KeyBar` item that shows `key_label` and `description`; see `BarItem` for the other parameters."""
    return BarItem(key_label, description, priority=priority, action=action)


class ItemBar(CanvasWidget):
    """A row of clickable items. Each redraw calls `get_items`."""

    def __init__(self, get_items: Callable[[], Sequence[BarItem]], id: str) -> None:
        super().__init__(id)
        self._get_items = get_items
        self._actions_by_column: dict[int, str] = {}

    def draw_item(self, canvas: Canvas, x: int, item: BarItem) -> int:
        """Draw `item` on `canvas` from column `x`, and return the column after it."""
        raise NotImplementedError

    def paint_canvas(self, canvas: Canvas) -> None:
        items = list(self._get_items())
        gap = 3 if canvas.width >= 110 else 2
        while items and sum(cell_len(f"{item.label} {item.value}".strip()) + gap for item in items) > canvas.width:
            items.remove(max(reversed(items), key=lambda item: item.priority))
        x, self._actions_by_column = 1, {}
        for item in items:
            end = self.draw_item(canvas, x, item)
            self._actions_by_column |= dict.fromkeys(range(x, end), item.action)
            x = end + gap

    async def on_click(self, event: events.Click) -> None:
        if action := self._actions_by_column.get(event.x):
            await self.screen.run_action(action)


class StatusBar(ItemBar):
    """The top line of a screen, which highlights each item's value."""

    def __init__(self, get_items: Callable[[], Sequence[BarItem]]) -> None:
        super().__init__(get_items, "status")

    def paint_canvas(self, canvas: Canvas) -> None:
        canvas.fill_rectangle(0, 0, canvas.width, 1, "surface")
        super().paint_canvas(canvas)

    def draw_item(self, canvas: Canvas, x: int, item: BarItem) -> int:
        if item.label:
            x = canvas.write_text(x, 0, item.label, "muted") + 1
        return canvas.write_text(x, 0, item.value, item.color, bold=True)


class KeyBar(ItemBar):
    """The bottom line of a screen, which highlights each item's key."""

    def __init__(self, get_items: Callable[[], Sequence[BarItem]]) -> None:
        super().__init__(get_items, "keys")

    def draw_item(self, canvas: Canvas, x: int, item: BarItem) -> int:
        x = canvas.write_text(x, 0, item.label, "accent", bold=True) + 1
        return canvas.write_text(x, 0, item.value, "muted")


class HintBar(CanvasWidget):
    """Wrapped text in one color. Descriptions are "muted"; results, warnings and errors use other roles."""

    text, color = "", "muted"
    _last_message_time = 0.0

    def show_message(self, text: str, color: str = "muted") -> None:
        """Display `text` in the palette role `color`."""
        self.text, self.color, self._last_message_time = text, color, time.monotonic()
        self.redraw_canvas()

    def show_hint(self, hint: HintPosted) -> None:
        """Display `hint`, unless it comes from a focus change and would replace a result that just appeared."""
        # Closing a dialog returns the focus to a pane, whose hint must not replace the dialog's result.
        is_recent = time.monotonic() - self._last_message_time < FOCUS_HINT_DELAY_SECONDS
        if not (hint.from_focus_change and self.color != "muted" and is_recent):
            self.show_message(hint.text, hint.color)

    def paint_canvas(self, canvas: Canvas) -> None:
        wrap_text = partial(textwrap.wrap, width=max(canvas.width - 2, 1), break_on_hyphens=False)
        lines, text = wrap_text(self.text), self.text
        # A description that overflows drops whole sentences, instead of being truncated in the middle of one.
        while self.color == "muted" and len(lines) > canvas.height and ". " in text:
            text = text.rpartition(". ")[0]
            lines = wrap_text(f"{text}.")
        lines[canvas.height - 1 :] = [" ".join(lines[canvas.height - 1 :])]
        for y, line in enumerate(lines):
            canvas.write_text(1, y, truncate_text(line, canvas.width - 2), self.color)
