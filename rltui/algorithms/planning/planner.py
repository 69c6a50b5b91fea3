"""A learner whose step is one sweep over all the states of an MDP."""

from abc import abstractmethod
from typing import Any

import numpy as np

from rltui.algorithms.base import Learner
from rltui.algorithms.update_trace import UpdateTrace, format_operand, format_state
from rltui.core.errors import InputError
from rltui.core.jit.rng import Random
from rltui.core.serialization.state_dict import StateDict
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.core.vector.monitored_env import MonitoredEnv
from rltui.policies.features.discretizer import Grid
from rltui.policies.table import TablePolicy


class Planner(Learner):
    """Holds V as `values`, of shape (state_count,), and Q as `q`. A subclass implements `compute_next_values`."""

    state_attributes: Any = ("values", "q", "has_swept")

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        if task.mdp is None:
            raise InputError("With these arguments the environment's model is not known, so it cannot be planned.")
        self.mdp = task.mdp
        self.action_masks = task.mdp.action_masks if task.masked else np.ones_like(task.mdp.action_masks)
        self.values = np.zeros(len(self.action_masks))
        self.q = np.zeros(self.action_masks.shape)
        self.has_swept = False
        self._grid = Grid.of(task.spaces)
        self._table_rows = self._grid.states(task.mdp.observations)  # The policy's row for each state of the MDP.

    @abstractmethod
    def compute_next_values(self) -> Array:
        """Return the next V, of shape (state_count,). `self.q` is the Bellman backup of the current V."""

    def get_masked_q(self) -> Array:
        """Return `q` with -inf for masked actions."""
        return np.where(self.action_masks, self.q, -np.inf)

    def tick(self, env: MonitoredEnv) -> None:
        self.q[:] = self.mdp.compute_action_values(self.values, self.settings["gamma"])
        next_values = self.compute_next_values()
        self._value_changes = next_values - self.values
        self.values[:] = next_values
        self.has_swept = True
        env.count_sweep()

    def describe_update(self, trace: UpdateTrace) -> None:
        state = int(np.abs(self._value_changes).argmax())
        observation, new_value = self.mdp.observations[state], self.values[state]
        action = int(np.abs(self.get_masked_q()[state] - new_value).argmin())
        old_values, gamma = self.values - self._value_changes, self.settings["gamma"]
        terms = []
        for (next_state, reward, terminated), probability in self.mdp.get_outcomes(state, action).items():
            bootstrap_term = "" if terminated else f" + {gamma:g} × {format_operand(old_values[next_state])}"
            terms.append(f"{probability:.3g} × ({reward:.4g}{bootstrap_term})")
        state_name, action_name = format_state(self.task, observation), self.spaces.actions.names[action]
        trace.add_line(f"One sweep changed {np.count_nonzero(self._value_changes):,} values. The largest change:")
        trace.add_line(f"V({state_name}), by {action_name} ← {' + '.join(terms)} = {new_value:.4g}", "accent")
        trace.add_line("Σ probability × (reward + γ × next)", "muted")
        trace.updated_entry, trace.updated = (observation, action), True

    def load_policy_state(self, state: StateDict) -> None:
        self.q[:] = state["q"][self._table_rows]
        self.values[:] = self.get_masked_q().max(axis=1)
        self.has_swept = True

    def policy(self) -> TablePolicy:
        shape, rows = (self._grid.size, self.spaces.actions.count), self._table_rows
        q, action_masks, visit_counts = np.zeros(shape), np.ones(shape, np.uint8), np.zeros(shape)
        q[rows], action_masks[rows] = self.q, self.action_masks
        visit_counts[rows, 0] = self.has_swept  # The heatmap draws only visited states.
        return TablePolicy.of(self.spaces, self._grid, q, action_masks, visit_counts)
