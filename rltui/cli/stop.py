"""`rltui stop`."""

from argparse import Namespace

from rltui.cli.background import format_open_command, take_over_run
from rltui.cli.output import print_line
from rltui.core.errors import InputError
from rltui.storage import paths
from rltui.storage.summary import read_summary


def run_stop(options: Namespace) -> None:
    """Make the process that owns the run `options.name` save it and stop."""
    if path := take_over_run(options.name):
        steps, open_command = read_summary(path).steps, format_open_command(path, options)
        print_line(f"Stopped {path.stem} at step {steps:,}. Go on with: {open_command}")
    elif any(path.stem == options.name for path in paths.list_newest_first(paths.get_autosaves_directory())):
        print_line(f"{options.name} had already ended.")
    else:
        raise InputError(f"There is no run {options.name!r}; see `rltui list runs`.")
