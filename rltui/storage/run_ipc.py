"""Inter-process communication with a run, through small files beside its autosave. There is no daemon and no port.

NAME.lock     held by the owner, the process that trains the run
NAME.status   one JSON object, for listings; without an owner, it shows that the process was killed
NAME.error    the message of the error that ended the run
NAME.watch    touched periodically by each watcher
NAME.view     a snapshot, written only while there are watchers
NAME.request  asks the owner to save the run and release the lock

In every function, `path` is the autosave's path.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from rltui.core import limits
from rltui.core.errors import InputError, RunError
from rltui.diagnostics.snapshot import Snapshot
from rltui.storage import paths

POLL_SECONDS = 0.2
PROBE_TIMEOUT_SECONDS = 0.02  # Nonzero, because a concurrent `is_locked` call holds the lock briefly.
STATUS_SECONDS = 1.0
WATCHER_TIMEOUT_SECONDS = 4.0  # A .watch file older than this has no watcher.
MAX_SNAPSHOT_TIME_FRACTION = 0.05  # Of the trainer's wall-clock time.
HANDOVER_TIMEOUT_SECONDS = 30


def create_lock(path: Path) -> FileLock:
    """Return the unacquired lock of the run at `path`. Any thread may release it."""
    return FileLock(path.with_suffix(".lock"), thread_local=False)


def release_lock(lock: BaseFileLock) -> None:
    """Delete the file of `lock` and release it, so that `list_running` does not slow down as runs accumulate."""
    if lock.is_locked:  # filelock retries if the file that it locked has been unlinked.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
    lock.release()


@contextmanager
def hold_lock(path: Path) -> Iterator[None]:
    """Own the run at `path` inside the block. Raises `TimeoutError` if it is live, or another `OSError`."""
    lock = create_lock(path)
    lock.acquire(timeout=PROBE_TIMEOUT_SECONDS, poll_interval=0.005)
    try:
        yield
    finally:
        release_lock(lock)


def is_locked(path: Path) -> bool:
    """Return whether a process owns the run at `path`."""
    if not path.with_suffix(".lock").exists():
        return False
    try:
        with hold_lock(path):
            return False
    except Timeout:
        return True
    except OSError:
        return False


def list_running() -> list[Path]:
    """List the autosave paths of this account's live runs, those of the current working directory first."""
    autosave_paths = (lock.with_suffix(paths.SUFFIX) for lock in paths.get_state_directory().glob("*/*.lock"))
    running = filter(is_locked, autosave_paths)
    return sorted(running, key=lambda path: (path.parent != paths.get_autosaves_directory(), path.name))


def find_running(name: str) -> Path | None:
    """Return the autosave path of the live run whose name or path is `name`, or None."""
    return next((path for path in list_running() if name in (path.stem, str(path))), None)


def read_status(path: Path) -> dict[str, Any] | None:
    """Return the status of the run at `path`, or None if its status file is missing or invalid."""
    with suppress(OSError, ValueError):
        return json.loads(path.with_suffix(".status").read_bytes())
    return None


def read_error(path: Path) -> str | None:
    """Return the message of the error that ended the run at `path`, or None if there was none."""
    with suppress(OSError):
        return path.with_suffix(".error").read_text(encoding="utf-8", errors="replace")
    return None


def was_killed(path: Path) -> bool:
    """Return whether the last owner of the unlocked run at `path` exited without releasing it."""
    return path.with_suffix(".status").exists()


def require_free_worker() -> None:
    """Raise `InputError` if this working directory already has the maximum number of background runs."""
    max_workers = limits.get_max_workers()
    if max_workers is None:
        return
    statuses = (read_status(path) or {} for path in list_running() if path.parent == paths.get_autosaves_directory())
    if sum(status.get("place") == "background" for status in statuses) >= max_workers:
        raise InputError(
            f"{limits.MAX_WORKERS_VARIABLE} allows {max_workers} in the background; `rltui stop` one first."
        )


