"""Operating system calls. No other module makes a POSIX-only call."""

import codecs
import locale
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from rltui.utils import log_file

SIGHUP = 1
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def limit_compute_threads() -> None:
    """Limit BLAS and OpenMP to one thread. Call this before importing NumPy.

    More threads are slower on arrays this small, and take CPU time from other users of the machine.
    """
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))


def get_core_count() -> int:
    """Return the number of CPU cores available to this process."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def lower_priority() -> None:
    """Let this process yield to others, where the platform supports it."""
    if hasattr(os, "nice"):
        os.nice(10)


def install_signal_handler(
    handler: Callable[[int], None],
    even_under_nohup: bool = False,
    signals: tuple[str, ...] = ("SIGINT", "SIGTERM", "SIGHUP"),
) -> None:
    """Call `handler` with the signal number on each of `signals` that the platform defines.

    An ignored SIGHUP, as under `nohup`, stays ignored unless `even_under_nohup` is True.
    """
    for name in signals:
        signal_number = getattr(signal, name, None)
        is_ignored = signal_number == SIGHUP and signal.getsignal(SIGHUP) == signal.SIG_IGN
        if signal_number and (even_under_nohup or not is_ignored):
            signal.signal(signal_number, lambda received_number, _frame: handler(received_number))


def start_signal_listener(handler: Callable[[int], None]) -> None:
    """Call `handler` with the signal number, on a new thread, whenever a signal with a Python handler arrives.

    Python's own handlers run only on the main thread, and so not while that thread is blocked in C.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)
    if hasattr(os, "register_at_fork"):  # A forked child would report its own signals to this process.
        os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))

    def forward_signals() -> None:
        while signal_numbers := reader.recv(1):
            if signal_numbers[0] in (SIGHUP, signal.SIGINT, signal.SIGTERM):
                handler(signal_numbers[0])

    threading.Thread(target=forward_signals, name="signal-listener", daemon=True).start()


def redirect_output(log_path: Path) -> None:
    """Redirect file descriptors 1 and 2 to `log_path`, to capture what an environment prints, also from C.

    `sys.__stdout__` and `sys.__stderr__` keep their original destinations, and rltui writes its own output to them.
    """
    log_descriptor = log_file.open_bounded_log(log_path)
    for name, descriptor in (("__stdout__", 1), ("__stderr__", 2)):
        stream = getattr(sys, name)
        stream.flush()
        duplicate = os.fdopen(os.dup(descriptor), "w", buffering=1, encoding=stream.encoding, errors="replace")
        setattr(sys, name, duplicate)
        os.dup2(log_descriptor, descriptor)


def supports_utf8() -> bool:
    """Return whether the terminal's encoding is UTF-8."""
    encodings = [getattr(sys.__stderr__, "encoding", None) or "utf-8"]
    if os.name == "posix":  # Python's streams use UTF-8 even in the C locale, so check the locale too.
        encodings.append(locale.getencoding())
    return all(codecs.lookup(encoding).name == "utf-8" for encoding in encodings)


def start_detached(command: list[str], log_path: Path) -> "subprocess.Popen[bytes]":
    """Run `command` in a new session that outlives this process and its terminal, appending output to `log_path`."""
    flags = getattr(subprocess, "DETACHED_PROCESS", 0)
    with log_path.open("ab") as output:
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, creationflags=flags
        )


def exit_immediately(status: int, flush: bool = True) -> NoReturn:
    """Exit with `status`, without joining compiling or blocked threads and without torch's slow shutdown.

    If `flush` is True, the standard streams are flushed first.
    """
    if flush:
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            with suppress(OSError, ValueError, AttributeError):
                stream.flush()  # type: ignore[union-attr]
    log_file.trim_open_logs()
    os._exit(status)
