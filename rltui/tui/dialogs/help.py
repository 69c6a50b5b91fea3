"""The help dialog."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from rltui.run.config import RunConfig
from rltui.tui.dialogs.modal import Dialog, to_plain_content
from rltui.tui.state.bindings import BINDING_GROUPS, PANE_KEY_HELP

CHART_HELP = (
    "Training is the mean return of recent episodes, exploring included, and the band around it is their spread. "
    "Greedy is the score when the agent always takes its best action. ε is drawn from 0 at the bottom to 1 at the "
    "top. In the heatmap, brighter is higher, blank was never visited, and ◆ is the agent."
)


class HelpDialog(Dialog[None]):
    """Lists the keys, and describes the charts and the environment and algorithm of `config`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark", "dismiss")]

    def __init__(self, config: RunConfig) -> None:
        super().__init__()
        self._config = config

    def compose(self) -> ComposeResult:
        sections = [
            _format_key_section(heading, [(binding.label, binding.description) for binding in group])
            for heading, group in BINDING_GROUPS.items()
        ]
        sections.append(_format_key_section("In a pane", PANE_KEY_HELP))
        with VerticalScroll(classes="dialog wide") as container:
            container.border_title, container.border_subtitle = "Help", "↑ ↓ scroll   esc closes"
            with Horizontal(classes="columns"):
                yield Static(Content("\n").join(sections[::2]))
                yield Static(Content("\n").join(sections[1::2]))
            for subject in (self._config.definition, self._config.algorithm):
                yield Static(_format_section(subject.title, to_plain_content(subject.description)))
            yield Static(_format_section("Reading the panes", to_plain_content(CHART_HELP)))


def _format_section(heading: str, body: Content) -> Content:
    return Content.assemble((heading, "bold"), "\n", body, "\n")


def _format_key_section(heading: str, rows: Sequence[tuple[str, str]]) -> Content:
    label_width = max(len(label) for label, _ in rows) + 2
    lines = (Content.assemble((label.ljust(label_width), "bold $primary"), description) for label, description in rows)
    return _format_section(heading, Content("\n").join(lines))
