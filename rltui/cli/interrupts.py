"""The signals that a command has received, including while its main thread is blocked in an environment."""

import signal
import threading
import time

from rltui.cli.exit_status import EXIT_INTERRUPTED
from rltui.storage import watchdog
from rltui.utils import system

received_signals: list[int] = []  # Signal numbers in order of arrival, possibly with duplicates.


def start_listener() -> None:
    """Record signals in `received_signals`, and exit on Ctrl+C if an environment defeats `KeyboardInterrupt`."""
    system.start_signal_listener(_handle_signal)


def defer_signals() -> None:
    """Make SIGINT, SIGTERM and SIGHUP only append to `received_signals`, which the command must then poll."""
    received_signals.clear()
    system.install_signal_handler(received_signals.append)


def _handle_signal(signal_number: int) -> None:
    received_signals.append(signal_number)
    # With another handler, the command has a run to save, and exits by itself.
    if signal.getsignal(signal_number) is signal.default_int_handler:
        time.sleep(watchdog.MIN_TIMEOUT_SECONDS)
        while signal.getsignal(signal_number) is signal.default_int_handler:
            if watchdog.find_env_call(threading.main_thread()):
                system.exit_immediately(EXIT_INTERRUPTED, flush=False)
            time.sleep(watchdog.POLL_SECONDS)
