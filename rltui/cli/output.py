"""Printing to the process's original streams, since `sys.stdout` and `sys.stderr` may be redirected to the log."""

import json
import sys
import traceback
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from rich.cells import cell_len

from rltui.core.errors import format_error
from rltui.core.rendering.ascii import to_ascii_character
from rltui.core.rendering.canvas import sanitize_text
from rltui.storage import paths
from rltui.utils import system


def redirect_output_to_log() -> None:
    """Send whatever environments and plugins print to the log file."""
    system.redirect_output(paths.get_log_path())


def print_line(text: str) -> None:
    """Print `text`, a line of the command's result, to stdout."""
    print(_to_printable(text), file=sys.__stdout__, flush=True)


def print_notice(text: str) -> None:
    """Print `text`, a line that is not part of the result, to stderr."""
    with suppress(OSError):  # The terminal may have hung up.
        print(_to_printable(text), file=sys.__stderr__, flush=True)


def print_error(message: str) -> None:
    """Print `message` to stderr, prefixed with the program name."""
    print_notice(f"rltui: {message}")


def print_unexpected_error(error: Exception) -> None:
    """Report `error`, a bug in rltui or in user code. Its traceback goes to the log once output is redirected."""
    traceback.print_exception(error)
    log_hint = "" if sys.stderr is sys.__stderr__ else f" The traceback is in {paths.get_log_path()}."
    print_error(f"Unexpected error ({format_error(error)}).{log_hint}")


def print_json(record: dict[str, Any]) -> None:
    """Print `record` to stdout as one line of JSON."""
    print(json.dumps(record, default=str), file=sys.__stdout__, flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], right_aligned: Sequence[str] = ()) -> None:
    """Print `rows` under `headings`, left-aligned except for the headings in `right_aligned`.

    Cells are never truncated or wrapped, so that a name or a path can be copied.
    """
    table = [[heading.upper() for heading in headings], *rows]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = []
        for heading, cell, width in zip(headings, row, widths, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if heading in right_aligned else cell + padding)
        print_line("  ".join(cells).rstrip())


def _to_printable(text: str) -> str:
    sanitized = sanitize_text(text)
    return sanitized if system.supports_utf8() else "".join(map(to_ascii_character, sanitized))
