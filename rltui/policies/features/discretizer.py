"""Discretization of observations into state indices, which are the rows of a table."""

import math
from typing import Any, NamedTuple

import numpy as np

from rltui.core import limits
from rltui.core.errors import InputError
from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.spaces import Array, Spaces

AUTO_STATE_COUNT = 2_000  # The approximate table size when the bin count is automatic.


class Grid(NamedTuple):
    """Uniform bins along each axis; a discrete axis has one per value. Each field has shape (observation_size,)."""

    lows: Array
    densities: Array  # Bins per unit: the reciprocal of the bin width.
    bins: Array

    @classmethod
    def of(cls, spaces: Spaces, bins: int | list[int] = 0, ranges: Any = (), bytes_per_entry: int = 17) -> "Grid":
        """Create a grid over the observations of `spaces`.

        Args:
            bins: The bin count of every continuous axis, or a list with one per axis. 0 selects it automatically.
            ranges: A (low, high) pair per axis. If empty, each axis's own range.
            bytes_per_entry: The memory that the caller will allocate per state-action pair.

        Raises:
            InputError: `bins` or `ranges` has the wrong length, or the table would exceed the memory limit.
        """
        axes = spaces.axes
        continuous_count = sum(not axis.discrete for axis in axes)
        if not bins and continuous_count:
            # An even count puts an edge at the center of the range, where the best action often changes.
            even_count = 2 * round(AUTO_STATE_COUNT ** (1 / continuous_count) / 2)
            bins = min(max(even_count, 3), 24)
        requested_counts = bins if isinstance(bins, list) else [bins] * len(axes)
        ranges = ranges or [(axis.low, axis.high) for axis in axes]
        for name, entries in (("bins", requested_counts), ("ranges", ranges)):
            if len(entries) != len(axes):
                raise InputError(
                    f"{name} needs {len(axes)} entries, one per observation dimension, not {len(entries)}."
                )
        bin_counts = [axis.levels or max(count, 1) for axis, count in zip(axes, requested_counts, strict=True)]
        bounds = [
            (axis.low - 0.5, axis.high + 0.5) if axis.discrete else axis_range
            for axis, axis_range in zip(axes, ranges, strict=True)
        ]
        lows, highs = np.array(bounds, dtype=np.float64).T.copy()
        grid = cls(lows, bin_counts / (highs - lows), np.array(bin_counts, np.int64))
        grid.require_memory(spaces, bytes_per_entry)
        return grid

    def require_memory(self, spaces: Spaces, bytes_per_entry: int) -> None:
        """Raise `InputError` if a table with `bytes_per_entry` per state-action pair exceeds the memory limit."""
        advice = "use fewer bins, or a network such as dqn" if spaces.continuous else "use a network such as dqn"
        size_bytes = self.size * spaces.actions.count * bytes_per_entry
        limits.require_memory(size_bytes, f"A table of {limits.format_large_count(self.size)} states", advice)

    def matches_spaces(self, spaces: Spaces) -> bool:
        """Return whether the grid has a positive bin count for each axis of `spaces`."""
        has_valid_shapes = all(array.shape == (len(spaces.axes),) for array in self)
        return has_valid_shapes and self.bins.dtype == np.int64 and bool(self.bins.min() > 0)

    @property
    def size(self) -> int:
        """The number of states."""
        return math.prod(self.bins.tolist())

    def states(self, observations: Array) -> Array:
        """Map `observations` (batch_size, observation_size) to state indices, with shape (batch_size,)."""
        states = np.empty(len(observations), np.int64)
        _discretize_batch(self, observations, states)
        return states

    def get_centers(self, states: Array) -> Array:
        """Return the observation at the center of each of `states`, with shape (len(states), observation_size)."""
        strides = self.size // np.cumprod(self.bins)
        return self.lows + (states[:, None] // strides % self.bins + 0.5) / self.densities

    def get_bin_edges(self, axis: int) -> Array:
        """Return the `bins[axis] + 1` edges of observation dimension `axis`."""
        return self.lows[axis] + np.arange(self.bins[axis] + 1) / self.densities[axis]


@jit_function
def discretize_observation(grid: Grid, observation: Array) -> int:
    """Return the row-major state index of `observation`, which has shape (observation_size,)."""
    state = 0
    for axis in range(len(observation)):
        # Clamped at both ends, so a value outside the range maps to the nearest bin.
        bin_position = (observation[axis] - grid.lows[axis]) * grid.densities[axis]
        state = state * grid.bins[axis] + int(min(max(0.0, bin_position), grid.bins[axis] - 1.0))
    return state


@jit_kernel
def _discretize_batch(grid: Grid, observations: Array, states: Array) -> None:
    for row in range(len(observations)):
        states[row] = discretize_observation(grid, observations[row])
