"""Centering of values in a continuing task, after Naik et al. (2024).

Every value there includes the same large term, the mean reward / (1 - γ). Learning it entry by entry is slow, and
the entries that lag behind look better or worse than they are. Adding it to the whole table changes no ranking.
"""

import math

import numpy as np

from rltui.core.jit.decorators import jit_function
from rltui.core.spaces import Array

CENTERING_INTERVAL = 2048
FIRST_CENTERING_STEP = 8 * CENTERING_INTERVAL  # Until then, an episodic task has time to reach a terminal state.
TD_ERROR_SUM, TERMINATION_COUNT, MIN_REWARD, MAX_REWARD = range(4)


def create_totals(enabled: bool) -> Array:
    """Create the array that `record_transition` updates. It is empty unless `enabled`."""
    return np.array([0, 0, math.inf, -math.inf] if enabled else [], np.float64)


@jit_function
def record_transition(totals: Array, td_error: float, reward: float, terminated: bool) -> None:
    """Add one step to `totals`."""
    if len(totals):
        totals[TD_ERROR_SUM] += td_error
        totals[TERMINATION_COUNT] += terminated
        totals[MIN_REWARD], totals[MAX_REWARD] = min(totals[MIN_REWARD], reward), max(totals[MAX_REWARD], reward)


def take_value_shift(totals: Array, steps: int, gamma: float) -> float:
    """Return the constant that would make the last interval's mean TD error 0, or 0 if centering does not apply.

    With one reward for every step, only the falling values of visited states drive exploration, so they are left.
    """
    mean_td_error, totals[TD_ERROR_SUM] = totals[TD_ERROR_SUM] / CENTERING_INTERVAL, 0
    is_continuing = steps >= FIRST_CENTERING_STEP and not totals[TERMINATION_COUNT] and gamma < 1
    return mean_td_error / (1 - gamma) if is_continuing and totals[MIN_REWARD] < totals[MAX_REWARD] else 0.0
