"""Parallel environments that are stepped together, with their time limit and episode returns."""

import math
from collections.abc import Iterable

import numpy as np

from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.jit.numba_internals import call_c_function
from rltui.core.serialization.state_dict import Stateful, ValidRange
from rltui.core.spaces import Array, Spaces
from rltui.core.vector.backend import EnvBackend
from rltui.core.vector.buffers import EnvBuffers, TimeStep
from rltui.core.vector.step_status import FAILED, RUNNING, TERMINATED, TRUNCATED


@jit_function
def _is_finite(observation: Array, reward: float) -> bool:
    total = reward  # A sum is finite only if every term is.
    for axis in range(len(observation)):
        total += observation[axis]
    return math.isfinite(total)


@jit_function
def reset_env(buffers: EnvBuffers, env_index: int) -> int:
    """Start a new episode in environment `env_index`. Returns RUNNING or FAILED."""
    buffers.episode_returns[env_index], buffers.episode_lengths[env_index] = 0.0, 0
    observation, mask = buffers.observations[env_index], buffers.masks[env_index]
    arrays = (buffers.constants, buffers.rng_state, buffers.states[env_index], observation, mask)
    step_status = call_c_function(buffers.reset_address, arrays)
    return step_status if _is_finite(observation, 0.0) else FAILED


@jit_function
def step_env(buffers: EnvBuffers, env_index: int) -> int:
    """Apply `buffers.actions[env_index]` and return the step status. The environment is not reset."""
    observation, mask = buffers.observations[env_index], buffers.masks[env_index]
    arrays = (buffers.constants, buffers.rng_state, buffers.states[env_index], observation, mask)
    action, reward_output = buffers.actions[env_index], buffers.rewards[env_index:]
    step_status = call_c_function(buffers.step_address, (*arrays, action, reward_output))
    if not _is_finite(observation, buffers.rewards[env_index]):
        return FAILED
    buffers.episode_returns[env_index] += buffers.rewards[env_index]
    buffers.episode_lengths[env_index] += 1
    if step_status == RUNNING and buffers.episode_lengths[env_index] >= buffers.max_episode_steps:
        return TRUNCATED
    return step_status


@jit_kernel
def _reset_or_step(buffers: EnvBuffers, env_index: int, reset: bool) -> int:
    return reset_env(buffers, env_index) if reset else step_env(buffers, env_index)


class BatchedEnv(Stateful):
    """`num_envs` environments on one `backend`. Call `reset` before the first step."""

    state_attributes = (
        "backend",
        "buffers.rng_state",
        "buffers.states",
        "buffers.observations",
        "buffers.masks",
        "buffers.actions",
        "buffers.rewards",
        "buffers.episode_returns",
        "buffers.episode_lengths",
    )

    def __init__(
        self, backend: EnvBackend, spaces: Spaces, num_envs: int, rng_state: Array, max_episode_steps: int
    ) -> None:
        self.backend = backend
        self.num_envs = num_envs
        self.buffers = EnvBuffers(
            reset_address=backend.reset_address,
            step_address=backend.step_address,
            max_episode_steps=max_episode_steps,
            constants=backend.constants,
            rng_state=rng_state,
            stop_requested=np.zeros(1, np.uint8),
            states=np.zeros((num_envs, max(backend.state_size, 1))),
            observations=np.zeros((num_envs, len(spaces.axes))),
            masks=np.ones((num_envs, spaces.actions.output_size), np.uint8),
            actions=np.zeros((num_envs, spaces.actions.width)),
            rewards=np.zeros(num_envs),
            episode_returns=np.zeros(num_envs),
            episode_lengths=np.zeros(num_envs, np.int64),
            last_step_statuses=np.zeros(num_envs, np.uint8),
            final_observations=np.zeros((num_envs, len(spaces.axes))),
        )
        backend.attach_buffers(self.buffers)

    def reset(self) -> None:
        """Start a new episode in every environment."""
        for env_index in range(self.num_envs):
            self.check_status(_reset_or_step(self.buffers, env_index, True))

    def step_first_env(self, action: Array) -> int:
        """Apply `action`, of shape (action_width,), to environment 0 without autoreset. Returns the step status."""
        self.buffers.actions[0] = action
        return self.check_status(_reset_or_step(self.buffers, 0, False))

    def check_status(self, step_status: int) -> int:
        """Return `step_status`, or raise the backend's error if it is FAILED. Kernels cannot raise."""
        if step_status == FAILED:
            raise self.backend.take_error()
        return step_status

    def get_time_step(self, step_status: int = RUNNING) -> TimeStep:
        """Copy the current state of environment 0, whose last step returned `step_status`."""
        buffers, step = self.buffers, int(self.buffers.episode_lengths[0])
        return TimeStep(
            observation=buffers.observations[0].copy(),
            action=buffers.actions[0].copy() if step else None,
            reward=float(buffers.rewards[0]) if step else 0.0,
            episode_return=float(buffers.episode_returns[0]),
            step=step,
            terminated=step_status == TERMINATED,
            truncated=step_status == TRUNCATED,
            mask=buffers.masks[0].copy(),
            rendered_frame=self.backend.render_frame(),
        )

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield ValidRange("the maximum of each mask", self.buffers.masks.max(axis=1), 1, 1)
        yield ValidRange("episode_lengths", self.buffers.episode_lengths, 0, math.inf)
        yield ValidRange("states", self.buffers.states, *self.backend.state_range)

    def close(self) -> None:
        """Close the backend's environments."""
        self.backend.close()
