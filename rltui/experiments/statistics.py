"""Statistics for a few seeds: the interquartile mean (IQM), with a bootstrap interval (Agarwal et al., 2021)."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rltui.core.spaces import Array
from rltui.utils.formatting import format_number

CONFIDENCE_LEVEL = 0.95
RESAMPLE_COUNT = 2_000
MIN_SEED_COUNT = 5  # With fewer seeds, a bootstrap interval is far too narrow.
FAILED_SCORE = -math.inf  # A run that diverged or crashed ranks below every run that finished.
_MAX_CHUNK_ELEMENTS = 2**18  # Bounds the memory that resampling uses.


def format_seed_score(score: float) -> str:
    """Format `score`, which may be `FAILED_SCORE`."""
    return "failed" if score == FAILED_SCORE else format_number(score)


class Estimate(NamedTuple):
    """An IQM and its confidence interval. `low` and `high` are NaN with fewer than `MIN_SEED_COUNT` seeds.

    Each is `FAILED_SCORE` if the failed runs exceed the lowest quarter, which the IQM trims.
    """

    value: float
    low: float = math.nan
    high: float = math.nan

    def __str__(self) -> str:
        if math.isnan(self.low) or self.value == FAILED_SCORE:
            return format_seed_score(self.value)
        return f"{format_seed_score(self.value)} ({format_seed_score(self.low)} to {format_seed_score(self.high)})"


def compute_interquartile_mean(values: Array) -> Array:
    """Return the mean of the middle half of `values`, from shape (..., count) to (...). It is robust to outliers."""
    count = values.shape[-1]
    trim_count = count // 4
    return np.sort(values)[..., trim_count : count - trim_count].mean(axis=-1)


def estimate_score(scores: Sequence[float]) -> Estimate:
    """Return the IQM of `scores` (one for each seed), with a confidence interval if there are enough of them."""
    iqm = float(compute_interquartile_mean(np.array(scores)))
    if len(scores) < MIN_SEED_COUNT:
        return Estimate(iqm)
    return Estimate(iqm, *_compute_confidence_interval(_bootstrap_iqm(scores, rng_seed=0), len(scores)))


def describe_difference(names: tuple[str, str], first_scores: Sequence[float], second_scores: Sequence[float]) -> str:
    """Describe whether `first_scores` and `second_scores`, called `names`, differ significantly, and their failures."""
    verdict = _format_verdict(names, first_scores, second_scores)
    failures = [
        f"{list(scores).count(FAILED_SCORE)} of {len(scores)} for {name}"
        for name, scores in zip(names, (first_scores, second_scores), strict=True)
        if FAILED_SCORE in scores
    ]
    return f"{verdict} Failed seeds count as the lowest scores: {', '.join(failures)}." if failures else verdict


def is_significant_difference(first_scores: Sequence[float], second_scores: Sequence[float]) -> bool:
    """Return whether the confidence interval of IQM(`first_scores`) - IQM(`second_scores`) excludes zero."""
    if min(len(first_scores), len(second_scores)) < MIN_SEED_COUNT:
        return False
    low, high = _compute_difference_interval(first_scores, second_scores)
    return not low <= 0 <= high


def _format_verdict(names: tuple[str, str], first_scores: Sequence[float], second_scores: Sequence[float]) -> str:
    first_name, second_name = names
    if min(len(first_scores), len(second_scores)) < MIN_SEED_COUNT:
        return f"{first_name} and {second_name} cannot be told apart with fewer than {MIN_SEED_COUNT} seeds each."
    low, high = _compute_difference_interval(first_scores, second_scores)
    if low <= 0 <= high:
        return f"{first_name} and {second_name} cannot be told apart: the difference may be luck."
    if high < 0:
        first_name, second_name, low, high = second_name, first_name, -high, -low
    verdict = f"{first_name} is better than {second_name}"
    if math.isinf(low):
        return f"{verdict}."
    if math.isinf(high):
        return f"{verdict}, by at least {format_number(low)}."
    return f"{verdict}, by {format_number(low)} to {format_number(high)}."


def _compute_difference_interval(first_scores: Sequence[float], second_scores: Sequence[float]) -> tuple[float, float]:
    first, second = _bootstrap_iqm(first_scores, rng_seed=0), _bootstrap_iqm(second_scores, rng_seed=1)
    differences = np.subtract(first, second, out=np.zeros_like(first), where=first != second)  # Two failures tie.
    return _compute_confidence_interval(differences, min(len(first_scores), len(second_scores)))


def _bootstrap_iqm(scores: Sequence[float], rng_seed: int) -> Array:
    """Return the IQMs of at least `RESAMPLE_COUNT` resamples of `scores`."""
    rng = np.random.default_rng(rng_seed)
    sorted_scores = np.sort(scores)  # The result must not depend on the order in which jobs complete.
    chunk_size = min(max(_MAX_CHUNK_ELEMENTS // len(scores), 1), RESAMPLE_COUNT)
    chunk_count = math.ceil(RESAMPLE_COUNT / chunk_size)
    chunks = (rng.choice(sorted_scores, (chunk_size, len(scores))) for _ in range(chunk_count))
    return np.concatenate([compute_interquartile_mean(chunk) for chunk in chunks])


def _compute_confidence_interval(bootstrap_values: Array, sample_size: int) -> tuple[float, float]:
    """Return the expanded percentile interval (Hesterberg, 2015), since the plain one is too narrow on few seeds."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE_LEVEL) / 2)
    degrees_of_freedom = sample_size - 1
    # The quantile of Student's t, as a series in the normal quantile `z`.
    t = z + (z**3 + z) / (4 * degrees_of_freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees_of_freedom**2)
    tail_probability = NormalDist().cdf(-t * math.sqrt(sample_size / degrees_of_freedom))
    quantiles = [tail_probability, 1 - tail_probability]
    if np.isfinite(bootstrap_values).all():
        low, high = np.quantile(bootstrap_values, quantiles)
    else:  # Interpolation with an infinite value gives NaN.
        low, high = np.quantile(bootstrap_values, quantiles, method="nearest")
    return float(low), float(high)
