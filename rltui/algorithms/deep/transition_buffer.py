"""A circular buffer of vector steps: the storage of both the replay buffer and the rollout buffer."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rltui.core import limits
from rltui.core.actions import Actions
from rltui.core.jit.decorators import jit_kernel
from rltui.core.serialization.state_dict import Stateful, ValidRange
from rltui.core.spaces import Array, Spaces
from rltui.core.vector.monitored_env import Transitions, copy_row
from rltui.core.vector.step_status import RUNNING, TRUNCATED

MASKED_LOGIT = -1e9  # Added to the logit or Q-value of a masked action.


class TransitionArrays(NamedTuple):
    """The first two dimensions of each array are (capacity, num_envs)."""

    observations: Array
    actions: Array
    rewards: Array
    next_observations: Array
    masks: Array  # Of `observations` in a rollout buffer, and of `next_observations` in a replay buffer.
    step_statuses: Array


class TransitionBuffer(Stateful):
    """Holds the last `capacity` vector steps. `advice` ends the error message if that exceeds the memory limit."""

    state_attributes = ("num_vector_steps", *(f"arrays.{name}" for name in TransitionArrays._fields))

    def __init__(self, spaces: Spaces, capacity: int, num_envs: int, advice: str) -> None:
        self._spaces, self._actions, self._num_envs, self._advice = spaces, spaces.actions, num_envs, advice
        self.num_vector_steps = 0  # Including those that have been overwritten.
        self._allocate_arrays(capacity)

    def _allocate_arrays(self, capacity: int) -> None:
        observation_size, actions, shape = len(self._spaces.axes), self._actions, (capacity, self._num_envs)
        bytes_per_step = 8 * observation_size + 4 * actions.width + actions.output_size + 5
        step_count = capacity * self._num_envs
        limits.require_memory(step_count * bytes_per_step, f"A buffer of {step_count:,} steps", self._advice)
        self.arrays = TransitionArrays(
            observations=np.zeros((*shape, observation_size), np.float32),
            actions=np.zeros((*shape, actions.width), np.float32),
            rewards=np.zeros(shape, np.float32),
            next_observations=np.zeros((*shape, observation_size), np.float32),
            masks=np.zeros((*shape, actions.output_size), np.uint8),
            step_statuses=np.zeros(shape, np.uint8),
        )
        self.capacity = capacity

    def add_transitions(self, actions: Array, transitions: Transitions, masks: Array, repeat_steps_left: Array) -> None:
        """Append one vector step, and zero `repeat_steps_left` in each environment whose episode ended."""
        row = self.num_vector_steps % self.capacity
        _add_transitions(self.arrays, row, actions, transitions, masks, repeat_steps_left)
        self.num_vector_steps += 1

    def truncate_episodes(self) -> None:
        """Mark the episodes in progress as truncated, so that no return extends into the steps added next."""
        if self.num_vector_steps:
            step_statuses = self.arrays.step_statuses[(self.num_vector_steps - 1) % self.capacity]
            step_statuses[step_statuses == RUNNING] = TRUNCATED

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield ValidRange("num_vector_steps", self.num_vector_steps, 0, limits.MAX_STEPS)
        yield from get_action_ranges(self._actions, self.arrays.actions[: self.num_vector_steps])

    def state_dict(self) -> dict[str, Array]:
        used_rows = {f"arrays.{name}": array[: self.num_vector_steps] for name, array in self.arrays._asdict().items()}
        return super().state_dict() | used_rows


def get_action_ranges(space: Actions, actions: Array) -> Iterable[ValidRange]:
    """List the valid indices of each head of `space`, for a learner's `actions` of shape (..., width)."""
    for column, head in enumerate(space.heads):
        yield ValidRange("actions", actions[..., column], 0, head.stop - head.start - 1)


@jit_kernel
def _add_transitions(
    arrays: TransitionArrays, row: int, actions: Array, transitions: Transitions, masks: Array, repeat_steps_left: Array
) -> None:
    for env_index in range(len(actions)):
        copy_row(transitions.observations[env_index], arrays.observations[row, env_index])
        copy_row(actions[env_index], arrays.actions[row, env_index])
        copy_row(transitions.next_observations[env_index], arrays.next_observations[row, env_index])
        copy_row(masks[env_index], arrays.masks[row, env_index])
        arrays.rewards[row, env_index] = transitions.rewards[env_index]
        arrays.step_statuses[row, env_index] = transitions.step_statuses[env_index]
        if transitions.step_statuses[env_index] != RUNNING:
            repeat_steps_left[env_index] = 0
