"""The noise with which stochastic policies are sampled. Reusing a sample for several steps explores further."""

import math

import numpy as np

from rltui.core.actions import Actions
from rltui.core.jit.decorators import jit_kernel
from rltui.core.jit.rng import Random, sample_integer, sample_normal, sample_unit_interval
from rltui.core.serialization.state_dict import Stateful
from rltui.core.spaces import Array


class ActionNoise(Stateful):
    """Gumbel noise for logits, since argmax(logits + noise) samples the softmax, and then Gaussian noise for means."""

    state_attributes = ("values",)

    def __init__(self, actions: Actions, num_envs: int) -> None:
        self.values = np.zeros((num_envs, actions.output_size), np.float32)
        self._logit_count = actions.output_size - actions.continuous_size

    def sample_noise(self, repeat_steps_left: Array, max_repeat: int, random: Random) -> Array:
        """Return noise of shape (num_envs, output_size). Each sample lasts 1 to `max_repeat` steps.

        `repeat_steps_left`, of shape (num_envs,), is counted down in place.
        """
        _sample_noise(self.values, repeat_steps_left, max_repeat, self._logit_count, random.rng_state)
        return self.values


@jit_kernel
def _sample_noise(values: Array, repeat_steps_left: Array, max_repeat: int, logit_count: int, rng_state: Array) -> None:
    for env_index in range(len(values)):
        if repeat_steps_left[env_index] > 0:
            repeat_steps_left[env_index] -= 1
            continue
        repeat_steps_left[env_index] = sample_integer(rng_state, max_repeat)
        for index in range(values.shape[1]):
            if index >= logit_count:
                values[env_index, index] = sample_normal(rng_state)
            else:
                values[env_index, index] = -math.log(-math.log(sample_unit_interval(rng_state) + 1e-300))
