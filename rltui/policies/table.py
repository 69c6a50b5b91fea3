"""The tabular policy."""

import math
from functools import cached_property

import numpy as np

from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.metrics.history import VisitCounts
from rltui.core.spaces import Array, Spaces
from rltui.core.vector.batched_env import BatchedEnv
from rltui.core.vector.buffers import EnvBuffers
from rltui.core.vector.evaluation import EvalProgress, has_episodes_left, step_evaluation_env
from rltui.core.vector.step_status import FAILED, RUNNING
from rltui.policies.base import PolicyOutput, ValuePolicy
from rltui.policies.features.discretizer import Grid, discretize_observation

# In `action_masks`, marks a valid action that was masked on an earlier visit to the same state.
VALID_AFTER_MASKED = 2


class TablePolicy(ValuePolicy):
    """Looks up Q in a table that has one row per state of a `Grid`."""

    kind = "table"

    @classmethod
    def of(
        cls, spaces: Spaces, grid: Grid, q: Array, action_masks: Array | None = None, visit_counts: Array | None = None
    ) -> "TablePolicy":
        """Create a policy from `q`, `action_masks` and `visit_counts`, each of shape (grid.size, action_count)."""
        arrays = {**grid._asdict(), "q": np.ascontiguousarray(q, dtype=np.float64)}
        arrays["action_masks"] = np.ones(q.shape, np.uint8) if action_masks is None else action_masks
        if visit_counts is not None:
            arrays["visit_counts"] = np.asarray(visit_counts, np.float64)
        return cls(spaces, arrays)

    @property
    def grid(self) -> Grid:
        """The discretizer that maps observations to table rows."""
        return Grid(*(self.arrays[name] for name in Grid._fields))

    def compute_action_values(self, observations: Array) -> Array:
        return self.arrays["q"][self.grid.states(observations)]

    def compute_outputs(self, observations: Array, masks: Array | None = None) -> PolicyOutput:
        # The table stores the masks seen in training, so it selects legal actions even if `masks` is None.
        states = self.grid.states(observations)
        masks = self.arrays["action_masks"][states] if masks is None else masks
        return self.build_output(self.arrays["q"][states], masks)

    def infer_masks(self, observations: Array) -> Array | None:
        """Return the stored masks of `observations`, or None unless training showed that those determine them."""
        if self.spaces.continuous or "visit_counts" not in self.arrays or self._has_varying_masks:
            return None
        states = self.grid.states(observations)
        return self.arrays["action_masks"][states] if self.arrays["visit_counts"][states].any(axis=1).all() else None

    @cached_property
    def _has_varying_masks(self) -> bool:
        return bool(self.arrays["action_masks"].max() == VALID_AFTER_MASKED)

    def get_visit_counts(self) -> VisitCounts | None:
        if "visit_counts" not in self.arrays:
            return None
        counts = self.arrays["visit_counts"] @ np.ones(self.spaces.actions.count)
        visited_states = np.flatnonzero(counts)
        return VisitCounts(self.grid.get_centers(visited_states), counts[visited_states])

    def get_bin_edges(self, axis: int) -> Array:
        return self.grid.get_bin_edges(axis)

    def run_evaluation_steps(self, env: BatchedEnv, progress: EvalProgress, num_vector_steps: int) -> int:
        return _run_evaluation_steps(self.grid, self.arrays["q"], env.buffers, progress, num_vector_steps)

    def has_valid_shapes(self) -> bool:
        grid, shape = self.grid, (self.grid.size, self.spaces.actions.count)
        tables = (array for name, array in self.arrays.items() if name not in Grid._fields)
        is_complete = {"q", "action_masks"} <= set(self.arrays)
        return grid.matches_spaces(self.spaces) and is_complete and all(table.shape == shape for table in tables)


@jit_function
def select_first_greedy_action(q_values: Array, action_mask: Array) -> int:
    """Return the lowest-index argmax of `q_values` where `action_mask` is nonzero. Both have shape (action_count,)."""
    best_action, best_value = 0, -math.inf
    for action in range(len(q_values)):
        if action_mask[action] and q_values[action] > best_value:
            best_action, best_value = action, q_values[action]
    return best_action


@jit_kernel
def _run_evaluation_steps(
    grid: Grid, q: Array, buffers: EnvBuffers, progress: EvalProgress, num_vector_steps: int
) -> int:
    for _ in range(num_vector_steps):
        any_env_active = False
        for env_index in range(len(progress.episode_indices)):
            if has_episodes_left(progress, env_index):
                any_env_active = True
                state = discretize_observation(grid, buffers.observations[env_index])
                buffers.actions[env_index, 0] = select_first_greedy_action(q[state], buffers.masks[env_index])
                if step_evaluation_env(buffers, progress, env_index) == FAILED:
                    return FAILED
        if not any_env_active:
            break
    return RUNNING
