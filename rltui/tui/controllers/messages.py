"""The requests that controllers post to the playground screen."""

from dataclasses import dataclass

from textual.message import Message
from textual.screen import ModalScreen

from rltui.tui.state.replay_agent import ReplayAgent
from rltui.tui.widgets.pane import Pane


@dataclass
class AnnouncementPosted(Message):
    """Show `text` in the hint bar, and keep it there through the run's next change of state."""

    text: str


class ControlsChanged(Message):
    """The bars and the side panes need a redraw."""


@dataclass
class DialogRequested(Message):
    """Open `dialog`."""

    dialog: ModalScreen[None]


@dataclass
class ReplayRequested(Message):
    """Open the replay screen for `agent`."""

    agent: ReplayAgent


@dataclass
class PaneRevealRequested(Message):
    """Make `pane` visible, if the layout has space for only one chart."""

    pane: Pane


@dataclass
class PaneFocusRequested(Message):
    """Reveal and focus `pane`. Set `after_refresh` if a pending layout change may still be hiding it."""

    pane: Pane
    after_refresh: bool = False


@dataclass
class LessonStarted(Message):
    """Switch to the lesson layout, which includes `pane`."""

    pane: Pane


class LessonEnded(Message):
    """Switch back to the normal layout."""
