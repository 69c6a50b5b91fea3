"""The environment that a learner steps: parallel environments with autoreset, whose episodes are recorded."""

from typing import Any, NamedTuple

import numpy as np

from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.metrics.episode_statistics import (
    EPISODES,
    STEPS,
    EpisodeStatistics,
    record_episode,
    record_loss,
    record_step,
)
from rltui.core.metrics.logger import MetricLogger
from rltui.core.serialization.state_dict import Stateful
from rltui.core.spaces import Array
from rltui.core.vector.batched_env import BatchedEnv, reset_env, step_env
from rltui.core.vector.buffers import EnvBuffers
from rltui.core.vector.step_status import FAILED, RUNNING, TERMINATED


class Transitions(NamedTuple):
    """The result of one vector step. The first dimension is num_envs. The next step overwrites the arrays."""

    observations: Array
    masks: Array
    rewards: Array
    next_observations: Array  # At the end of an episode, its final observation, not the next episode's first.
    next_masks: Array
    step_statuses: Array

    @property
    def terminated(self) -> Array:
        """Shape (num_envs,): whether the step reached a terminal state. False at a time limit."""
        return self.step_statuses == TERMINATED


@jit_function
def step_and_record(buffers: EnvBuffers, statistics: EpisodeStatistics, env_index: int) -> int:
    """Step environment `env_index` and count the step. Returns the step status."""
    step_status = step_env(buffers, env_index)
    if step_status != FAILED:
        record_step(statistics, buffers.observations[env_index])
    return step_status


@jit_function
def finish_episode(buffers: EnvBuffers, statistics: EpisodeStatistics, env_index: int, step_status: int) -> int:
    """Record the episode that ended with `step_status`, and reset its environment. Returns RUNNING or FAILED."""
    buffers.last_step_statuses[env_index] = step_status
    copy_row(buffers.observations[env_index], buffers.final_observations[env_index])
    record_episode(statistics, buffers.episode_returns[env_index], buffers.episode_lengths[env_index])
    return reset_env(buffers, env_index)


@jit_function
def copy_row(source: Array, target: Array) -> None:
    """Copy the 1-D array `source` to `target`. numba's slice assignment may allocate, which kernels cannot."""
    for index in range(len(source)):
        target[index] = source[index]


@jit_kernel
def _step_all_envs(buffers: EnvBuffers, statistics: EpisodeStatistics, transitions: Transitions) -> int:
    for env_index in range(len(buffers.states)):
        copy_row(buffers.observations[env_index], transitions.observations[env_index])
        copy_row(buffers.masks[env_index], transitions.masks[env_index])
        step_status = step_and_record(buffers, statistics, env_index)
        copy_row(buffers.observations[env_index], transitions.next_observations[env_index])
        copy_row(buffers.masks[env_index], transitions.next_masks[env_index])
        transitions.rewards[env_index] = buffers.rewards[env_index]
        transitions.step_statuses[env_index] = step_status
        if step_status == FAILED:
            return FAILED
        if step_status != RUNNING and finish_episode(buffers, statistics, env_index, step_status) == FAILED:
            return FAILED
    return RUNNING


class MonitoredEnv(Stateful):
    """Steps `batched_env` with same-step autoreset, and records steps and episodes in `metrics`.

    Attributes:
        observations: The current observations, of shape (num_envs, observation_size).
        masks: The current action masks, of shape (num_envs, actions.output_size).
    """

    state_attributes = ("batched_env", "metrics")

    def __init__(self, batched_env: BatchedEnv, metrics: MetricLogger) -> None:
        self.batched_env = batched_env
        self.metrics = metrics
        self.observations = batched_env.buffers.observations
        self.masks = batched_env.buffers.masks
        self._transitions = Transitions(
            observations=self.observations.copy(),
            masks=self.masks.copy(),
            rewards=np.zeros(batched_env.num_envs),
            next_observations=self.observations.copy(),
            next_masks=self.masks.copy(),
            step_statuses=np.zeros(batched_env.num_envs, np.uint8),
        )

    @property
    def steps(self) -> int:
        """The total number of steps, summed over the parallel environments."""
        return int(self.metrics.statistics.counters[STEPS])

    @property
    def episodes(self) -> int:
        """The total number of completed episodes."""
        return int(self.metrics.statistics.counters[EPISODES])

    def start_step(self, actions: Any) -> None:
        """Let worker processes, if there are any, begin the next `step`, which must have the same `actions`."""
        self.batched_env.buffers.actions.flat[:] = actions
        self.batched_env.backend.start_step()

    def step(self, actions: Any) -> Transitions:
        """Apply `actions`, of shape (num_envs,) or (num_envs, action_width), and reset the episodes that end."""
        buffers = self.batched_env.buffers
        self.start_step(actions)
        self.batched_env.check_status(_step_all_envs(buffers, self.metrics.statistics, self._transitions))
        return self._transitions

    def count_sweep(self) -> None:
        """Count a planner's sweep as one step, without stepping an environment."""
        self.metrics.statistics.counters[STEPS] += 1

    def report_loss(self, loss: float) -> None:
        """Record one update's `loss`, a squared error in reward units."""
        record_loss(self.metrics.statistics, loss)
