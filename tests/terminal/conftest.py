import os
import signal
from contextlib import suppress

import pytest

from rltui.storage import run_ipc

collect_ignore_glob = [] if os.name == "posix" else ["test_*.py"]


@pytest.fixture(autouse=True)
def kill_leftover_runs(isolated_directory):
    """Kill the runs that a test leaves behind. Its state directory is private, so it started all of them."""
    from tests.support.terminal import wait_until

    def kill_runs():
        running_paths = run_ipc.list_running()
        for status in filter(None, map(run_ipc.read_status, running_paths)):
            with suppress(ProcessLookupError):
                os.kill(status["pid"], signal.SIGKILL)
        return not running_paths

    yield
    wait_until(kill_runs)


@pytest.fixture
def start_terminal():
    """A factory for `TerminalProcess` objects, which are closed after the test."""
    from tests.support.terminal import TerminalProcess

    terminals = []

    def start_process(*arguments, **options):
        terminals.append(TerminalProcess(*arguments, **options))
        return terminals[-1]

    yield start_process
    for terminal in terminals:
        terminal.close()
