"""Editing of single squares in a map, and serialization of maps to text."""

from string import ascii_lowercase

from rltui.core.errors import InputError
from rltui.core.settings import SettingValues
from rltui.core.tasks.definition import MapEditor
from rltui.envs.grid_world import maps

REWARD_INCREMENT = 0.5
_LETTERS_BY_TOOL = {"wall": maps.WALL, "goal": "G", "pit": "P", "start": maps.START, "floor": maps.FLOOR}


def apply_edit(env_args: SettingValues, row: int, column: int, tool: str) -> SettingValues:
    """Return `env_args` with `tool` applied to the square at `row` and `column`.

    `tool` is "wall", "goal", "pit", "start" or "floor", or "more" or "less" to change the reward.
    """
    grid_map = maps.load_map_from_arguments(env_args)
    old_letter = grid_map.rows[row][column]
    new_letter = (
        _allocate_reward_letter(grid_map, old_letter, tool) if tool in ("more", "less") else _LETTERS_BY_TOOL[tool]
    )
    new_letter = (
        maps.FLOOR if new_letter == old_letter and tool in _LETTERS_BY_TOOL else new_letter
    )  # A repeated edit toggles the square.
    if new_letter == maps.START:
        grid_map.rows = [line.replace(maps.START, maps.FLOOR) for line in grid_map.rows]
    grid_map.rows[row] = grid_map.rows[row][:column] + new_letter + grid_map.rows[row][column + 1 :]
    if not any(maps.START in line for line in grid_map.rows):
        raise InputError("A map needs a start square; move the start elsewhere first.")
    return {**env_args, "map": "; edited\n" + _serialize_map(grid_map)}


def _allocate_reward_letter(grid_map: maps.GridMap, old_letter: str, tool: str) -> str:
    """Return the letter for the square with its reward adjusted, defining it in `grid_map` if necessary."""
    old_square = grid_map.squares.get(old_letter, maps.Square(0, False))
    square = old_square._replace(reward=old_square.reward + (REWARD_INCREMENT if tool == "more" else -REWARD_INCREMENT))
    if square == maps.Square(0, False):
        return maps.FLOOR
    used_letters = set("".join(grid_map.rows))
    matching_letters = (letter for letter, other in grid_map.squares.items() if other == square)
    letter = next(matching_letters, None) or next(
        (letter for letter in ascii_lowercase if letter not in used_letters), None
    )
    if letter is None:
        raise InputError("A map can have at most 26 different rewards.")
    grid_map.squares[letter] = square
    return letter


def format_map(env_args: SettingValues) -> str:
    """Return the map in `env_args` as the text of a map file."""
    return _serialize_map(maps.load_map_from_arguments(env_args))


def _serialize_map(grid_map: maps.GridMap) -> str:
    used_letters = set("".join(grid_map.rows)) | {"G", "P"}
    lines = [f"step = {grid_map.step_reward!r}", f"slip = {grid_map.slip!r}"]
    lines += [f"wind = {' '.join(map(str, grid_map.wind))}"] if grid_map.wind else []
    lines += [
        f"{letter} = {reward!r}{' end' * terminal}"
        for letter, (reward, terminal) in grid_map.squares.items()
        if letter in used_letters
    ]
    return "\n".join([*lines, "", *grid_map.rows, ""])


EDITOR = MapEditor(apply_edit, format_map)
