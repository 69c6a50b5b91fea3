"""The sensitivity of a continuous policy's actions to each observation axis, by finite differences."""

from typing import NamedTuple

import numpy as np

from rltui.core.metrics.history import VisitCounts
from rltui.core.spaces import Array
from rltui.policies.base import Policy

MAX_BATCH_SIZE = 512  # Observations passed to the policy, which bounds the cost.
MAX_STATISTICS_SAMPLES = 2048
STEP_SIZE = 0.5  # In standard deviations. A small step would measure nothing where an action is clipped.


class Sensitivity(NamedTuple):
    """The change in each action per standard deviation of each axis. Both have shape (action_count, axis_count)."""

    magnitudes: Array  # The mean absolute change, in the action's units. NaN for an axis that never varied.
    means: Array  # The mean signed change.


def compute_sensitivity(policy: Policy, visits: VisitCounts) -> Sensitivity:
    """Estimate the sensitivity of `policy` at a sample of `visits`, which is weighted by their counts."""
    shape = action_count, axis_count = policy.spaces.actions.count, len(policy.spaces.axes)
    if not len(visits.counts):
        return Sensitivity(np.full(shape, np.nan), np.full(shape, np.nan))
    deviations = _sample_observations(visits, MAX_STATISTICS_SAMPLES).std(axis=0)
    sample = _sample_observations(visits, max(MAX_BATCH_SIZE // (axis_count + 1), 2))
    steps = STEP_SIZE * np.where(np.arange(len(sample)) % 2, -1, 1)[:, None, None]  # Alternate, to avoid a bias.
    offsets = np.vstack([np.zeros(axis_count), np.diag(deviations)])
    observations = (sample[:, None] + steps * offsets).reshape(-1, axis_count)
    actions = policy.compute_outputs(observations).action_outputs.reshape(len(sample), -1, action_count)
    slopes = (actions[:, 1:] - actions[:, :1]) / steps
    slopes[:, deviations < 1e-9] = np.nan
    return Sensitivity(np.abs(slopes).mean(axis=0).T, slopes.mean(axis=0).T)


def _sample_observations(visits: VisitCounts, count: int) -> Array:
    """Return `count` observations at evenly spaced quantiles of the cumulative visit counts."""
    cumulative_counts = np.cumsum(visits.counts)
    indices = np.searchsorted(cumulative_counts, (np.arange(count) + 0.5) / count * cumulative_counts[-1])
    return visits.observations[indices]
