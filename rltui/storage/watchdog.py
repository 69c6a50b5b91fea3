"""Stopping a run whose environment blocks.

While the training thread is inside an environment call, the learner is between updates, so another thread can copy
a consistent state. The call is found by sampling that thread's stack, which adds nothing to a step.
"""

import copy
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rltui.run.run import Run
    from rltui.storage.agent_file import AgentContents
    from rltui.storage.autosave import Autosave

POLL_SECONDS = 0.2
MIN_TIMEOUT_SECONDS = 3.0
MAX_TIMEOUT_SECONDS = 20.0  # Less than run_ipc.HANDOVER_TIMEOUT_SECONDS.


def find_env_call(thread: threading.Thread) -> FrameType | None:
    """Return the outermost frame of `thread` in `rltui.envs`, through which every call to an environment passes."""
    frame, env_frame = sys._current_frames().get(thread.ident or 0), None
    while frame:
        if str(frame.f_globals.get("__name__")).startswith("rltui.envs."):
            env_frame = frame
        frame = frame.f_back
    return env_frame


class Watchdog:
    """Ends the training chunk of `thread` on a stop or handover request, and reports a call that does not return.

    A call has timed out `MIN_TIMEOUT_SECONDS` after the request, or after twice the longest completed training
    call if that is longer. So a slow environment finishes its step, and its run resumes exactly.

    Args:
        get_autosave: Returns the autosave of the run that `thread` trains, if there is one.
        is_stop_requested: Whether the user is waiting for the run to stop.
        on_blocked: Called on the watchdog's thread with a consistent copy of the run, after a timeout.
    """

    def __init__(
        self,
        thread: threading.Thread,
        get_autosave: Callable[[], "Autosave | None"],
        is_stop_requested: Callable[[], bool],
        on_blocked: Callable[["AgentContents"], object],
    ) -> None:
        self._thread, self._get_autosave = thread, get_autosave
        self._is_stop_requested, self._on_blocked = is_stop_requested, on_blocked
        self._stopped = threading.Event()
        self._callback_lock = threading.Lock()
        self._training_call: FrameType | None = None
        self._call_start_time = self._longest_call_seconds = 0.0
        self._request_time: float | None = None

    def start(self) -> None:
        """Start polling, on a new thread."""
        threading.Thread(target=self._poll_until_stopped, name="watchdog", daemon=True).start()

    def stop(self) -> None:
        """Stop polling. If `on_blocked` is in progress, wait for it, so that only one thread saves the run."""
        with self._callback_lock:
            self._stopped.set()

    def _poll_until_stopped(self) -> None:
        while not self._stopped.wait(POLL_SECONDS) and self._thread.is_alive():
            if autosave := self._get_autosave():
                self._poll_run(autosave.run, self._is_stop_requested() or autosave.handover_requested)

    def _poll_run(self, run: "Run", is_stop_requested: bool) -> None:
        now, training_call = time.monotonic(), self._find_training_call(run)
        if training_call is not self._training_call:
            if self._training_call:
                self._longest_call_seconds = max(self._longest_call_seconds, now - self._call_start_time)
            self._training_call, self._call_start_time = training_call, now
        if not is_stop_requested:
            self._request_time = None
            return
        run.interrupt_chunk()
        self._request_time = self._request_time or now
        deadline = self._request_time + MIN_TIMEOUT_SECONDS
        if training_call:  # An evaluation needs no extra time, since it is repeated on resuming.
            call_timeout = min(max(2 * self._longest_call_seconds, MIN_TIMEOUT_SECONDS), MAX_TIMEOUT_SECONDS)
            deadline = max(deadline, self._call_start_time + call_timeout)
        if now >= deadline and (contents := self._copy_run(run)):
            with self._callback_lock:
                if not self._stopped.is_set():
                    self._on_blocked(contents)

    def _find_training_call(self, run: "Run") -> FrameType | None:
        frame = find_env_call(self._thread)
        return frame if frame and frame.f_locals.get("self") is run.env.batched_env.backend else None

    def _copy_run(self, run: "Run") -> "AgentContents | None":
        """Copy `run`, or return None if the thread is not in an environment call or changed the run meanwhile."""
        from rltui.storage.agent_file import serialize_run  # Imports numba, which the first paint avoids.

        def get_revision() -> object:
            return run.steps, run.latest_evaluation, self._find_training_call(run)

        revision = get_revision()
        if not find_env_call(self._thread) or self._find_training_call(run) is not self._training_call:
            return None
        contents = copy.deepcopy(serialize_run(run))
        if self._training_call:
            contents.record["needs_reset"] = True  # The vector step is incomplete, as after an exception.
        return contents if find_env_call(self._thread) and get_revision() == revision else None
