"""`rltui watch`: a live, read-only view of another process's run."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message
from textual.worker import get_current_worker

from rltui.core.errors import InputError
from rltui.diagnostics.snapshot import Snapshot
from rltui.storage import run_ipc
from rltui.tui.panes.settings import ReadOnlySettingsPane
from rltui.tui.screens.dashboard import DashboardScreen
from rltui.tui.state.bindings import WATCH_BINDINGS
from rltui.tui.state.snapshot_source import SnapshotSource
from rltui.tui.widgets.bars import BarItem, create_key_item
from rltui.tui.widgets.status_items import create_run_items


@dataclass
class WatchedRunChanged(Message):
    """The watched run wrote a new `snapshot`, or only `is_running` changed and `snapshot` is None."""

    snapshot: Snapshot | None
    is_running: bool


class WatchScreen(DashboardScreen):
    """Displays the run whose agent file is `path`. `last_snapshot` is the saved state of a run that is not running."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding(binding.keys, binding.action) for binding in WATCH_BINDINGS]

    def __init__(self, path: Path, last_snapshot: Snapshot | None = None) -> None:
        self._source = SnapshotSource()
        super().__init__(self._source)
        self._path, self._last_snapshot = path, last_snapshot
        self._is_run_live = True
        self._settings_pane = ReadOnlySettingsPane(self._source)
        self.side_panes = (self._settings_pane,)

    def get_status_items(self) -> list[BarItem]:
        snapshot = self._source.snapshot
        if snapshot is None:
            return [BarItem("watching", self._path.stem)]
        state = snapshot.state if self._is_run_live or snapshot.state == "finished" else "stopped"
        return create_run_items(snapshot, state=state)

    def get_key_items(self) -> list[BarItem]:
        return [
            create_key_item("p", "plot", "cycle_plot_tab"),
            create_key_item("h", "heatmap", "cycle_heatmap_tab"),
            create_key_item("[ ]", "smooth", "change_smoothing(1)"),
            create_key_item("m", "maximise", "toggle_maximized", 1),
            create_key_item("q", "quit; the run goes on", "app.quit"),
        ]

    def on_mount(self) -> None:
        self.hint_bar.show_message(f"Waiting for {self._path.stem}.")
        self.on_watched_run_changed(WatchedRunChanged(self._last_snapshot, is_running=True))
        self.dispatcher.start_worker(self._poll_run, "watch")

    def on_watched_run_changed(self, message: WatchedRunChanged) -> None:
        self._is_run_live = is_live = message.is_running
        snapshot = self._source.snapshot = message.snapshot or self._source.snapshot
        if snapshot:
            self.pane_refresh.show_snapshot(snapshot, is_final=not is_live)
            self.set_animating(snapshot.state == "finished" or (is_live and snapshot.state == "training"))
        if snapshot and snapshot.error_message:
            self.hint_bar.show_message(f"Stopped: {snapshot.error_message}", "bad")
        elif snapshot or not is_live:
            status, color = ("You are only watching.", "muted") if is_live else ("It is not running now.", "warn")
            self.hint_bar.show_message(f"{status} To take it over: rltui open {self._path.stem}", color)
        for widget in (self.status_bar, self.key_bar, self._settings_pane):
            widget.redraw_canvas()

    def _poll_run(self) -> None:
        """Post each change of the run. Polling continues after the run stops, since it may be resumed."""
        from rltui.storage import snapshot_file

        worker, snapshot_path = get_current_worker(), self._path.with_suffix(".view")
        task, last_mtime_ns, was_running = None, None, None
        while not worker.is_cancelled:
            snapshot, is_running = None, run_ipc.is_locked(self._path)
            with suppress(OSError, InputError):
                if is_running:
                    self._path.with_suffix(".watch").touch()  # The run writes snapshots only while this is recent.
                if (mtime_ns := snapshot_path.stat().st_mtime_ns) != last_mtime_ns:
                    snapshot, last_mtime_ns = snapshot_file.read_snapshot(snapshot_path, task), mtime_ns
                    task = snapshot.task
            if snapshot or is_running != was_running:
                self.post_message(WatchedRunChanged(snapshot, is_running))
            was_running = is_running
            worker.cancelled_event.wait(self.render_context.refresh_intervals.status)
