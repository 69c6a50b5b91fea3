"""The glossary dialog."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Input, Static

from rltui.lessons import glossary
from rltui.tui.dialogs.modal import Dialog


class GlossaryDialog(Dialog[None]):
    """Lists the glossary's entries, filtered by the query as it is typed."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("down", "scroll_entries(1)"),
        Binding("up", "scroll_entries(-1)"),
        Binding("pagedown", "scroll_entries(10)"),
        Binding("pageup", "scroll_entries(-10)"),
    ]

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog wide tall") as container:
            container.border_title, container.border_subtitle = "Glossary", "type to search   ↑ ↓ scroll   esc closes"
            query_input = Input(placeholder="a word, such as replay", compact=True)
            query_input.cursor_blink = False
            yield query_input
            yield VerticalScroll(Static(_format_entries(""), id="entries"), can_focus=False)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.query_one("#entries", Static).update(_format_entries(event.value))
        self.query_one(VerticalScroll).scroll_home(animate=False)

    def action_scroll_entries(self, line_count: int) -> None:
        """Scroll down by `line_count` lines."""
        self.query_one(VerticalScroll).scroll_relative(y=line_count, animate=False)


def _format_entries(query: str) -> Content:
    entries = [
        Content.assemble((term, "bold $primary"), "  ", definition)
        for term, definition in glossary.search_terms(query).items()
    ]
    return Content("\n\n").join(entries) if entries else Content("No entry has those words.")
