"""The event loop's executor, on which Textual runs thread workers."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class DaemonThreadExecutor(ThreadPoolExecutor):
    """Runs each call on a new daemon thread, which `shutdown` does not join.

    asyncio's default executor joins its threads on exit, so a worker that is compiling, or is blocked in an
    environment, would delay quitting. Its pool is also small enough for long-lived workers to exhaust.
    The base class is only there because `set_default_executor` requires it.
    """

    def submit(
        self, function: Callable[Parameters, Result], /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Future[Result]:
        future: Future[Result] = Future()

        def run_function() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        threading.Thread(target=run_function, name="textual-worker", daemon=True).start()
        return future
