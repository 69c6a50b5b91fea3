"""A random number generator whose state is one uint64 in an array, which kernels can use and files can store."""

import math
import zlib

import numpy as np

from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.serialization.state_dict import Stateful
from rltui.core.spaces import Array


def create_rng_state(seed: int, stream_name: str, index: int = 0) -> Array:
    """Create an independent generator state, of shape (1,), for each `stream_name` and `index`.

    `stream_name` is hashed into the state, so changing one changes every seeded result.
    """
    return np.random.SeedSequence([zlib.crc32(stream_name.encode()), index, seed]).generate_state(1, np.uint64)


@jit_function
def sample_unit_interval(rng_state: Array) -> float:
    """Sample uniformly from [0, 1) with SplitMix64 (Steele, Lea and Flood, 2014), advancing `rng_state`."""
    bits = rng_state[0] + np.uint64(0x9E3779B97F4A7C15)
    rng_state[0] = bits
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@jit_function
def sample_uniform(rng_state: Array, low: float, high: float) -> float:
    """Sample uniformly from [low, high)."""
    return low + (high - low) * sample_unit_interval(rng_state)


@jit_function
def sample_integer(rng_state: Array, count: int) -> int:
    """Sample uniformly from 0 to `count` - 1."""
    return int(sample_unit_interval(rng_state) * count)


@jit_function
def sample_normal(rng_state: Array) -> float:
    """Sample from the standard normal distribution, by the Box-Muller transform."""
    radius = math.sqrt(-2 * math.log(1 - sample_unit_interval(rng_state)))
    return radius * math.cos(2 * math.pi * sample_unit_interval(rng_state))


@jit_kernel
def _fill_samples(rng_state: Array, samples: Array, gaussian: bool) -> None:
    for index in range(len(samples)):
        samples[index] = sample_normal(rng_state) if gaussian else sample_unit_interval(rng_state)


class Random(Stateful):
    """The Python interface of the generator at `rng_state`."""

    state_attributes = ("rng_state",)

    def __init__(self, rng_state: Array) -> None:
        self.rng_state = rng_state

    def uniform(self, *shape: int) -> Array:
        """Sample an array of `shape` uniformly from [0, 1)."""
        return self._draw_samples(shape, gaussian=False)

    def normal(self, *shape: int) -> Array:
        """Sample an array of `shape` from the standard normal distribution."""
        return self._draw_samples(shape, gaussian=True)

    def below(self, count: int) -> int:
        """Sample an integer uniformly from 0 to `count` - 1."""
        return int(self.uniform() * count)

    def _draw_samples(self, shape: tuple[int, ...], gaussian: bool) -> Array:
        samples = np.empty(shape)
        _fill_samples(self.rng_state, samples.reshape(-1), gaussian)
        return samples