def request_handover(path: Path) -> None:
    """Ask the owner of the run at `path` to save it and release the lock, and block until it has.

    Raises:
        RunError: The owner could not save, or did not respond within `HANDOVER_TIMEOUT_SECONDS`.
        InputError: The request file could not be written.
    """
    request_path, deadline = path.with_suffix(".request"), time.monotonic() + HANDOVER_TIMEOUT_SECONDS
    try:
        request_path.touch()
        while is_locked(path):
            if not request_path.exists() and not path.with_suffix(".status").exists():
                continue  # The owner has removed its files, and is about to release the lock.
            if not request_path.exists():
                raise RunError(f"{path.stem} could not be saved, so it is still running.")
            if time.monotonic() > deadline:
                raise RunError(
                    f"{path.stem} did not respond within {HANDOVER_TIMEOUT_SECONDS} s; its process may be suspended."
                )
        request_path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path.stem} cannot be reached: {error.strerror}.") from error
    except RunError:
        request_path.unlink(missing_ok=True)
        raise


class RunStatusPublisher:
    """The owner's side of the protocol. `launch_mode`, such as "background", is included in the status."""

    def __init__(self, path: Path, launch_mode: str) -> None:
        self._path, self._launch_mode = path, launch_mode
        self._next_poll_time = self._next_status_time = self._next_snapshot_time = 0.0
        self._written_status: dict[str, Any] = {}
        self._status_at_last_snapshot: object = None
        self._remove_files(".status", ".request", ".error")  # Left by the previous owner.

    @property
    def handover_requested(self) -> bool:
        """Whether another process has requested a handover. Thread-safe."""
        return os.path.exists(self._path.with_suffix(".request"))  # noqa: PTH110  Path.exists can raise OSError.

    def poll_requests(self, get_status: Callable[[], dict[str, Any]], take_snapshot: Callable[[], Snapshot]) -> bool:
        """Publish `get_status()` and `take_snapshot()` if due. It is rate-limited, so call it often.

        Returns:
            Whether another process has requested a handover.
        """
        now = time.monotonic()
        if now < self._next_poll_time:
            return False
        self._next_poll_time = now + POLL_SECONDS
        with suppress(OSError, RunError):  # A failure to publish must not stop training.
            if now >= self._next_status_time:
                self._next_status_time = now + STATUS_SECONDS
                self._write_status(get_status())
            if now >= self._next_snapshot_time:
                self.publish_snapshot(get_status, take_snapshot)
                self._next_snapshot_time = now + (time.monotonic() - now) / MAX_SNAPSHOT_TIME_FRACTION
        return self.handover_requested

    def publish_snapshot(self, get_status: Callable[[], dict[str, Any]], take_snapshot: Callable[[], Snapshot]) -> None:
        """Write `take_snapshot()` if there is a watcher and `get_status()` has changed since the last snapshot."""
        from rltui.storage import snapshot_file

        with suppress(OSError, RunError):
            is_watched = time.time() - self._path.with_suffix(".watch").stat().st_mtime < WATCHER_TIMEOUT_SECONDS
            if is_watched and (status := get_status()) != self._status_at_last_snapshot:
                snapshot_file.write_snapshot(self._path.with_suffix(".view"), take_snapshot())
                self._status_at_last_snapshot = status

    def reject_request(self) -> None:
        """Refuse a handover, which makes the requester's `request_handover` raise."""
        self._remove_files(".request")

    def close(self, error_message: str = "") -> None:
        """Remove the status and request files, and record any `error_message`. Call it before releasing the lock."""
        if error_message:
            with suppress(OSError):
                self._path.with_suffix(".error").write_text(error_message, encoding="utf-8", errors="replace")
        self._remove_files(".status", ".request")

    def _remove_files(self, *suffixes: str) -> None:
        for suffix in suffixes:
            with suppress(OSError):
                self._path.with_suffix(suffix).unlink()

    def _write_status(self, status: dict[str, Any]) -> None:
        if status != self._written_status:
            # "place" and "folder" are released JSON keys of `rltui list runs`.
            record = status | {"place": self._launch_mode, "pid": os.getpid(), "folder": str(Path.cwd())}
            partial_path = self._path.with_suffix(".status-partial")
            partial_path.write_text(json.dumps(record), encoding="utf-8")
            partial_path.replace(self._path.with_suffix(".status"))
            self._written_status = status
