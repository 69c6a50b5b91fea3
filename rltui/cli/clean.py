"""`rltui clean`."""

import os
import sys
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from rltui.cli.output import print_line, print_notice, print_table
from rltui.core.errors import InputError, RunError
from rltui.storage import autosave, paths, run_ipc, temporary_files
from rltui.utils.formatting import format_age, format_number

TABLE_HEADINGS = ("name", "env", "algorithm", "steps", "score", "saved", "size")


def run_clean(options: Namespace) -> None:
    """List the autosaves of ended runs, or those in `options.names`, and delete them after confirmation."""
    directories = paths.list_autosave_directories() if options.all else [paths.get_autosaves_directory()]
    for directory in [*directories, paths.get_saves_directory()]:
        temporary_files.remove_abandoned_files(directory)
    for directory in directories:
        autosave.remove_stale_files(directory)
    files = _select_autosaves(directories, options.names)
    if not files:
        print_line("There are no autosaves to delete.")
        return
    rows = [_format_row(path, file_status) for path, file_status in files.items()]
    print_table(TABLE_HEADINGS, rows, right_aligned=("steps", "score", "size"))
    if not options.yes and not _confirm_deletion(_format_total(list(files.values()))):
        print_line("Nothing was deleted.")
        return
    deleted = []
    for path, file_status in files.items():
        try:
            if autosave.delete_autosave(path, file_status.st_mtime):
                deleted.append(file_status)
            else:
                print_notice(f"Skipped {path.stem}, which has been resumed or removed since the listing.")
        except OSError as error:
            raise RunError(f"{path} could not be deleted: {error.strerror}.") from error
    print_line(f"Deleted {_format_total(deleted)}.")


def _select_autosaves(directories: list[Path], names: list[str]) -> dict[Path, os.stat_result]:
    """Return the unlocked autosaves in `directories`, with their file status. A nonempty `names` filters them."""
    candidates = [path for directory in directories for path in paths.list_newest_first(directory)]
    for name in sorted(set(names) - {path.stem for path in candidates}):
        raise InputError(f"There is no autosave {name!r}; `rltui clean` lists them.")
    files = {}
    for path in candidates:
        if names and path.stem not in names:
            continue
        if run_ipc.is_locked(path):
            print_notice(f"{path.stem} is running, and is kept.")
            continue
        with suppress(FileNotFoundError):
            files[path] = path.stat()
    return files


def _confirm_deletion(total_text: str) -> bool:
    print_notice(f"Delete {total_text}? Named saves are kept. [y/N]")
    return bool(sys.stdin) and sys.stdin.readline().strip().lower() in ("y", "yes")


def _format_row(path: Path, file_status: os.stat_result) -> list[str]:
    cells = ["(unreadable)", "-", "-", "-"]
    if summary := paths.read_entry(path, "autosave").summary:
        score = "-" if summary.score is None else format_number(summary.score, 4)
        cells = [summary.env, summary.algorithm, f"{summary.steps:,}", score]
    return [path.stem, *cells, format_age(time.time() - file_status.st_mtime), _format_size(file_status.st_size)]


def _format_total(file_statuses: list[os.stat_result]) -> str:
    total_size = _format_size(sum(file_status.st_size for file_status in file_statuses))
    return f"{len(file_statuses):,} autosave{'' if len(file_statuses) == 1 else 's'} ({total_size})"


def _format_size(byte_count: int) -> str:
    return f"{byte_count / 1e6:,.1f} MB" if byte_count >= 1e6 else f"{byte_count / 1e3:.0f} kB"
