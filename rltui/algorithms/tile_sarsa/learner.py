"""Semi-gradient SARSA with tile coding (Sutton, 1996): w ← w + α (r + γ q(s', a') - q(s, a)) ∇q(s, a).

It runs the tabular loop on a Q-table of two rows, which hold the values of the current and the next state.
"""

from typing import Any

import numpy as np

from rltui.algorithms.sarsa.learner import update_sarsa
from rltui.algorithms.tabular.learner import TabularLearner
from rltui.algorithms.tabular.loop import TabularState, Transition, run_steps
from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.jit.rng import Random
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.core.vector.buffers import EnvBuffers
from rltui.core.vector.monitored_env import copy_row
from rltui.policies.features.discretizer import Grid
from rltui.policies.tiles import TilePolicy, Tilings, find_tiles

RuleState = tuple[Tilings, Array]  # The array, of shape (2, tiling_count), holds each row's active tiles.


@jit_function
def observe_tiles(table: TabularState, rule_state: RuleState, buffers: EnvBuffers, previous_row: int) -> int:
    """Compute the current observation's action values into the row that is not `previous_row`, and return it."""
    tilings, active_tiles = rule_state
    row = 1 - previous_row
    find_tiles(tilings, buffers.observations[0], active_tiles[row], table.q[row])
    copy_row(buffers.masks[0], table.action_masks[row])
    return row


@jit_function
def update_tile_sarsa(table: TabularState, rule_state: RuleState, transition: Transition) -> float:
    """Move the weight of each active tile by α δ / tiling_count. Returns the TD error δ."""
    weights, tiles = rule_state[0].weights, rule_state[1][transition.state]
    q_value = 0.0  # Recomputed, because the previous update may have changed some of these weights.
    for tiling in range(len(tiles)):
        q_value += weights[tiling, tiles[tiling], transition.action]
    table.q[transition.state, transition.action] = q_value
    td_error = update_sarsa(table, (), transition)
    for tiling in range(len(tiles)):
        weights[tiling, tiles[tiling], transition.action] += table.learning_rate / len(tiles) * td_error
    return td_error


@jit_kernel
def _run_steps(table: TabularState, rule_state: Any, buffers: Any, statistics: Any, steps: int, episodes: int) -> int:
    return run_steps(observe_tiles, update_tile_sarsa, table, rule_state, buffers, statistics, steps, episodes)


class TileSarsa(TabularLearner):
    """SARSA with a linear function of tile features."""

    state_attributes: Any = ("tilings.weights", "next_action", "random")
    kernel = _run_steps

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        tiling_count = settings["tilings"] if task.spaces.continuous else 1
        self.tilings = Tilings.from_grid(task.spaces, self.grid, tiling_count, settings["initial_q"])
        self._active_tiles = np.zeros((2, tiling_count), np.int64)
        if self.needs_observation_sample:
            self.state_attributes += ("tilings.lows", "tilings.densities")

    def shift_values(self, shift: float) -> None:
        self.tilings.weights[...] += shift / len(self.tilings.weights)

    def move_grid(self, grid: Grid) -> None:
        old_policy, tiling_count = self.policy(), len(self.tilings.lows)
        self.grid, self.tilings = grid, Tilings.from_grid(self.spaces, grid, tiling_count, 0)
        for lows, weights in zip(self.tilings.lows, self.tilings.weights, strict=True):
            centers = Grid(lows, self.tilings.densities, self.tilings.bins).get_centers(np.arange(len(weights)))
            weights[:] = old_policy.compute_action_values(centers) / tiling_count

    def get_row_count(self) -> int:
        return 2

    def get_rule_state(self) -> RuleState:
        return self.tilings, self._active_tiles

    def get_step_size_decay(self) -> float:
        return 0.0

    def get_termination_penalty(self) -> float:
        return 0.0

    def policy(self) -> TilePolicy:
        return TilePolicy(self.spaces, self.tilings._asdict())
