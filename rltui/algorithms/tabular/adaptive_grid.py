"""Bins that follow the observations that training really visits."""

import numpy as np

from rltui.core.spaces import Array, Spaces
from rltui.policies.features.discretizer import Grid

FIRST_CHECK_STEP = 512
MAX_CHECK_INTERVAL = 32_768
OUTLIER_FRACTION = 0.02  # At each end of a range. These observations may fall into the outer bins.
MAX_EXCESS_BINS = 1.0  # Moving the bins blurs the learned values, so a range is exceeded by this much first.
# A range shrinks if less of it is visited. With many axes, each has few bins, and finer ones slow learning greatly.
MIN_COVERAGE, MIN_COARSE_COVERAGE = 1 / 6, 1 / 50
MAX_COARSE_BINS = 15
FIRST_REFINEMENT_STEP = 8_192  # Before this, the agent has explored too little for MIN_COVERAGE to apply.


def get_next_check_step(steps: int) -> int:
    """Return the next step after `steps` at which to compare the grid with the visited observations."""
    interval = min(max(1 << max(steps.bit_length() - 1, 0), FIRST_CHECK_STEP), MAX_CHECK_INTERVAL)
    return (steps // interval + 1) * interval


def fit_grid(grid: Grid, spaces: Spaces, observations: Array, steps: int) -> Grid | None:
    """Return `grid` refitted to `observations` (n, observation_size), a sample of `steps` steps, or None if it fits."""
    lows, highs = np.quantile(observations.astype(np.float64), [OUTLIER_FRACTION, 1 - OUTLIER_FRACTION], axis=0)
    grid_widths = grid.bins / grid.densities
    is_coarse = (grid.bins <= MAX_COARSE_BINS) | (steps < FIRST_REFINEMENT_STEP)
    is_too_wide = highs - lows < np.where(is_coarse, MIN_COARSE_COVERAGE, MIN_COVERAGE) * grid_widths
    excesses = np.maximum(grid.lows - lows, highs - grid.lows - grid_widths)
    is_continuous = np.array([not axis.discrete for axis in spaces.axes])
    is_moved = is_continuous & (highs > lows) & (is_too_wide | (excesses * grid.densities > MAX_EXCESS_BINS))
    if not is_moved.any():
        return None

    margins = (highs - lows) / 10
    lows, highs = lows - margins, highs + margins
    # A range around 0 stays symmetric, so that an edge lies where the best action often changes.
    magnitudes = np.maximum(-lows, highs)
    is_centered = np.minimum(-lows, highs) > magnitudes / 3
    lows, highs = np.where(is_centered, -magnitudes, lows), np.where(is_centered, magnitudes, highs)
    densities = np.where(is_moved, grid.bins / np.where(is_moved, highs - lows, 1), grid.densities)
    return Grid(np.where(is_moved, lows, grid.lows), densities, grid.bins)
