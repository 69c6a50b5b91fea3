"""Conversion of a map that a spreadsheet saved, with delimiters and quotes, to the plain map format."""

import csv
import re

from rltui.core.errors import InputError

_DELIMITERS = ";,\t"
# A comment or a definition in a quoted cell, which may follow empty cells and have delimiters of its own.
_QUOTED_LINE_PATTERN = re.compile(r'[;,\s]*"((?:[^"]|"")*)"[;,\s]*')
_SEPARATOR_HINT_PATTERN = re.compile(r"sep=[;,\t]")  # Excel's optional first line.
_KEY = r"(step|slip|wind|[A-Za-z])"
_DEFINITION_PATTERN = re.compile(rf"{_KEY} (=|[+−-]?[\d.,]*\d$)")


def convert_to_plain_lines(text: str, name: str) -> list[str]:
    """Return the lines of the map `text`, stripped and without cell delimiters or quotes. Plain lines are unchanged.

    Raises:
        InputError: A cell of the grid is not one square. The message gives `name` and the line number.
    """
    raw_lines = text.splitlines()
    lines = [_convert_single_cell(line) for line in raw_lines]
    rows = {index: row for index, line in enumerate(raw_lines) if (row := _split_row(line))}
    # A row whose first cell is empty looks like a comment. It is one, unless semicolons delimit the other rows.
    other_lines = (line for index, line in enumerate(lines) if index not in rows)
    has_plain_rows = any(line[:1] not in ";#" and "=" not in line for line in other_lines)
    delimiters = {delimiter for index, (delimiter, _) in rows.items() if not lines[index].startswith(";")}
    if ";" not in delimiters and (delimiters or has_plain_rows):
        rows = {index: row for index, row in rows.items() if not lines[index].startswith(";")}

    filled_columns = {column for _, cells in rows.values() for column, cell in enumerate(cells) if cell}
    first_column, last_column = min(filled_columns, default=0), max(filled_columns, default=0)
    if first_column and all(delimiter == ";" for delimiter, _ in rows.values()):
        # Empty columns left of the grid also precede the definitions, which would then read as comments.
        margin_pattern = re.compile(rf'^(?:(?:"")?;){{{first_column}}}(?! )')
        lines = [_convert_single_cell(margin_pattern.sub("", line)) for line in raw_lines]
    for index, (delimiter, cells) in rows.items():
        squares = cells[first_column : last_column + 1]
        if "" in squares:
            advice = ', or "; " to start a comment' if delimiter == ";" else ""
            raise InputError(
                f"{name}, line {index + 1}: cell {first_column + squares.index('') + 1} of this "
                f"{delimiter!r}-separated row is empty; write . for floor{advice}."
            )
        if long_cell := next((cell for cell in squares if len(cell) > 1), None):
            raise InputError(f"{name}, line {index + 1}: the cell {long_cell[:20]!r} must hold exactly one square.")
        lines[index] = "".join(squares)
    return lines


def _split_row(line: str) -> tuple[str, list[str]] | None:
    """If `line` has one square per cell, return its delimiter and the cells before any trailing comment."""
    if re.match(r"\s*(;+ |# +[^;,\s])", line):  # A comment, or a row that spaces separate.
        return None
    for delimiter in _DELIMITERS:
        content = line if delimiter == ";" else line.partition(";")[0]
        try:
            cells = [cell.strip() for cell in next(csv.reader([content], delimiter=delimiter, skipinitialspace=True))]
        except csv.Error:  # A cell exceeds the module's size limit, so it is not a square.
            continue
        values = [cell for cell in cells if cell]
        if len(cells) < 2 or not values or len(values[0]) > 1 or _DEFINITION_PATTERN.match(" ".join(values)):
            continue
        if delimiter == ";" and len(values[-1]) > 1:  # A trailing comment.
            cells = cells[: cells.index(values[-1])]
            if len(values) == 2:
                continue
        return delimiter, cells
    return None


def _convert_single_cell(line: str) -> str:
    """Remove the quotes and padding cells of `line`: a comment, a definition, or a row in one cell."""
    line = line.strip()
    if _SEPARATOR_HINT_PATTERN.fullmatch(line):
        return ""
    if match := _QUOTED_LINE_PATTERN.fullmatch(line):
        return match[1].replace('""', '"').strip()
    if line.startswith(";"):
        return line
    line = line.replace('"', "").strip(", \t")
    if match := re.fullmatch(rf"{_KEY} *([;,\t]) *= *\2(.*)", line):  # The key, = and values have a cell each.
        return f"{match[1]} = {match[3].replace(match[2], ' ').strip()}"
    return line
