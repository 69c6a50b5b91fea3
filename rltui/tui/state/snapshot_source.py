"""The data that the chart panes display."""

from rltui.core.metrics.history import History
from rltui.diagnostics.snapshot import Snapshot
from rltui.policies.base import Policy
from rltui.run.checkpoints import Checkpoint
from rltui.run.config import RunConfig
from rltui.session.speed_limiter import Speed


class SnapshotSource:
    """The latest snapshot of a run. The watch screen uses this class, and `PlaygroundState` extends it."""

    snapshot: Snapshot | None = None
    previous_history: History | None = None  # Of the run before the last restart.
    speed: Speed = "max"
    is_single_stepping = False

    @property
    def is_loading(self) -> bool:
        """Whether `snapshot` is missing, or belongs to a run that is being replaced."""
        return self.snapshot is None

    @property
    def current_snapshot(self) -> Snapshot | None:
        """`snapshot`, or None while loading."""
        return None if self.is_loading else self.snapshot

    @property
    def pending_config(self) -> RunConfig | None:
        """The config that a restart would use, or None if the screen cannot start runs."""
        return None

    @property
    def selected_checkpoint(self) -> Checkpoint | None:
        """The checkpoint that the time-lapse displays, or None for the latest policy."""
        return None

    def get_displayed_policy(self, snapshot: Snapshot) -> Policy:
        """Return the selected checkpoint's policy, or else the policy of `snapshot`."""
        checkpoint = self.selected_checkpoint
        return checkpoint.policy if checkpoint else snapshot.policy
