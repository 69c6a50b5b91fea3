"""`rltui watch`."""

from argparse import Namespace
from pathlib import Path

from rltui.cli.app_launcher import launch_app
from rltui.cli.run_options import resume_run
from rltui.core.errors import InputError
from rltui.diagnostics.snapshot import Snapshot
from rltui.storage import paths, run_ipc
from rltui.tui.screens.watch import WatchScreen


def run_watch(options: Namespace) -> int:
    """Show the run `options.name` read-only: live if it is running, otherwise as it was last saved."""
    path = run_ipc.find_running(options.name) if options.name else _find_only_live_run()
    final_snapshot = None
    if path is None:
        path = paths.require_agent(options.name)
        run = resume_run(path, {}, options.allowed_env, jobs=None)
        final_snapshot = Snapshot.from_run(run, path.stem, "finished" if run.finished else "paused")
    return launch_app(lambda: WatchScreen(path, final_snapshot), options).exit_status


def _find_only_live_run() -> Path:
    """Return the only live run of the working directory or, if that has none, of this user."""
    live_paths = run_ipc.list_running()
    candidates = [path for path in live_paths if path.parent == paths.get_autosaves_directory()] or live_paths
    if not candidates:
        raise InputError("Nothing is running; start a run with `rltui train ENV ALGO --detach`.")
    if len(candidates) > 1:
        raise InputError(f"Name the run to watch: {', '.join(path.stem for path in candidates)}.")
    return candidates[0]
