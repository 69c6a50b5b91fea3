"""Each run's autosave: a file with a generated name in the state directory, locked by the process that owns the run."""

import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltui.core.errors import InputError, RunError
from rltui.diagnostics.snapshot import Snapshot, TrainerState
from rltui.storage import compaction, paths, run_ipc, temporary_files
from rltui.storage.summary import AgentSummary

if TYPE_CHECKING:
    from rltui.run.run import Run
    from rltui.storage.agent_file import AgentContents

INTERVAL_SECONDS = 30
STALE_FILE_SECONDS = 60
_IPC_SUFFIXES = (".lock", ".status", ".status-partial", ".error", ".watch", ".view", ".request")
_ADJECTIVES = "amber bold brisk calm deft eager fond glad keen kind lucky merry neat plucky quick shy sunny warm wise"
_ANIMALS = "badger crane finch fox gecko hare heron ibis koala lemur lynx mole newt otter owl seal tapir wren yak"


class Autosave:
    """Locks an autosave path for `run`, and publishes the run's status to other processes.

    Args:
        origin: The file that `run` was loaded from. If it is an unlocked autosave, its path is reused.
        launch_mode: "app", "terminal" or "background", as `rltui list runs` shows it.
        warn: Receives a message whenever data is dropped for lack of disk space.
    """

    def __init__(
        self,
        run: "Run",
        origin: Path | None = None,
        launch_mode: str = "app",
        warn: Callable[[str], object] = lambda _: None,
    ) -> None:
        self.run = run
        self._writer = compaction.AutosaveWriter(warn)
        if not (origin and origin.parent.parent == paths.get_state_directory() and self._acquire_lock(origin)):
            while not self._acquire_lock(_generate_unused_path()):
                pass
        self._publisher = run_ipc.RunStatusPublisher(self.path, launch_mode)
        self._mark_saved()
        temporary_files.remove_abandoned_files(paths.get_saves_directory())

    @property
    def name(self) -> str:
        """The run's name, such as "bold-yak-28"."""
        return self.path.stem

    @property
    def has_unsaved_changes(self) -> bool:
        """Whether the run has trained, and has changed since it was last saved or loaded."""
        return self.run.steps > 0 and self._get_revision() != self._saved_revision

    @property
    def handover_requested(self) -> bool:
        """Whether another process is waiting to take the run. Thread-safe."""
        return self._publisher.handover_requested

    def save_run(self, always: bool = False) -> None:
        """Write the autosave if there are unsaved changes, or `always`. Raises `RunError` on failure."""
        from rltui.storage import agent_file  # Imports numba, which the first paint avoids.

        self._last_attempt_time = time.monotonic()
        if self.has_unsaved_changes or always:
            self.write_contents(agent_file.serialize_run(self.run))
            self._mark_saved()

    def write_contents(self, contents: "AgentContents") -> None:
        """Write `contents`, a state of the run, to the autosave. Raises `RunError` on failure."""
        try:
            self._writer.write_autosave(self.path, *contents)
        except InputError as error:
            raise RunError(str(error)) from error
        remove_stale_files(self.path.parent)

    def reject_handover(self) -> None:
        """Refuse the pending handover request, because the run could not be saved."""
        self._publisher.reject_request()

    def save_if_due(self, state: TrainerState, error_message: str = "") -> bool:
        """Save every INTERVAL_SECONDS, and publish `state` and `error_message`. It is rate-limited, so call it often.

        Returns:
            Whether another process has requested a handover. The run is then saved, and the caller must release it.
        """
        take_snapshot = partial(Snapshot.from_run, self.run, self.name, state, error_message)
        if self._publisher.poll_requests(partial(self._get_status, state), take_snapshot):
            try:
                self.save_run(always=True)
            except RunError:
                self.reject_handover()
                raise
            return True
        if time.monotonic() - self._last_attempt_time >= INTERVAL_SECONDS:
            self.save_run()
        return False

    def mark_superseded(self, saved_path: Path) -> None:
        """Delete the autosave, because the run's current state has been saved to `saved_path`."""
        self._mark_saved()
        with suppress(OSError):
            if not self.path.samefile(saved_path):
                self.path.unlink()

    def release_lock(self, error_message: str = "", publish_snapshot: bool = True) -> None:
        """Let other processes take the run.

        Args:
            error_message: The error that ended the run, if any, for `rltui list runs`.
            publish_snapshot: Whether to publish a last snapshot for any watchers. That may call the environment.
        """
        if publish_snapshot:
            state: TrainerState = "finished" if self.run.finished else "paused"
            take_snapshot = partial(Snapshot.from_run, self.run, self.name, state, error_message)
            self._publisher.publish_snapshot(partial(self._get_status, state), take_snapshot)
        self._publisher.close(error_message)
        run_ipc.release_lock(self._lock)

    def _acquire_lock(self, path: Path) -> bool:
        self.path, self._lock = path, run_ipc.create_lock(path)
        try:
            self._lock.acquire(timeout=0.3)
        except TimeoutError:
            return False
        except OSError:  # The directory is not writable, which the first save will report.
            pass
        return True

    def _get_status(self, state: TrainerState) -> dict[str, Any]:
        run, evaluation = self.run, self.run.latest_evaluation
        return {
            "env": run.config.definition.id,
            "algorithm": run.config.algorithm.name,
            "state": state,
            "steps": run.steps,
            "changes": len(run.changes),
            "score": evaluation and evaluation.value,
        }

    def _mark_saved(self) -> None:
        self._saved_revision = self._get_revision()
        self._last_attempt_time = time.monotonic()

    def _get_revision(self) -> object:
        return self.run.steps, self.run.settings, self.run.budget, self.run.full_evaluation


