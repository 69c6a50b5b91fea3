"""The parser for GridWorld's plain-text maps. docs/environments.md describes the format."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from rltui.core.errors import InputError
from rltui.core.parsing import parse_number
from rltui.core.rendering.canvas import sanitize_text
from rltui.core.settings import SettingValues
from rltui.envs.grid_world.spreadsheet import convert_to_plain_lines
from rltui.utils import text_files

ENV_ID = "rltui/GridWorld-v0"
BUILT_IN_MAPS = ("4x3", "windy", "dyna-maze", "four-rooms")
MAX_SIDE_LENGTH = 250
MAX_REWARD_MAGNITUDE = 1e6
FLOOR, WALL, START = ".", "#", "S"


class Square(NamedTuple):
    """The effect of entering a square that is marked with a letter."""

    reward: float  # For entering the square, in addition to the step reward.
    terminal: bool


@dataclass
class GridMap:
    """A parsed map: one string per row, and the `Square` that each letter stands for."""

    rows: list[str] = field(default_factory=list)
    squares: dict[str, Square] = field(default_factory=lambda: {"G": Square(1, True), "P": Square(-1, True)})
    step_reward: float = 0
    slip: float = 0  # The probability that a move goes sideways.
    wind: list[int] = field(default_factory=list)  # Upward displacement per column, in squares.


def embed_map(source: Any) -> str:
    """Validate `source`, and return a built-in map's name or the full text, so that a saved agent needs no file."""
    if not isinstance(source, str | Path):
        raise InputError(f"map must be a file, or one of {', '.join(BUILT_IN_MAPS)}.")
    load_map(source)
    if source in BUILT_IN_MAPS:
        return str(source)
    if "\n" in str(source):
        lines = convert_to_plain_lines(str(source), "The map")
        is_plain = lines == [line.strip() for line in str(source).splitlines()]
        return str(source) if is_plain else "\n".join([*lines, ""])
    lines = convert_to_plain_lines(text_files.read_text(Path(source)), str(source))
    return "\n".join([f"; {sanitize_text(Path(source).name)}", *filter(None, lines), ""])


def migrate_embedded_map(env_id: str, env_args: SettingValues) -> SettingValues:
    """Return the stored `env_args` of `env_id`, with a map from rltui 0.1 rewritten so that it means what it did then.

    In 0.1, every semicolon started a comment, tabs were spacing, and 1.000 was 1. Other maps are unchanged.
    """
    text = env_args.get("map")
    if env_id != ENV_ID or not isinstance(text, str) or "\n" not in text:
        return env_args
    migrated_text = "".join(f"{_migrate_line(line)}\n" for line in text.splitlines())
    with suppress(InputError):
        if parse_map(text, "The map") == parse_map(migrated_text, "The map"):
            return env_args
    return {**env_args, "map": migrated_text}


def _migrate_line(line: str) -> str:
    if line.startswith("; "):  # Always a comment. The first one is the map's title.
        return line
    return re.sub(r"(\.\d\d)0\b", r"\1", " ".join(line.partition(";")[0].split()))


def load_map_from_arguments(env_args: SettingValues) -> GridMap:
    """Load the map that `env_args` selects, or the default map."""
    return load_map(env_args.get("map", BUILT_IN_MAPS[0]))


def load_map(source: str | Path) -> GridMap:
    """Load a map from `source`: a built-in map's name, a file path, or the map's text."""
    if "\n" in str(source):
        return parse_map(str(source), "The map")
    path = Path(__file__).with_name("shipped") / f"{source}.txt" if source in BUILT_IN_MAPS else Path(source)
    if not path.suffix and not path.expanduser().exists():
        raise InputError(f"There is no map {str(source)!r}; give a file, or one of {', '.join(BUILT_IN_MAPS)}.")
    return parse_map(text_files.read_text(path), str(path))


def parse_map(text: str, name: str) -> GridMap:
    """Parse `text`, or raise an InputError that gives `name` and the line number."""
    grid_map, row_line_numbers, wind_line_number = GridMap(), [], 0
    lines = convert_to_plain_lines(text, name)
    defined_letters = {match[1] for line in lines if (match := re.match(r"([a-z])\s*=", line))}
    for line_number, raw_line in enumerate(lines, 1):
        line = raw_line.partition(";")[0].strip()
        if _is_hash_comment(line, defined_letters):
            continue
        try:
            if "=" in line:
                key, _, value = (part.strip() for part in line.partition("#")[0].partition("="))
                _apply_definition(grid_map, key, value)
                wind_line_number = line_number if key == "wind" else wind_line_number
            elif match := re.match(r"(step|slip|wind|[A-RT-Za-z])[\s;,:]+[+−-]?\.?\d[\d.]*[\s;,]*$", raw_line):
                raise ValueError(f"a definition needs an equals sign, as in {match[1]} = 1")
            elif line:
                _add_row(grid_map, "".join(line.split()))
                row_line_numbers.append(line_number)
        except ValueError as error:
            raise InputError(f"{name}, line {line_number}: {str(error).removesuffix('.')}.") from None

    for line_number, row in zip(row_line_numbers, grid_map.rows, strict=True):
        if undefined := set(row) - {FLOOR, WALL, START, *grid_map.squares}:
            raise InputError(
                f"{name}, line {line_number}: {min(undefined)!r} is not one of . # S G P, nor given a reward."
            )
    if not any(START in row for row in grid_map.rows):
        raise InputError(f"{name} has no start; mark a square with S.")
    if grid_map.wind and len(grid_map.wind) != len(grid_map.rows[0]):
        raise InputError(
            f"{name}, line {wind_line_number}: wind needs a number for each of {len(grid_map.rows[0])} columns."
        )
    return grid_map


def _is_hash_comment(line: str, defined_letters: set[str]) -> bool:
    """# also denotes a wall, so a comment must contain a word that is not made of `defined_letters`."""
    words = re.findall(r"[a-z]{2,}", line)
    return line.startswith("#") and " " in line and any(set(word) - defined_letters for word in words)


def _add_row(grid_map: GridMap, row: str) -> None:
    if len(row) > MAX_SIDE_LENGTH or len(grid_map.rows) == MAX_SIDE_LENGTH:
        raise ValueError(f"a map can be at most {MAX_SIDE_LENGTH} by {MAX_SIDE_LENGTH}")
    if grid_map.rows and len(row) != len(grid_map.rows[0]):
        first_row = grid_map.rows[0]
        raise ValueError(f"this row has {len(row)} squares, but the first, {first_row[:20]!r}, has {len(first_row)}")
    grid_map.rows.append(row)


def _apply_definition(grid_map: GridMap, key: str, value: str) -> None:
    if key == "step":
        grid_map.step_reward = parse_number(value, -MAX_REWARD_MAGNITUDE, MAX_REWARD_MAGNITUDE)
    elif key == "slip":
        grid_map.slip = parse_number(value, 0, 1)
    elif key == "wind":
        strengths = [parse_number(word, -MAX_SIDE_LENGTH, MAX_SIDE_LENGTH) for word in value.replace(",", " ").split()]
        if any(strength % 1 for strength in strengths):
            raise ValueError("wind is in whole squares")
        grid_map.wind = [int(strength) for strength in strengths]
    elif re.fullmatch("[A-RT-Za-z]", key):
        reward = parse_number(value.removesuffix("end"), -MAX_REWARD_MAGNITUDE, MAX_REWARD_MAGNITUDE)
        grid_map.squares[key] = Square(reward, key in "GP" or value.endswith("end"))
    else:
        raise ValueError(f"{key[:20]!r} is not step, slip, wind, or a letter other than S")
