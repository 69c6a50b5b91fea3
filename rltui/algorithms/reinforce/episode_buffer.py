"""A rollout buffer that keeps unfinished episodes for the next update."""

from collections.abc import Iterable

import numpy as np

from rltui.algorithms.deep.rollout_buffer import RolloutBuffer
from rltui.core.serialization.state_dict import StateDict, ValidRange
from rltui.core.spaces import Array, Spaces
from rltui.core.vector.monitored_env import Transitions
from rltui.core.vector.step_status import RUNNING


class EpisodeRolloutBuffer(RolloutBuffer):
    """Every step is used in exactly one update: the first after its episode has ended.

    Dropping the unfinished episodes instead would drop long episodes more often than short ones. The buffer grows
    as needed, since the length of an episode is not known in advance.
    """

    state_attributes = (*RolloutBuffer.state_attributes, "first_unused_rows", "log_probs")

    def __init__(self, spaces: Spaces, capacity: int, num_envs: int, advice: str) -> None:
        super().__init__(spaces, capacity, num_envs, advice)
        self.first_unused_rows = np.zeros(num_envs, np.int64)
        self.log_probs = np.zeros((0, num_envs), np.float32)  # Of the carried rows, under the policy that chose them.

    @property
    def carried_row_count(self) -> int:
        """The number of vector steps that were kept from the last rollout."""
        return len(self.log_probs)

    @property
    def new_row_count(self) -> int:
        return self.num_vector_steps - self.carried_row_count

    def get_first_row(self) -> int:
        return int(self.first_unused_rows[0])

    def add_transitions(self, actions: Array, transitions: Transitions, masks: Array, repeat_steps_left: Array) -> None:
        super().add_transitions(actions, transitions, masks, repeat_steps_left)
        if self.num_vector_steps == self.capacity:
            full_arrays = self.arrays
            self._allocate_arrays(2 * self.capacity)
            for array, rows in zip(self.arrays, full_arrays, strict=True):
                array[: len(rows)] = rows

    def has_episode_in_every_env(self) -> bool:
        """Return whether every environment has ended an episode since the last update."""
        return bool(self.arrays.step_statuses[self.carried_row_count : self.num_vector_steps].any(axis=0).all())

    def get_complete_episode_mask(self) -> Array:
        """Return, for each step of the flattened rollout, whether it is unused and its episode has ended."""
        rows = np.arange(self.num_vector_steps)[:, None]
        return ((rows >= self.first_unused_rows) & (rows < self._find_unfinished_rows())).ravel()

    def clear_rollout(self) -> None:
        unfinished_rows = self._find_unfinished_rows()
        start, end = int(unfinished_rows.min()), self.num_vector_steps
        for array in self.arrays:
            array[: end - start] = array[start:end]
        self.first_unused_rows[:] = unfinished_rows - start
        self.log_probs, self.num_vector_steps = self.log_probs[start:], end - start

    def load_state_dict(self, state: StateDict) -> None:
        self._allocate_arrays(max(self.capacity, len(state["arrays.rewards"]) + 1))
        self.log_probs = np.zeros((len(state["log_probs"]), self._num_envs), np.float32)
        super().load_state_dict(state)

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield from super().get_valid_ranges()
        yield ValidRange("carried_row_count", self.carried_row_count, 0, self.num_vector_steps)
        yield ValidRange("first_unused_rows", self.first_unused_rows, 0, self.carried_row_count)

    def _find_unfinished_rows(self) -> Array:
        """Return the first row of each environment's unfinished episode, with shape (num_envs,)."""
        done = self.arrays.step_statuses[: self.num_vector_steps] != RUNNING
        return (done * np.arange(1, len(done) + 1)[:, None]).max(axis=0)
