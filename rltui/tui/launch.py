"""Running the app in a terminal, and autosaving on a signal or a hangup."""

import gc
import sys
import threading
import time

from rltui.tui.app import ExitResult, RltuiApp, ScreenFactory
from rltui.tui.terminal.capabilities import TerminalCapabilities
from rltui.tui.terminal.textual_patches import patch_input_decoder
from rltui.utils import system

TERMINAL_RESTORE_TIMEOUT_SECONDS = 1.5
GIL_SWITCH_INTERVAL_SECONDS = 0.0005  # Bounds how long a busy trainer thread can delay the UI thread.
MIN_NEW_MODULES_FOR_FREEZE = 20


def run_app(create_screen: ScreenFactory, terminal: TerminalCapabilities) -> ExitResult:
    """Run the app on `terminal`, starting with `create_screen()`. After a signal, this exits the process instead."""
    sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
    _freeze_objects_after_imports()
    app = RltuiApp(create_screen, terminal)
    result, shutdown_lock = app.exit_result, threading.Lock()

    def start_shutdown(signal_number: int) -> None:
        # A plain thread, not a worker: the event loop may be blocked on a write to a stalled terminal.
        if shutdown_lock.acquire(blocking=False):
            threading.Thread(target=_save_and_exit, args=(app, signal_number), daemon=True).start()

    system.install_signal_handler(start_shutdown, even_under_nohup=True)
    patch_input_decoder(lambda: start_shutdown(system.SIGHUP))
    try:
        app.run()
    except OSError:  # The terminal was closed while Textual was restoring it.
        result.exit_status = result.exit_status or 128 + system.SIGHUP
    finally:
        app.close_session()
    result.exit_status = result.exit_status or app.return_code or 0
    return result


def _freeze_objects_after_imports() -> None:
    """Exclude imported objects from garbage collection. Scanning torch's and numba's would delay a key by 0.2 s."""
    frozen_module_count = 0

    def freeze_after_collection(phase: str, _info: object) -> None:
        nonlocal frozen_module_count
        if phase == "stop" and len(sys.modules) > frozen_module_count + MIN_NEW_MODULES_FOR_FREEZE:
            frozen_module_count = len(sys.modules)
            gc.freeze()

    gc.callbacks.append(freeze_after_collection)


def _save_and_exit(app: RltuiApp, signal_number: int) -> None:
    app.exit_result.exit_status = 128 + signal_number
    app.close_session()
    if signal_number != system.SIGHUP:
        app.call_later(app.exit)
        time.sleep(TERMINAL_RESTORE_TIMEOUT_SECONDS)
    system.exit_immediately(app.exit_result.exit_status, flush=False)
