"""Tile coding: Q is the sum of one weight from each of several coarse, offset grids (tilings)."""

from typing import NamedTuple

import numpy as np

from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.spaces import Array, Spaces
from rltui.policies.base import ValuePolicy
from rltui.policies.features.discretizer import Grid, discretize_observation


class Tilings(NamedTuple):
    """A stack of `Grid`s that differ only in `lows`, and their weights."""

    lows: Array  # Shape (tiling_count, observation_size).
    densities: Array
    bins: Array
    weights: Array  # Shape (tiling_count, tile_count, action_count).

    @classmethod
    def from_grid(cls, spaces: Spaces, grid: Grid, tiling_count: int, initial_q: float) -> "Tilings":
        """Create `tiling_count` offset versions of `grid`, with weights that sum to `initial_q` in every state."""
        has_offset = np.array([not axis.discrete for axis in spaces.axes]) & (grid.bins > 1)
        # Displacements of 1, 3, 5, ... units along the axes avoid diagonal artifacts (Miller and Glanz, 1996).
        displacements = 2 * np.arange(len(has_offset)) + 1
        offset_units = np.outer(np.arange(tiling_count), displacements) % tiling_count
        offsets = offset_units / tiling_count * has_offset  # In bin widths.
        bins = grid.bins + has_offset  # An offset axis needs one more bin to cover the top of its range.
        Grid(grid.lows, grid.densities, bins).require_memory(spaces, 8 * tiling_count)
        weights = np.full((tiling_count, int(bins.prod()), spaces.actions.count), initial_q / tiling_count)
        return cls(grid.lows - offsets / grid.densities, grid.densities, bins, weights)


@jit_function
def find_tiles(tilings: Tilings, observation: Array, tiles: Array, q_values: Array) -> None:
    """Write the active tiles of `observation` to `tiles` (tiling_count,), and its Q to `q_values` (action_count,)."""
    for action in range(len(q_values)):
        q_values[action] = 0.0
    for tiling in range(len(tiles)):
        tiles[tiling] = discretize_observation(Grid(tilings.lows[tiling], tilings.densities, tilings.bins), observation)
        for action in range(len(q_values)):
            q_values[action] += tilings.weights[tiling, tiles[tiling], action]


@jit_kernel
def _compute_action_values(tilings: Tilings, observations: Array, tiles: Array, q_values: Array) -> None:
    for row in range(len(observations)):
        find_tiles(tilings, observations[row], tiles, q_values[row])


class TilePolicy(ValuePolicy):
    """A linear Q-function of tile features. Its arrays are the fields of `Tilings`."""

    kind = "tiles"

    def compute_action_values(self, observations: Array) -> Array:
        tilings, q_values = Tilings(**self.arrays), np.empty((len(observations), self.spaces.actions.count))
        _compute_action_values(tilings, observations, np.empty(len(tilings.lows), np.int64), q_values)
        return q_values

    def has_valid_shapes(self) -> bool:
        lows, densities, bins, weights = Tilings(**self.arrays)
        grid = Grid(lows[0], densities, bins)
        return grid.matches_spaces(self.spaces) and weights.shape == (len(lows), grid.size, self.spaces.actions.count)