def find_latest_autosave() -> AgentSummary | None:
    """Return the newest unlocked autosave of the working directory, which the app offers to resume."""
    for path in paths.list_newest_first(paths.get_autosaves_directory()):
        if not run_ipc.is_locked(path) and (summary := paths.read_entry(path, "autosave").summary):
            return summary
    return None


def delete_autosave(path: Path, modified_at: float) -> bool:
    """Delete the autosave at `path`, unless it is live or its modification time is no longer `modified_at`.

    Returns:
        Whether it was deleted.
    """
    with suppress(TimeoutError, FileNotFoundError), run_ipc.hold_lock(path):
        if path.stat().st_mtime == modified_at:
            for suffix in (paths.SUFFIX, ".status", ".error", ".view", ".watch"):
                path.with_suffix(suffix).unlink(missing_ok=True)
            return True
    return False


def remove_stale_files(directory: Path) -> None:
    """Remove the IPC files of ended runs from the autosave directory `directory`. It never removes an agent file."""
    with suppress(OSError):
        names = set(os.listdir(directory))  # noqa: PTH208  A Path for each of thousands of autosaves is slow.
        for path in (directory / name for name in names if name.endswith(_IPC_SUFFIXES)):
            if path.suffix in (".status", ".error") and path.stem + paths.SUFFIX in names:
                continue  # It records how the run ended.
            with suppress(OSError):
                is_stale = time.time() - path.stat().st_mtime > STALE_FILE_SECONDS
                if is_stale and not run_ipc.is_locked(path):
                    path.unlink()


def _generate_unused_path() -> Path:
    directories, number_count = paths.list_autosave_directories(), 90
    while True:
        number = secrets.randbelow(number_count) + 10
        name = f"{secrets.choice(_ADJECTIVES.split())}-{secrets.choice(_ANIMALS.split())}-{number}"
        candidates = (directory / f"{name}{suffix}" for directory in directories for suffix in (paths.SUFFIX, ".lock"))
        if not any(map(os.path.lexists, candidates)):
            return paths.get_autosaves_directory() / f"{name}{paths.SUFFIX}"
        number_count *= 2  # Autosaves are never evicted, so two digits can run out.
