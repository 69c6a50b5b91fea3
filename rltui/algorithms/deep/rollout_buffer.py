"""The rollout buffer of the on-policy learners, and generalized advantage estimation."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from rltui.algorithms.deep.transition_buffer import TransitionBuffer
from rltui.core.jit.decorators import jit_kernel
from rltui.core.spaces import Array
from rltui.core.vector.step_status import RUNNING, TERMINATED


class RolloutBufferSamples(NamedTuple):
    """A flattened rollout. Each tensor has two dimensions, and the first is num_vector_steps * num_envs."""

    inputs: Tensor  # Encoded observations.
    mask_bias: Tensor | None  # Added to the logits: MASKED_LOGIT for a masked action, else 0.
    actions: Tensor
    advantages: Tensor
    returns: Tensor  # The value targets, in scaled reward units.

    def select_rows(self, rows: Tensor) -> "RolloutBufferSamples":
        """Return the steps that `rows`, indices or a boolean mask, selects."""
        return RolloutBufferSamples(*(None if field is None else field[rows] for field in self))  # type: ignore[arg-type]


class RolloutBuffer(TransitionBuffer):
    """The vector steps since the last update."""

    @property
    def new_row_count(self) -> int:
        """The number of vector steps added since the last update."""
        return self.num_vector_steps

    def get_first_row(self) -> int:
        """Return the row of environment 0's first step that the next update learns from."""
        return 0

    def clear_rollout(self) -> None:
        """Remove the steps that an update has just used."""
        self.num_vector_steps = 0

    def compute_advantages(
        self, values: Array, next_values: Array, gamma: float, gae_lambda: float, reward_scale: float
    ) -> Array:
        """Return the GAE advantages. They, `values` and `next_values` have one entry per step of the flat rollout."""
        rewards = self.arrays.rewards[: self.num_vector_steps] * reward_scale
        step_statuses = self.arrays.step_statuses[: self.num_vector_steps]
        values, next_values = values.reshape(rewards.shape), next_values.reshape(rewards.shape)
        advantages = np.empty_like(rewards)
        compute_gae(rewards, step_statuses, values, next_values, gamma, gae_lambda, advantages)
        return advantages.ravel()


@jit_kernel
def compute_gae(
    rewards: Array,
    step_statuses: Array,
    values: Array,
    next_values: Array,
    gamma: float,
    gae_lambda: float,
    advantages: Array,
) -> None:
    """Fill `advantages` with A = δ + γ λ A', where δ = r + γ V(s') - V(s) (Schulman et al., 2016).

    Every array has shape (num_vector_steps, num_envs). With λ = 1, A is the return minus the baseline V(s).
    """
    for env_index in range(rewards.shape[1]):
        advantage = 0.0
        for step in range(len(rewards) - 1, -1, -1):
            step_status = step_statuses[step, env_index]
            next_value = 0.0 if step_status == TERMINATED else next_values[step, env_index]
            td_error = rewards[step, env_index] + gamma * next_value - values[step, env_index]
            advantage = td_error + (gamma * gae_lambda * advantage if step_status == RUNNING else 0.0)
            advantages[step, env_index] = advantage
