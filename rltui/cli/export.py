"""`rltui export`."""

import os
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from rltui.cli.output import print_line
from rltui.cli.run_options import resume_run
from rltui.core.errors import InputError, WriteError
from rltui.storage import exports, paths


def run_export(options: Namespace) -> None:
    """Export the agent in `options.file` to the directory `options.out`, and print each path written."""
    if options.figure and not find_spec("matplotlib"):
        raise InputError("--figure needs the plots extra: pip install matplotlib.")
    agent_path = paths.require_agent(options.file)
    output_directory = Path(options.out or f"{agent_path.stem}-export").absolute()
    if not _is_available(output_directory, options.force):
        raise InputError(f"{output_directory} is not an empty directory; choose another --out, or pass --force.")
    run = resume_run(agent_path, {}, options.allowed_env, jobs=1)
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        written_paths = exports.export_run(run, output_directory)
        if options.figure:
            from rltui.charts.figure import write_figure

            figure_path = output_directory / f"curve.{options.figure}"
            write_figure(run.get_history(), f"{run.config.algorithm.title} on {run.config.definition.id}", figure_path)
            written_paths.append(figure_path)
    except NotADirectoryError:
        raise InputError(f"{output_directory} cannot be a directory; choose another --out.") from None
    except OSError as error:
        raise WriteError(output_directory, error.strerror or str(error)) from error
    for path in written_paths:
        print_line(str(path))


def _is_available(directory: Path, force: bool) -> bool:
    """Return whether `directory` is missing or empty or, with `force`, is any directory."""
    if not os.path.exists(directory):  # noqa: PTH110
        return True
    return directory.is_dir() and (force or not any(directory.iterdir()))
