"""Progress on stderr: a bar in a terminal, and a periodic text line otherwise."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rltui.cli.output import print_notice

LINE_INTERVAL_SECONDS = 5
ProgressReporter = Callable[[float, str], None]  # Takes the completed fraction in [0, 1] and a status text.
_stop_functions: list[Callable[[], None]] = []  # Of the bars on screen.


@contextmanager
def show_progress(title: str) -> Iterator[ProgressReporter]:
    """Show progress under `title` while the context is open, and yield the function that updates it."""
    if sys.__stderr__ is None or not sys.__stderr__.isatty():
        yield _create_line_reporter(title)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    # Rich renders on its own thread, so a stalled terminal blocks only that thread.
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=None),
        TaskProgressColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        TimeRemainingColumn(compact=True),
        console=Console(file=sys.__stderr__),
        refresh_per_second=4,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task(title, total=1, status="")
    bar.start()
    _stop_functions.append(bar.stop)
    try:
        yield lambda fraction, status: bar.update(task, completed=fraction, status=status)
    finally:
        close_progress_bars()


def close_progress_bars() -> None:
    """Erase any progress bar and restore the cursor. Call it before exiting from another thread."""
    while _stop_functions:
        with suppress(OSError):
            _stop_functions.pop()()


def _create_line_reporter(title: str) -> ProgressReporter:
    # The first line is due after one second: a short run prints nothing, and a longer one soon shows its title.
    last_print_time = time.monotonic() - LINE_INTERVAL_SECONDS + 1

    def report_progress(fraction: float, status: str) -> None:
        nonlocal last_print_time
        if time.monotonic() - last_print_time >= LINE_INTERVAL_SECONDS:
            last_print_time = time.monotonic()
            print_notice(f"{title} {fraction:4.0%}  {status}")

    return report_progress
