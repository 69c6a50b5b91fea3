"""Encoding of observations as network inputs: continuous axes are scaled, discrete axes are one-hot."""

from typing import NamedTuple

import numpy as np

from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.spaces import Array, Spaces


class Encoder(NamedTuple):
    """Computes `(observation - offsets) * scales`, then one-hot encodes. Fields have shape (observation_size,)."""

    offsets: Array
    scales: Array
    levels: Array  # The number of values of a discrete axis; 0 for a continuous axis.

    @classmethod
    def from_spaces(cls, spaces: Spaces, scaled: bool) -> "Encoder":
        """Create an encoder for `spaces`. If `scaled` is True, each continuous axis's range maps to [-1, 1]."""
        low, high, levels = np.array([(axis.low, axis.high, axis.levels) for axis in spaces.axes], float).T
        is_discrete, widths = levels > 0, np.where(high > low, high - low, 1)
        offsets = np.where(is_discrete, low, scaled * (low + high) / 2)
        scales = np.where(is_discrete | (not scaled), 1, 2 / widths)
        return cls(offsets, scales, levels.astype(np.int64))

    @property
    def output_size(self) -> int:
        """The length of an encoded observation."""
        return int(np.maximum(self.levels, 1).sum())

    def encode_batch(self, observations: Array, out: Array) -> Array:
        """Encode `observations` (batch_size, observation_size) into `out` (batch_size, output_size), and return it."""
        _encode_batch(self, observations, out)
        return out


@jit_function
def encode_observation(encoder: Encoder, observation: Array, out: Array) -> None:
    """Encode `observation` (observation_size,) into `out` (encoder.output_size,)."""
    column = 0
    for axis in range(len(observation)):
        value = (observation[axis] - encoder.offsets[axis]) * encoder.scales[axis]
        if encoder.levels[axis] == 0:
            out[column] = value
        for level in range(encoder.levels[axis]):
            out[column + level] = level == value
        column += max(encoder.levels[axis], 1)


@jit_kernel
def _encode_batch(encoder: Encoder, observations: Array, out: Array) -> None:
    for row in range(len(observations)):
        encode_observation(encoder, observations[row], out[row])
