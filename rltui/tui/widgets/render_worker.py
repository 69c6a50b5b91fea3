"""Rendering that runs inline while it is fast, and in a worker once it is slow."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar, cast

from textual.widget import Widget
from textual.worker import Worker, WorkerState

MAX_INLINE_SECONDS = 0.008
Result = TypeVar("Result")


class RenderWorker(Generic[Result]):
    """Runs render functions for `owner`, and calls `on_result` with each result, on the UI thread.

    Of the functions submitted while one is running, only the latest runs. `owner` must forward its
    `Worker.StateChanged` messages to `handle_state_change`.
    """

    def __init__(self, owner: Widget, on_result: Callable[[Result], None]) -> None:
        self.last_cpu_seconds = 0.0
        self._owner, self._on_result = owner, on_result
        self._worker: Worker[Result] | None = None
        self._pending_render: Callable[[], Result] | None = None

    @property
    def is_fast(self) -> bool:
        """Whether the last render was fast enough for the UI thread."""
        return self.last_cpu_seconds < MAX_INLINE_SECONDS

    def submit_render(self, render: Callable[[], Result]) -> None:
        """Run `render` inline, in a worker, or after the running worker."""
        if self._worker:
            self._pending_render = render
        elif self.is_fast:
            self._on_result(self._run_timed(render))
        else:
            self._worker = self._owner.run_worker(lambda: self._run_timed(render), "render", thread=True)

    def cancel_render(self) -> None:
        """Discard the running and the pending render, and reset the timing."""
        if self._worker:
            self._worker.cancel()
        self._worker, self._pending_render, self.last_cpu_seconds = None, None, 0.0

    def handle_state_change(self, event: Worker.StateChanged) -> None:
        """If `event` reports that the running render succeeded, deliver its result and submit the pending one."""
        if event.worker is self._worker and event.state is WorkerState.SUCCESS:
            pending_render, self._worker, self._pending_render = self._pending_render, None, None
            self._on_result(cast(Result, event.worker.result))
            if pending_render:
                self.submit_render(pending_render)

    def _run_timed(self, render: Callable[[], Result]) -> Result:
        start_time = time.thread_time()
        result = render()
        self.last_cpu_seconds = time.thread_time() - start_time
        return result
