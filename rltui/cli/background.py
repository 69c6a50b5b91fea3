"""Background runs: starting one, taking one over, and formatting the commands that reopen one."""

import shlex
import sys
import time
from argparse import Namespace
from pathlib import Path

from rltui.core.errors import RunError
from rltui.core.tasks.env_ids import list_code_options
from rltui.storage import paths, run_ipc
from rltui.storage.summary import read_summary
from rltui.utils import system

START_TIMEOUT_SECONDS = 60


def start_background_run(path: Path, options: Namespace, extra_arguments: list[str]) -> None:
    """Resume an autosave in a detached `rltui train` process, and wait until that process publishes its status.

    Args:
        path: The autosave, whose lock the caller has released.
        options: The parsed command line, for its `--plugin` files.
        extra_arguments: Further arguments for `rltui train`.

    Raises:
        RunError: The process exited with a nonzero status.
    """
    command = [sys.executable, "-m", "rltui", "train", "--resume", str(path), "--in-background", *extra_arguments]
    command += _read_code_options(path, options)
    command += [f"--jobs={options.jobs}"] if getattr(options, "jobs", None) else []
    process = system.start_detached(command, paths.get_log_path())
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while process.poll() is None and run_ipc.read_status(path) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    if process.returncode:
        raise RunError(f"{path.stem} is saved, but could not resume in the background; see {paths.get_log_path()}.")


def take_over_run(name: str) -> Path | None:
    """Make the process that owns the run `name` save and release it. Return its file, or None if it is not running."""
    if path := run_ipc.find_running(name):
        run_ipc.request_handover(path)
    return path


def build_code_options(env_id: str, plugins: list[str], network: str | None = None) -> list[str]:
    """Return the options that allow `env_id`, `plugins` and `network` to be imported.

    Opening a file never executes user code unless the command line names that code.
    """
    options = [*list_code_options(env_id), *(("--plugin", plugin) for plugin in plugins), ("--network", network)]
    return [f"{flag}={value}" for flag, value in options if value]


def format_command(path: Path, options: Namespace, *arguments: str) -> str:
    """Return the shell command `rltui ARGUMENTS`, with the code options that the agent file at `path` needs."""
    return shlex.join(["rltui", *arguments, *_read_code_options(path, options)])


def format_open_command(path: Path, options: Namespace) -> str:
    """Return the shell command that opens the agent file at `path` in the playground."""
    return format_command(path, options, "open", path.stem)


def format_detach_message(path: Path, options: Namespace) -> str:
    """Return a sentence on how to watch and reopen the background run whose autosave is `path`."""
    name, open_command = path.stem, format_open_command(path, options)
    return f"{name} is training in the background: `rltui watch {name}` shows it, `{open_command}` takes it back."


def _read_code_options(path: Path, options: Namespace) -> list[str]:
    summary = read_summary(path)
    plugins = (options.plugins or [summary.plugin]) if summary.plugin else []
    return build_code_options(summary.env, plugins, options.network)
