"""Running normalization of a network's inputs and rewards. Buffers and metrics keep the raw values."""

import math
from typing import NamedTuple

import numpy as np

from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.serialization.state_dict import Stateful
from rltui.core.spaces import Array
from rltui.core.vector.monitored_env import Transitions
from rltui.core.vector.step_status import RUNNING
from rltui.policies.features.encoder import Encoder

# Nothing is clipped. Instead, the scale is limited so that no value seen so far exceeds this magnitude.
MAX_NORMALIZED_MAGNITUDE = 10
MIN_RELATIVE_STD = 1e-7  # Smaller variation is float32 rounding.
COUNT, MEAN, SQUARED_DEVIATIONS, MINIMUM, MAXIMUM = range(5)


class RunningMoments(NamedTuple):
    """The last dimension of `observations` and `returns` is indexed by COUNT to MAXIMUM."""

    observations: Array  # Shape (observation_size, 5).
    returns: Array  # Shape (5,).
    discounted_returns: Array  # Shape (num_envs,): of the episodes in progress.


class Normalizer(Stateful):
    """Tracks the observations and discounted returns of training, as Stable-Baselines3's VecNormalize does."""

    state_attributes = tuple(f"moments.{name}" for name in RunningMoments._fields)

    def __init__(self, observation_size: int, num_envs: int) -> None:
        self.moments = RunningMoments(np.zeros((observation_size, 5)), np.zeros(5), np.zeros(num_envs))

    def add_transitions(self, transitions: Transitions, gamma: float) -> None:
        """Update the statistics with one vector step."""
        _add_transitions(self.moments, transitions, gamma)

    def update_encoder(self, encoder: Encoder) -> None:
        """Make `encoder` standardize each continuous axis. One that has never varied is encoded as 0."""
        _update_encoder(self.moments.observations, encoder)

    def compute_reward_scale(self) -> float:
        """Return the factor that gives discounted returns a standard deviation of 1, or 1 before any reward."""
        divisor = _compute_divisor(self.moments.returns, 0.0)
        return 1 / float(divisor) if divisor else 1.0


@jit_function
def _add_value(moments: Array, value: float) -> None:
    """Welford's algorithm, which is accurate when the mean is far larger than the variation."""
    is_first = moments[COUNT] == 0
    moments[COUNT] += 1
    deviation = value - moments[MEAN]
    moments[MEAN] += deviation / moments[COUNT]
    moments[SQUARED_DEVIATIONS] += deviation * (value - moments[MEAN])
    moments[MINIMUM] = value if is_first else min(moments[MINIMUM], value)
    moments[MAXIMUM] = value if is_first else max(moments[MAXIMUM], value)


@jit_function
def _compute_divisor(moments: Array, center: float) -> float:
    std = math.sqrt(moments[SQUARED_DEVIATIONS] / max(moments[COUNT], 1.0))
    return max(std, max(moments[MAXIMUM] - center, center - moments[MINIMUM]) / MAX_NORMALIZED_MAGNITUDE)


@jit_kernel
def _add_transitions(moments: RunningMoments, transitions: Transitions, gamma: float) -> None:
    for env_index in range(len(transitions.rewards)):
        for axis in range(len(moments.observations)):
            _add_value(moments.observations[axis], transitions.observations[env_index, axis])
        discounted_return = gamma * moments.discounted_returns[env_index] + transitions.rewards[env_index]
        _add_value(moments.returns, discounted_return)
        is_running = transitions.step_statuses[env_index] == RUNNING
        moments.discounted_returns[env_index] = discounted_return if is_running else 0.0


@jit_kernel
def _update_encoder(moments: Array, encoder: Encoder) -> None:
    for axis in range(len(moments)):
        if encoder.levels[axis] == 0:
            mean = moments[axis, MEAN]
            divisor = _compute_divisor(moments[axis], mean)
            encoder.offsets[axis] = mean
            encoder.scales[axis] = 1 / divisor if divisor > MIN_RELATIVE_STD * abs(mean) else 0.0
