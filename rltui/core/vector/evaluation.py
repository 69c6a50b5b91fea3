"""Stepping a batch of environments through a fixed number of evaluation episodes."""

from typing import NamedTuple

import numpy as np

from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.spaces import Array
from rltui.core.vector.batched_env import reset_env, step_env
from rltui.core.vector.buffers import EnvBuffers
from rltui.core.vector.step_status import FAILED, RUNNING, TRUNCATED


class EvalProgress(NamedTuple):
    """Environment i plays episodes i, i + num_envs, ... Counting the first to finish would favor short episodes."""

    episode_indices: Array  # Shape (num_envs,): the episode that each environment is playing.
    returns: Array  # Shape (episode_count,), as are the next two.
    lengths: Array
    is_cut: Array  # Whether the episode was truncated at `max_episode_steps`.

    @classmethod
    def create(cls, episode_count: int, num_envs: int) -> "EvalProgress":
        """Start an evaluation of `episode_count` episodes on `num_envs` environments."""
        return cls(
            np.arange(num_envs),
            np.zeros(episode_count),
            np.zeros(episode_count, np.int64),
            np.zeros(episode_count, bool),
        )

    @property
    def completed_episodes(self) -> int:
        """The number of episodes that have ended."""
        return int((self.episode_indices // len(self.episode_indices)).sum())

    @property
    def done(self) -> bool:
        """Whether every episode has ended."""
        return bool(self.episode_indices.min() >= len(self.returns))


@jit_function
def has_episodes_left(progress: EvalProgress, env_index: int) -> bool:
    """Return whether environment `env_index` still has an episode to play."""
    return progress.episode_indices[env_index] < len(progress.returns)


@jit_function
def step_evaluation_env(buffers: EnvBuffers, progress: EvalProgress, env_index: int) -> int:
    """Step environment `env_index`, and record the return if its episode ends. Returns RUNNING or FAILED."""
    step_status = step_env(buffers, env_index)
    if step_status in (RUNNING, FAILED):
        return step_status
    episode, length = progress.episode_indices[env_index], buffers.episode_lengths[env_index]
    progress.returns[episode], progress.lengths[episode] = buffers.episode_returns[env_index], length
    progress.is_cut[episode] = step_status == TRUNCATED and length >= buffers.max_episode_steps
    progress.episode_indices[env_index] += len(progress.episode_indices)
    return reset_env(buffers, env_index) if has_episodes_left(progress, env_index) else RUNNING


@jit_kernel
def step_evaluation(buffers: EnvBuffers, progress: EvalProgress) -> int:
    """Apply `buffers.actions` in every environment that has episodes left. Returns RUNNING or FAILED."""
    for env_index in range(len(progress.episode_indices)):
        if has_episodes_left(progress, env_index) and step_evaluation_env(buffers, progress, env_index) == FAILED:
            return FAILED
    return RUNNING
