"""The trainer's thread. It is the only thread that touches the run, and it never waits for the screen."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from rltui.core.errors import RunError, format_error
from rltui.diagnostics.snapshot import Snapshot
from rltui.session.speed_limiter import Speed
from rltui.session.trainer import IDLE_SECONDS, Trainer
from rltui.storage.watchdog import Watchdog

if TYPE_CHECKING:
    from rltui.storage.agent_file import AgentContents

Result = TypeVar("Result")

SUSPENDED_POLL_SECONDS = 0.002
STARTUP_CLOSE_TIMEOUT_SECONDS = 0.3


class CloseResult(NamedTuple):
    """What became of the run when the trainer thread was closed."""

    autosave_path: Path | None = None  # None if there was nothing to save, or on an error.
    error_message: str = ""  # Why the run could not be saved.
    taken_over: bool = False  # Another process requested the run while its environment was blocked.


class TrainerThread:
    """Runs commands between chunks of training, and publishes a snapshot after them and on every state change.

    Args:
        publish: Called on the trainer's thread with each snapshot and the number of commands completed so far.
        warn: Called on the trainer's thread with a message for the user.

    Attributes:
        close_future: Completed by `close`, or by the watchdog if the environment blocks a request to stop.
    """

    def __init__(self, speed: Speed, publish: Callable[[Snapshot, int], object], warn: Callable[[str], object]) -> None:
        self.submitted_count = 0
        self._completed_count = 0
        self._trainer = Trainer(speed, warn)
        self._publish, self._warn = publish, warn
        self._commands: queue.SimpleQueue[tuple[Callable[[Trainer], Any], Future[Any]]] = queue.SimpleQueue()
        self._is_open = True
        self._resume_time = 0.0
        self.close_future: Future[CloseResult] = Future()
        self._is_closing = False
        self._quit_future: Future[Any] | None = None
        self._thread = threading.Thread(target=self._run_loop, name="trainer", daemon=True)
        self._watchdog = Watchdog(
            self._thread, lambda: self._trainer.autosave, self._is_stop_requested, self._close_blocked_run
        )

    @property
    def has_progress(self) -> bool:
        """Whether there is a run with steps to save. False while the thread is importing or compiling."""
        autosave = self._trainer.autosave
        return autosave is not None and autosave.run.steps > 0

    def start(self) -> None:
        """Start the thread. Commands submitted earlier stay queued until then."""
        self._thread.start()
        self._watchdog.start()

    def submit_command(self, command: Callable[[Trainer], Result]) -> Future[Result]:
        """Queue `command` to run on the trainer's thread, and return the future of its result."""
        future: Future[Result] = Future()
        self.submitted_count += 1
        self._commands.put((command, future))
        return future

    def request_snapshot(self) -> None:
        """Have a new snapshot published."""
        self.submit_command(lambda _: None)

    def suspend_training(self, seconds: float) -> None:
        """Stop training for `seconds`, so that the UI thread gets the GIL. Commands still run."""
        self._resume_time = time.monotonic() + seconds

    def close_if_blocked(self, future: Future[Any]) -> None:
        """Save and close the run if a blocked environment keeps the command of `future` from completing."""
        self._quit_future = future

    def close(self, timeout_seconds: float = 60) -> CloseResult:
        """Autosave the run and stop the thread, waiting up to `timeout_seconds`. Thread-safe and idempotent."""
        if not self._is_closing:
            self._is_closing = True
            self.submit_command(self._shut_down)
        has_progress = self.has_progress
        try:
            result = self.close_future.result(timeout_seconds if has_progress else STARTUP_CLOSE_TIMEOUT_SECONDS)
        except TimeoutError:
            return CloseResult(error_message=f"It did not stop within {timeout_seconds:g} s." if has_progress else "")
        self._thread.join(STARTUP_CLOSE_TIMEOUT_SECONDS)  # Time for the environments to close.
        return result

    def _shut_down(self, trainer: Trainer) -> None:
        self._is_open = False
        self._watchdog.stop()
        autosave, result = trainer.autosave, CloseResult()
        if autosave and trainer.state != "taken":
            try:
                autosave.save_run()
                result = CloseResult(autosave.path if autosave.path.exists() else None)
            except Exception as error:
                result = CloseResult(error_message=format_error(error))
            autosave.release_lock(trainer.error_message or result.error_message)
            trainer.state = "taken"  # The lock is released.
        self.close_future.set_result(result)
        trainer.close_run()  # Last, since closing an environment may block.

    def _is_stop_requested(self) -> bool:
        return self._is_closing or bool(self._quit_future and not self._quit_future.done())

    def _close_blocked_run(self, contents: "AgentContents") -> None:
        """Called on the watchdog's thread with a copy of the run's `contents`."""
        autosave = self._trainer.autosave
        if autosave is None or self.close_future.done():
            return
        result = CloseResult(taken_over=autosave.handover_requested)
        try:
            if autosave.has_unsaved_changes or result.taken_over:
                autosave.write_contents(contents)
            result = result._replace(autosave_path=autosave.path if autosave.path.exists() else None)
        except RunError as error:
            if not self._is_stop_requested():
                autosave.reject_handover()
                return
            result = CloseResult(error_message=str(error))
        self._is_open = False  # If the blocked call ever returns, the thread exits without saving.
        autosave.release_lock(publish_snapshot=False)
        self.close_future.set_result(result)

    def _run_loop(self) -> None:
        trainer, wait_seconds = self._trainer, IDLE_SECONDS
        while self._is_open:
            if trainer.state == "taken":  # Another process owns the run now, so no command may touch it.
                trainer.close_run()
            if self._process_commands(wait_seconds) and self._is_open:
                self._publish_snapshot()
            previous_state = trainer.state
            wait_seconds = trainer.run_chunk() if time.monotonic() >= self._resume_time else SUSPENDED_POLL_SECONDS
            if trainer.state != previous_state:
                self._publish_snapshot()

    def _process_commands(self, timeout_seconds: float) -> bool:
        """Run the queued commands, waiting up to `timeout_seconds` for the first. Returns whether there were any."""
        processed_any = False
        with suppress(queue.Empty):
            while self._is_open:
                command, future = self._commands.get(timeout=0 if processed_any else timeout_seconds)
                self._completed_count += 1
                processed_any = True
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(command(self._trainer))
                    except Exception as error:
                        future.set_exception(error)
        return processed_any

    def _publish_snapshot(self) -> None:
        try:
            if snapshot := self._trainer.take_snapshot():
                self._publish(snapshot, self._completed_count)
        except Exception as error:  # A plugin's bug must not end this thread, which is needed to save the run.
            self._trainer.pause_training()
            self._warn(f"The run cannot be shown ({format_error(error)}).")
