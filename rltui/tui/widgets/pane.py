"""The base class of panes."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.message import Message

from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.tui.state.messages import HintPosted
from rltui.tui.widgets.canvas_widget import CanvasWidget


class TabChanged(Message):
    """A pane selected another tab, which may need other data from the trainer."""


class Pane(CanvasWidget, can_focus=True):
    """A bordered, focusable widget. Subclasses implement `draw_content`, and optionally `get_hint` and tabs."""

    ALLOW_MAXIMIZE = True
    CONTENT_OFFSET: ClassVar[tuple[int, int]] = (2, 1)  # The (x, y) margin around the content, border included.
    number = ""  # The digit key that focuses the pane.
    heading = ""
    note = ""  # Displayed at the right of the top border.
    tab = ""  # The selected tab.

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self._tabs_by_column: dict[int, str] = {}

    @property
    def tabs(self) -> Sequence[str]:
        """The tab names in the bottom border."""
        return (self.tab,) if self.tab else ()

    def draw_content(self, canvas: Canvas) -> None:
        """Draw on `canvas`, the area inside the border. The border is drawn later, so this may set its text."""
        raise NotImplementedError

    def get_hint(self) -> str:
        """Return the hint bar's text for when this pane has the focus."""
        return ""

    def select_tab(self, tab: str) -> None:
        """Switch to `tab`, which is one of `tabs`."""

    def handle_click(self, x: int, y: int) -> None:
        """Handle a mouse press at (`x`, `y`), in content coordinates."""

    def cycle_tab(self) -> None:
        """Select the next tab, wrapping around."""
        tabs = self.tabs
        self.select_tab(tabs[(tabs.index(self.tab) + 1) % len(tabs)])

    def redraw_with_hint(self, from_focus_change: bool = False) -> None:
        """Redraw and, if this pane has the focus, post its hint with `from_focus_change`."""
        self.redraw_canvas()
        if self.has_focus and (text := self.get_hint()):
            self.post_message(HintPosted(text, from_focus_change=from_focus_change))

    def paint_canvas(self, canvas: Canvas) -> None:
        left, top = self.CONTENT_OFFSET
        content = Canvas(canvas.width - 2 * left, canvas.height - 2 * top)
        if content.width > 0 and content.height > 0:
            self.draw_content(content)
            canvas.paste_canvas(left, top, content)
        self._paint_border(canvas)
        self._paint_heading(canvas)
        self._paint_tabs(canvas)

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw_with_hint(from_focus_change=True)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        bottom = self.size.height - 1
        if event.y == bottom and (tab := self._tabs_by_column.get(event.x)):
            if tab == self.tab:
                self.cycle_tab()
            else:
                self.select_tab(tab)
        elif 0 < event.y < bottom:
            self.handle_click(event.x - self.CONTENT_OFFSET[0], event.y - self.CONTENT_OFFSET[1])

    def _paint_border(self, canvas: Canvas) -> None:
        right, bottom = canvas.width - 1, canvas.height - 1
        color = "accent" if self.has_focus else "faint"
        is_heavy = self.has_focus and not self.chart_style.half_blocks
        horizontal, vertical, corners = ("━", "┃", "┏┓┗┛") if is_heavy else ("─", "│", "╭╮╰╯")
        canvas.write_text(0, 0, corners[0] + horizontal * (right - 1) + corners[1], color)
        canvas.write_text(0, bottom, corners[2] + horizontal * (right - 1) + corners[3], color)
        for y in range(1, bottom):
            canvas.write_text(0, y, vertical, color)
            canvas.write_text(right, y, vertical, color)

    def _paint_heading(self, canvas: Canvas) -> None:
        right = canvas.width - 1
        x = canvas.write_text(1, 0, f" {self.number}" if self.number else "", "accent", bold=True)
        x = canvas.write_text(x, 0, f" {truncate_text(self.heading, right - x - 2)} ", "text", bold=True)
        if self.note and right - x > 8:
            canvas.write_right_aligned(right - 1, 0, f" {truncate_text(self.note, right - x - 4)} ", "muted")

    def _paint_tabs(self, canvas: Canvas) -> None:
        right, bottom, tabs = canvas.width - 1, canvas.height - 1, self.tabs
        spare_width = right - 2 - sum(len(tab) + 1 for tab in tabs)
        is_tight = spare_width < 2 * len(tabs)
        if spare_width < 0:
            tabs = [self.tab] if len(self.tab) + 2 < right else []
        self._tabs_by_column, x = {}, 1
        for tab in tabs:
            is_selected = tab == self.tab
            is_bracketed = is_selected and not self.chart_style.full_color
            text = f"[{tab}]" if is_bracketed else f" {tab} "
            end = canvas.write_text(x, bottom, text, "accent" if is_selected else "muted", bold=is_selected)
            self._tabs_by_column |= dict.fromkeys(range(x, end), tab)
            tight_gap = 0 if is_bracketed else -1  # With -1, adjacent tabs share a space.
            x = end + (tight_gap if is_tight else 1)
