"""Policy iteration (Howard, 1960): alternate policy evaluation and greedy policy improvement."""

from collections.abc import Iterable

import numpy as np

from rltui.algorithms.planning.planner import Planner
from rltui.core.jit.rng import Random
from rltui.core.serialization.state_dict import StateDict, ValidRange
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task

CONVERGENCE_TOLERANCE = 1e-9


class PolicyIteration(Planner):
    """Improves the policy, `actions`, once its values converge or after `evaluation_sweeps` sweeps."""

    state_attributes = (*Planner.state_attributes, "actions", "evaluation_sweep_count")

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        self.actions = self.action_masks.argmax(axis=1)
        self.evaluation_sweep_count = 0  # For the current policy.

    def compute_next_values(self) -> Array:
        converged = np.abs(self._get_policy_values() - self.values).max() < CONVERGENCE_TOLERANCE
        if converged or self.evaluation_sweep_count >= self.settings["evaluation_sweeps"]:
            self._improve_policy()
        self.evaluation_sweep_count += 1
        return self._get_policy_values()

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield from super().get_valid_ranges()
        yield ValidRange("actions", self.actions, 0, self.spaces.actions.count - 1)

    def load_policy_state(self, state: StateDict) -> None:
        super().load_policy_state(state)
        self._improve_policy()

    def _improve_policy(self) -> None:
        self.actions[:] = self.get_masked_q().argmax(axis=1)
        self.evaluation_sweep_count = 0

    def _get_policy_values(self) -> Array:
        return self.q[np.arange(len(self.q)), self.actions]
