"""The replay buffer, which is sampled as n-step transitions."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rltui.algorithms.deep.transition_buffer import MASKED_LOGIT, TransitionArrays, TransitionBuffer
from rltui.core import limits
from rltui.core.jit.decorators import jit_kernel
from rltui.core.jit.rng import Random, sample_integer
from rltui.core.serialization.state_dict import StateDict
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array, Spaces
from rltui.core.vector.step_status import RUNNING, TERMINATED
from rltui.policies.features.encoder import Encoder, encode_observation


class ReplayBufferSamples(NamedTuple):
    """A batch of n-step transitions. Each tensor has two dimensions, and the first is batch_size."""

    inputs: Tensor  # Encoded observations.
    actions: Tensor
    rewards: Tensor  # The discounted sum of up to n scaled rewards.
    next_inputs: Tensor  # Encoded observations after those steps.
    discounts: Tensor  # γ to the power of the number of steps, or 0 after a terminal state.
    next_mask_bias: Tensor  # MASKED_LOGIT for each action that is masked in the next state, else 0.


class ReplayBuffer(TransitionBuffer):
    """Holds the last `buffer_size` steps of `num_envs` environments, and encodes samples with `encoder`."""

    def __init__(self, spaces: Spaces, encoder: Encoder, buffer_size: int, num_envs: int) -> None:
        super().__init__(spaces, max(buffer_size // num_envs, 1), num_envs, "use a smaller buffer_size")
        self._encoder = encoder
        self.first_sample_index = np.zeros(2, np.int64)  # The row and environment of the last batch's first sample.
        self._allocate_batch(1)

    def sample_batch(
        self, settings: SettingValues, reward_scale: float, random: Random, latest_only: bool = False
    ) -> ReplayBufferSamples:
        """Sample `settings["batch_size"]` transitions uniformly or, with `latest_only`, each environment's latest.

        The next call overwrites the result.
        """
        batch_size = self.arrays.rewards.shape[1] if latest_only else settings["batch_size"]
        if batch_size != len(self._batch_arrays[0]):
            self._allocate_batch(batch_size)
        _gather_transitions(
            self.arrays,
            self.num_vector_steps,
            self._encoder,
            settings["n_step"],
            settings["gamma"],
            reward_scale,
            latest_only,
            random.rng_state,
            self._batch_arrays,
            self.first_sample_index,
        )
        return self._batch

    def load_state_dict(self, state: StateDict) -> None:
        if state:  # Saving the replay buffer is optional. Without it, the buffer starts empty.
            super().load_state_dict(state)

    def _allocate_batch(self, batch_size: int) -> None:
        input_size, actions = self._encoder.output_size, self._actions
        limits.require_memory(
            8 * batch_size * input_size, f"A batch of {batch_size:,} steps", "use a smaller batch_size"
        )

        def create_tensor(column_count: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(batch_size, column_count, dtype=dtype)

        self._batch = ReplayBufferSamples(
            inputs=create_tensor(input_size),
            actions=create_tensor(actions.width, torch.float32 if actions.continuous else torch.int64),
            rewards=create_tensor(1),
            next_inputs=create_tensor(input_size),
            discounts=create_tensor(1),
            next_mask_bias=create_tensor(actions.output_size),
        )
        self._batch_arrays = tuple(tensor.numpy() for tensor in self._batch)


@jit_kernel
def _gather_transitions(
    arrays: TransitionArrays,
    num_vector_steps: int,
    encoder: Encoder,
    n_step: int,
    gamma: float,
    reward_scale: float,
    latest_only: bool,
    rng_state: Array,
    batch_arrays: tuple[Array, ...],
    first_sample_index: Array,
) -> None:
    inputs, actions, rewards, next_inputs, discounts, next_mask_bias = batch_arrays
    capacity, num_envs = arrays.rewards.shape
    stored_rows = min(num_vector_steps, capacity)
    for index in range(len(inputs)):
        age = min(n_step, stored_rows) if latest_only else 1 + sample_integer(rng_state, stored_rows)
        first_step = num_vector_steps - age
        env_index = index if latest_only else sample_integer(rng_state, num_envs)
        row = first_step % capacity
        if index == 0:
            first_sample_index[0], first_sample_index[1] = row, env_index
        encode_observation(encoder, arrays.observations[row, env_index], inputs[index])
        for column in range(actions.shape[1]):
            actions[index, column] = arrays.actions[row, env_index, column]

        n_step_return, discount = 0.0, 1.0
        for step in range(first_step, min(first_step + n_step, num_vector_steps)):
            row = step % capacity
            n_step_return += discount * arrays.rewards[row, env_index]
            discount *= gamma
            if arrays.step_statuses[row, env_index] != RUNNING:
                break
        rewards[index, 0] = n_step_return * reward_scale
        # Truncation still bootstraps: a time limit is not a property of the state.
        discounts[index, 0] = 0.0 if arrays.step_statuses[row, env_index] == TERMINATED else discount
        encode_observation(encoder, arrays.next_observations[row, env_index], next_inputs[index])
        for action in range(next_mask_bias.shape[1]):
            next_mask_bias[index, action] = 0.0 if arrays.masks[row, env_index, action] else MASKED_LOGIT
