"""The browser of saved agents, autosaves and examples."""

import time
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from rltui.charts.scales import format_sparkline
from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.core.tasks.env_ids import strip_version
from rltui.storage import paths
from rltui.storage.summary import AgentSummary
from rltui.tui.screens.base import BaseScreen
from rltui.tui.widgets.bars import KeyBar, create_key_item
from rltui.tui.widgets.list_pane import ListPane
from rltui.utils.formatting import format_abbreviated, format_age, format_score

Operation = Literal["open", "replay", "compare"]
PRELOADED_ROW_COUNT = 200  # Later rows are read when they are drawn, since there may be thousands of autosaves.
MIN_SCORE_WIDTH = 7


class AgentSelection(NamedTuple):
    """The browser's result: an agent file, and what to do with it."""

    path: Path
    operation: Operation


def _format_summary_score(summary: AgentSummary) -> str:
    return "-" if summary.score is None else format_score(summary.score, summary.cut_at)


class AgentListPane(ListPane):
    """Lists the agent files, including unreadable ones with their errors."""

    heading = "Saved agents"

    def __init__(self) -> None:
        super().__init__("agents")
        self._files = list(paths.iterate_agent_files())
        self._entries: dict[int, paths.AgentEntry] = {}
        self._score_width = MIN_SCORE_WIDTH
        self.note = f"{len(self._files):,}"
        for index in range(min(len(self._files), PRELOADED_ROW_COUNT)):
            self._read_entry(index)

    def _read_entry(self, index: int) -> paths.AgentEntry:
        if index not in self._entries:
            entry = self._entries[index] = paths.read_entry(*self._files[index])
            if entry.summary:
                self._score_width = max(self._score_width, len(_format_summary_score(entry.summary)))
        return self._entries[index]

    def select_agent(self, operation: Operation) -> None:
        """Close the browser with `operation` for the file at the cursor, if that is readable."""
        if self._files and self._read_entry(self.cursor).summary:
            self.screen.dismiss(AgentSelection(self._read_entry(self.cursor).path, operation))

    def get_row_heights(self) -> list[int]:
        return [1] * len(self._files)

    def draw_content(self, canvas: Canvas) -> None:
        super().draw_content(canvas)
        if not self._files:
            canvas.write_centered(canvas.height // 2, "Nothing is saved yet. In the playground, s saves.", "muted")

    def draw_row(self, canvas: Canvas, index: int) -> None:
        path, category, summary, error_message = self._read_entry(index)
        # A narrow row drops the step count and then the sparkline, to leave space for the name.
        is_wide = canvas.width >= 110
        sparkline_width = 12 if is_wide else 10 if canvas.width >= 95 else 0
        config_width = 32 if is_wide else 27 if canvas.width >= 75 else 18
        fixed_width = config_width + sparkline_width + self._score_width + (31 if is_wide else 17)
        name_width = min(canvas.width - fixed_width, 44)
        name = truncate_text(path.stem, name_width)
        canvas.write_text(1, 0, name, "text" if summary else "faint", bold=index == self.cursor)
        x = name_width + 2
        if summary is None:
            canvas.write_text(x, 0, truncate_text(error_message, canvas.width - x - 1), "bad")
            return
        env_name = strip_version(summary.env).removeprefix("rltui/")
        canvas.write_text(x, 0, truncate_text(f"{env_name} {summary.algorithm}", config_width), "muted")
        x += config_width + 1
        if is_wide:
            canvas.write_right_aligned(x + 11, 0, f"{format_abbreviated(summary.steps)} steps", "muted")
            x += 12
        color = "good" if summary.solved else "text"
        x += self._score_width
        canvas.write_right_aligned(x, 0, _format_summary_score(summary), color)
        canvas.write_text(x + 1, 0, "✓" if summary.solved else "", color)
        if sparkline_width:
            canvas.write_text(x + 3, 0, format_sparkline(summary.curve, sparkline_width), "accent")
        age_or_category = format_age(time.time() - summary.saved_at) if category == "saved" else category
        canvas.write_right_aligned(canvas.width - 1, 0, age_or_category, "muted")

    def get_hint(self) -> str:
        if not self._files:
            return ""
        path, _, summary, error_message = self._read_entry(self.cursor)
        if summary is None:
            return f"{error_message} {path}"
        cut_note = f" Its score includes episodes cut at {summary.cut_at:,} steps." if summary.cut_at else ""
        age = format_age(time.time() - summary.saved_at)
        return f"{summary.steps:,} steps, seed {summary.seed}, {age}.{cut_note} {path}"

    def action_activate_row(self) -> None:
        self.select_agent("open")

    def handle_row_click(self, x: int, line_index: int) -> None:
        pass  # A single click only moves the cursor, so that the key bar's actions can apply to the row.

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.action_activate_row()


class AgentBrowserScreen(BaseScreen[AgentSelection | None]):
    """Lets the user select an agent file. The result is None if the user cancels."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,o", "close_screen"),
        Binding("r", "replay_agent"),
        Binding("c", "compare_agent"),
    ]

    def compose(self) -> ComposeResult:
        key_items = [
            create_key_item("enter", "open, to train on", "open_agent"),
            create_key_item("r", "replay", "replay_agent"),
            create_key_item("c", "add its curve to the plot", "compare_agent", 1),
            create_key_item("esc", "back", "close_screen"),
        ]
        yield AgentListPane()
        yield self.hint_bar
        yield KeyBar(lambda: key_items)

    def action_open_agent(self) -> None:
        """Select the agent at the cursor, to resume its run."""
        self.query_one(AgentListPane).select_agent("open")

    def action_replay_agent(self) -> None:
        """Select the agent at the cursor, to replay it."""
        self.query_one(AgentListPane).select_agent("replay")

    def action_compare_agent(self) -> None:
        """Select the agent at the cursor, to add its learning curve to the plot."""
        self.query_one(AgentListPane).select_agent("compare")
