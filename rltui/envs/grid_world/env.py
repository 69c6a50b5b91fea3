"""A grid with walls, pits, goals, slip and wind. A state is row × column_count + column."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from rltui.core.spaces import Array
from rltui.envs.grid_world import maps, validate_slip
from rltui.envs.tabular_env import TabularEnv

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # Up, right, down, left.
SLIP_ROTATIONS = (0, -1, 1)  # The intended direction, and a slip to either side.


class GridWorld(TabularEnv):
    """A grid world that is defined by a text map.

    Args:
        map: A built-in map's name, a file path, or the map's text.
        slip: The probability that a move goes sideways, or "map" for the map's own value.
        windy: Whether the map's wind applies.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["ansi"], "render_fps": 4}  # type: ignore[misc]

    def __init__(
        self, map: str | Path = "4x3", slip: float | str = "map", windy: bool = True, render_mode: str | None = None
    ) -> None:
        self.map = grid_map = maps.load_map(map)
        self.row_count, self.column_count = len(grid_map.rows), len(grid_map.rows[0])
        self.wind = grid_map.wind if windy and grid_map.wind else [0] * self.column_count
        self.slip: float = grid_map.slip if slip == "map" else validate_slip(slip)
        # Long enough for a random walk to make progress, and for any reasonable path across a large map.
        upper_limit = max(1000, 10 * (self.row_count + self.column_count))
        self.default_max_episode_steps = max(200, min(4 * self.row_count * self.column_count, upper_limit))

        letters = np.array(list("".join(grid_map.rows)))
        self._is_wall, is_start = letters == maps.WALL, letters == maps.START
        square_rewards, is_terminal = np.zeros(len(letters)), np.zeros(len(letters), bool)
        for letter, square in grid_map.squares.items():
            square_rewards[letters == letter], is_terminal[letters == letter] = square

        is_goal = (letters == "G") | (square_rewards > 0)
        if not is_goal.any():  # Where every step costs, an exit that pays nothing is a goal.
            is_goal = is_terminal & (square_rewards == 0)
        self.goal_states: list[int] = np.flatnonzero(is_goal).tolist()

        # These arrays broadcast to (num_states, num_actions, len(SLIP_ROTATIONS)).
        states = np.arange(len(letters))[:, None, None]
        directions = np.add.outer(np.arange(len(MOVES)), SLIP_ROTATIONS) % len(MOVES)
        next_states = np.array([self._compute_next_states(move) for move in MOVES]).T[:, directions]
        is_absorbing = np.broadcast_to((is_terminal | self._is_wall)[states], next_states.shape)
        super().__init__(
            np.where(is_absorbing, (1, 0, 0), (1 - self.slip, self.slip / 2, self.slip / 2)),
            np.where(is_absorbing, states, next_states),
            np.where(is_absorbing, 0, grid_map.step_reward + square_rewards[next_states] * (next_states != states)),
            is_absorbing | is_terminal[next_states],
            is_start / is_start.sum(),
            render_mode,
        )

    def _compute_next_states(self, move: tuple[int, int]) -> Array:
        """Return the successor of every state under `move`, plus the wind of the column that it starts in."""
        rows, columns = np.divmod(np.arange(self.row_count * self.column_count), self.column_count)
        upward_distance = np.array(self.wind)[columns] - move[0]
        rows, columns = self._move_unless_blocked(rows, columns, 0, move[1])
        for distance in range(np.abs(upward_distance).max()):
            row_delta = -np.sign(upward_distance) * (np.abs(upward_distance) > distance)
            rows, columns = self._move_unless_blocked(rows, columns, row_delta, 0)
        return rows * self.column_count + columns

    def _move_unless_blocked(
        self, rows: Array, columns: Array, row_delta: Any, column_delta: int
    ) -> tuple[Array, Array]:
        new_rows = (rows + row_delta).clip(0, self.row_count - 1)
        new_columns = (columns + column_delta).clip(0, self.column_count - 1)
        blocked = self._is_wall[new_rows * self.column_count + new_columns]
        return np.where(blocked, rows, new_rows), np.where(blocked, columns, new_columns)

    def render(self) -> Any:
        text = "\n".join(self.map.rows) + "\n"
        text_index = self.s + self.s // self.column_count  # Each earlier row adds a newline.
        return f"{text[:text_index]}@{text[text_index + 1 :]}" if self.render_mode == "ansi" else None
