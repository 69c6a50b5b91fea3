"""The state that the playground's panes and controllers share."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.core.tasks.env_ids import is_code_reference
from rltui.diagnostics.snapshot import Snapshot
from rltui.run.checkpoints import Checkpoint
from rltui.run.config import RunConfig
from rltui.session.speed_limiter import Speed
from rltui.storage.summary import AgentSummary, read_summary
from rltui.tui.state.snapshot_source import SnapshotSource

if TYPE_CHECKING:
    from rltui.experiments.sweep import Sweep
    from rltui.lessons.lesson import Lesson
    from rltui.run.run import Run


@dataclass(frozen=True)
class StartupOptions:
    """What the playground opens when it starts."""

    config: RunConfig
    run: "Run | None" = None  # An existing run, to open instead of creating one from `config`.
    source_path: Path | None = None  # The file that `run` was loaded from.
    start: bool = False  # Whether to start training immediately.
    speed: Speed = "auto"
    allowed_env: str | None = None  # The user-defined environment whose code a file may import.
    resumable_autosave: AgentSummary | None = None  # The autosave that the hint bar offers to continue.
    sweep: "Sweep | None" = None  # A sweep whose ranking to show.
    lesson: "Lesson | None" = None  # A lesson to start.
    show_lesson_menu: bool = False


class PlaygroundState(SnapshotSource):
    """The playground's state, which only the UI thread modifies.

    `pending_config` and `selected_checkpoint` are read-only properties: this class is their only writer.
    """

    def __init__(self, options: StartupOptions) -> None:
        self.speed = options.speed
        self.resumable_autosave = options.resumable_autosave  # None once the run has started.
        self.is_lesson_active = False
        self.is_editing_map = False
        self._allowed_env = options.allowed_env
        self._pending_config = options.config
        self._selected_checkpoint: Checkpoint | None = None
        self._completed_command_count = 0
        self._required_command_count = 0

    @property
    def is_loading(self) -> bool:
        return self.snapshot is None or self._completed_command_count < self._required_command_count

    @property
    def trained_snapshot(self) -> Snapshot | None:
        """`current_snapshot`, or None if the run has taken no steps."""
        snapshot = self.current_snapshot
        return snapshot if snapshot and snapshot.history.steps else None

    @property
    def pending_config(self) -> RunConfig:
        """The config that the controls display, and that a restart uses."""
        return self._pending_config

    @property
    def selected_checkpoint(self) -> Checkpoint | None:
        return self._selected_checkpoint

    def set_snapshot(self, snapshot: Snapshot, completed_command_count: int) -> None:
        """Store `snapshot`, which the trainer thread took after `completed_command_count` commands."""
        self.snapshot, self._completed_command_count = snapshot, completed_command_count
        if not self.is_loading and snapshot.state != "ready":
            self.resumable_autosave = None

    def mark_loading(self, command_count: int) -> None:
        """Treat snapshots as stale until the trainer thread has processed `command_count` commands."""
        self._required_command_count = command_count

    def set_pending_config(self, config: RunConfig) -> None:
        """Replace `pending_config`. The run is unaffected; `SessionClient` has the methods that change both."""
        self._pending_config = config

    def revert_pending_config(self) -> None:
        """Reset `pending_config` to the open run's config, after a failure to replace that run."""
        snapshot = self.snapshot
        if snapshot and (self.is_loading or snapshot.history.steps == 0):
            self._pending_config = replace(snapshot.config, params=snapshot.settings, initial_policy_state=None)

    def step_checkpoint(self, offset: int) -> None:
        """Select the checkpoint `offset` positions after the selected one. Reaching the last clears the selection."""
        if (snapshot := self.current_snapshot) is None:
            return
        checkpoints = snapshot.all_checkpoints
        # Checkpoints are thinned during training, so the selected one may no longer be in the list.
        steps = (self._selected_checkpoint or checkpoints[-1]).steps
        nearest_index = min(range(len(checkpoints)), key=lambda index: abs(checkpoints[index].steps - steps))
        index = nearest_index + offset
        self._selected_checkpoint = checkpoints[max(index, 0)] if index < len(checkpoints) - 1 else None
        self.is_single_stepping = False

    def clear_selected_checkpoint(self) -> None:
        """Display the latest policy again."""
        self._selected_checkpoint = None

    def get_allowed_env(self, path: Path) -> str | None:
        """Return the environment of the agent file `path` if the user named it, in the app or on the command line."""
        env_id = read_summary(path).env
        if env_id in (self._allowed_env, self._pending_config.definition.id):
            return env_id
        needs_wrappers = is_code_reference(env_id) and not is_code_reference(env_id, self._allowed_env)
        return self._allowed_env if needs_wrappers else None
