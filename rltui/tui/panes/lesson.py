"""Pane 0: one page of a lesson."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, NamedTuple

from rich.console import Console
from rich.markdown import Markdown
from rich.theme import Theme
from textual.binding import Binding, BindingType

from rltui.core.rendering.canvas import Canvas, sanitize_text, truncate_text
from rltui.lessons.lesson import Lesson, Page
from rltui.tui.widgets.pane import Pane

REPORT_HEADING = "What happened in your run"
# "reverse" only tags inline code, which `_render_markdown` maps to the accent color.
_CONSOLE = Console(color_system=None, theme=Theme({"markdown.code": "reverse", "markdown.code_block": "none"}))


class _Span(NamedTuple):
    text: str
    color: str
    bold: bool


class LessonPane(Pane):
    """Displays a page's text, and its question or goal. It calls `turn_page` with 1 or -1 to leave the page."""

    number = "0"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "confirm_page"),
        Binding("right", "turn_page(1)"),
        Binding("left", "turn_page(-1)"),
        Binding("up", "move_cursor(-1)"),
        Binding("down", "move_cursor(1)"),
    ]

    def __init__(self, turn_page: Callable[[int], None]) -> None:
        super().__init__("lesson")
        self.lesson: Lesson | None = None
        self.page_index = 0
        self.is_goal_reached = False
        self.is_answered = False
        self.prediction = ""  # The user's last prediction, displayed again on the page with the result.
        self.report: str | None = ""  # How the run contradicts the page's claims. None until they are checked.
        self._turn_page = turn_page
        self._option_index = self._first_visible_line = 0

    @property
    def page(self) -> Page | None:
        """The current page, or None outside a lesson."""
        return self.lesson.pages[self.page_index] if self.lesson else None

    @property
    def displayed_page(self) -> Page | None:
        """`page`, with `report` in place of its heading and results unless its claims are known to be true."""
        if (page := self.page) is None or self.report == "":
            return page
        if self.report is None:
            return replace(page, heading="", text="", options=(), answer_index=None)
        # A question with a right answer may depend on the result. A prediction asserts nothing.
        options = page.options if page.answer_index is None else ()
        text = "\n\n".join(filter(None, [self.report, page.general_text or ("Predict:" if options else "")]))
        return replace(page, heading=REPORT_HEADING, text=text, options=options, answer_index=None)

    def set_report(self, report: str) -> None:
        """Display `report`, the ways in which the run contradicts the page, or the page itself if that is empty."""
        if report != self.report:
            self.report = report
            self.redraw_canvas()

    def open_page(self, lesson: Lesson | None, page_index: int = 0) -> None:
        """Display the page of `lesson` at `page_index`, or nothing if `lesson` is None."""
        is_leaving_result_page = self.page and self.page.claims and not self.page.options
        if lesson is not self.lesson or is_leaving_result_page:
            self.prediction = ""
        self.lesson, self.page_index = lesson, page_index
        self.report = None if self.page and self.page.claims else ""
        self.is_goal_reached = self.is_answered = False
        self._option_index = self._first_visible_line = 0
        self.redraw_canvas()

    def draw_content(self, canvas: Canvas) -> None:
        if self.lesson is None or (page := self.displayed_page) is None:
            return
        self.heading, self.note = page.heading, f"{self.page_index + 1}/{len(self.lesson.pages)}"
        self.tab = self._get_footer(page)
        lines = self._render_page(page, canvas.width)
        if len(lines) > canvas.height:
            lines = [line for line in lines if any(span.text.strip() for span in line)]
        max_scroll = max(len(lines) - canvas.height, 0)
        selected_line = len(lines) - len(page.options) + self._option_index
        min_scroll = selected_line - canvas.height + 1 if self._option_index else 0
        self._first_visible_line = min(max(self._first_visible_line, min_scroll, 0), max_scroll)
        for y, line in enumerate(lines[self._first_visible_line :][: canvas.height]):
            x = 0
            for span in line:
                x = canvas.write_text(x, y, span.text, span.color, bold=span.bold)
        if self._first_visible_line < max_scroll:
            self.note += " ↓ more"

    def get_hint(self) -> str:
        return "← → turn the pages   3-6 go to a pane, 0 back   g glossary   L other lessons"

    def select_tab(self, tab: str) -> None:
        self.action_confirm_page()  # The only tab is the footer, so a click on it acts as Enter.

    def action_confirm_page(self) -> None:
        """Grade the selected answer or record the prediction, and advance unless the page's goal is unmet."""
        if (page := self.displayed_page) is None or (page.goal and not self.is_goal_reached):
            return
        if page.options and page.answer_index is None:
            self.prediction = page.options[self._option_index]
        if page.answer_index is not None and not self.is_answered:
            self.is_answered = True
            self.redraw_canvas()
        else:
            self._turn_page(1)

    def action_turn_page(self, offset: int) -> None:
        """Move forward by `offset` pages, regardless of the goal."""
        self._turn_page(offset)

    def action_move_cursor(self, offset: int) -> None:
        """Move down by `offset` options or, if there is no such option, scroll by `offset` lines."""
        page = self.displayed_page
        option_count = len(page.options) if page and not self.is_answered else 0
        if 0 <= self._option_index + offset < option_count:
            self._option_index += offset
        else:
            self._first_visible_line += offset
        self.redraw_canvas()

    def _render_page(self, page: Page, width: int) -> list[list[_Span]]:
        footer_lines = [[self._render_option(page, index, width)] for index in range(len(page.options))]
        if page.claims and self.prediction:
            footer_lines.append([_Span(truncate_text(f"You predicted: {self.prediction}", width), "cool", False)])
        lines = _render_markdown(page.text, width)
        return [*lines, [], *footer_lines] if footer_lines else lines

    def _render_option(self, page: Page, index: int, width: int) -> _Span:
        is_selected = index == self._option_index
        marker, color = ("●", "accent") if is_selected else ("○", "muted")
        if self.is_answered and (is_selected or index == page.answer_index):
            marker, color = ("✓", "good") if index == page.answer_index else ("✗", "bad")
        return _Span(truncate_text(f"{marker} {page.options[index]}", width), color, is_selected)

    def _get_footer(self, page: Page) -> str:
        if page.goal and not self.is_goal_reached:
            return "→ skips this" if self.has_focus else "your turn"
        if not self.has_focus:
            return "0 returns here"
        if page.options and not self.is_answered:
            return "↑ ↓ and enter: choose"
        is_last_page = self.lesson is not None and self.page_index == len(self.lesson.pages) - 1
        return ("✓ " if page.goal else "") + ("enter: finish" if is_last_page else "enter: next")


def _render_markdown(text: str, width: int) -> list[list[_Span]]:
    markdown = Markdown("\n".join(map(sanitize_text, text.expandtabs().split("\n"))), hyperlinks=False)
    return [
        [
            _Span(part, "accent" if style and style.reverse else "text", bool(style and (style.bold or style.reverse)))
            for part, style, _ in line
        ]
        for line in _CONSOLE.render_lines(markdown, _CONSOLE.options.update_width(width), pad=False)
    ]
