"""Messages from the trainer thread and from workers, and requests that any layer may post."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from textual.message import Message

from rltui.diagnostics.snapshot import Snapshot

if TYPE_CHECKING:
    from rltui.experiments.jobs import JobResult
    from rltui.experiments.preview import SeedResults


@dataclass
class HintPosted(Message):
    """Show `text` in the hint bar, in the palette role `color`."""

    text: str
    color: str = "muted"
    from_focus_change: bool = False


@dataclass
class SnapshotPublished(Message):
    """The trainer thread took `snapshot` after processing `completed_command_count` commands."""

    snapshot: Snapshot
    completed_command_count: int


@dataclass
class CommandCompleted(Message):
    """The trainer thread finished a command. `future` holds its result or its exception."""

    future: Future[Any]


class RunLoading(Message):
    """An unrelated run is being opened, so the panes' contents are stale."""


@dataclass
class PreviewProgressed(Message):
    """The results so far of the preview `request_id`, with one entry for each previewed config."""

    request_id: int
    results: "list[SeedResults]"


@dataclass
class JobProgressed(Message):
    """A job of the batch `batch_id` finished with `result`."""

    batch_id: int
    result: "JobResult"


@dataclass
class JobFailed(Message):
    """The batch `batch_id` was aborted by `error`."""

    batch_id: int
    error: Exception


@dataclass
class StartupFailed(Message):
    """The run that the command line specified could not be created, so the app must exit with `error`."""

    error: BaseException


class DetachRequested(Message):
    """The run is autosaved. The app must exit, and the run continue in a background process."""


class RunTakenOver(Message):
    """Another process took over the run, so the app must exit."""
