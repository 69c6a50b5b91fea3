"""Coverage of the confidence intervals, and error rates of the significance test."""

import numpy as np
import pytest

from rltui.experiments.statistics import (
    compute_interquartile_mean,
    describe_difference,
    estimate_score,
    is_significant_difference,
)

TRIAL_COUNT = 400
# Each distribution is symmetric about 3, so 3 is both its mean and its interquartile mean.
SAMPLERS = {
    "normal": lambda rng, count: rng.normal(3, 2, count),
    "uniform": lambda rng, count: rng.uniform(0, 6, count),
    "heavy tails": lambda rng, count: 3 + rng.standard_t(3, count),
}


def test_interquartile_mean_ignores_an_outlier():
    assert compute_interquartile_mean(np.array([1e9, 4, 1, 5, 2, 3, -7, 6])) == 3.5


@pytest.mark.parametrize("seed_count", [5, 10, 30])
@pytest.mark.parametrize("distribution", SAMPLERS)
def test_interval_coverage_is_near_the_confidence_level(distribution, seed_count):
    rng = np.random.default_rng(seed_count)
    intervals = [estimate_score(SAMPLERS[distribution](rng, seed_count)) for _ in range(TRIAL_COUNT)]
    assert 0.91 <= np.mean([low <= 3 <= high for _, low, high in intervals]) <= 0.99


@pytest.mark.parametrize("seed_count", [5, 10])
def test_false_positive_rate_is_low_and_power_is_high(seed_count):
    pairs = np.random.default_rng(seed_count).normal(size=(TRIAL_COUNT, 2, seed_count))
    assert np.mean([is_significant_difference(first, second) for first, second in pairs]) <= 0.07
    assert np.mean([is_significant_difference(first + 4, second) for first, second in pairs]) >= 0.95


def test_estimate_does_not_depend_on_score_order():
    assert estimate_score([5, 1, 4, 2, 9, 3]) == estimate_score([1, 2, 3, 4, 5, 9])


def test_description_names_the_better_side_and_requires_enough_seeds():
    low_scores, high_scores = [1, 2, 3, 4, 5], [21, 22, 23, 24, 25]
    assert describe_difference(("a", "b"), low_scores, high_scores).startswith("b is better than a, by 1")
    assert describe_difference(("a", "b"), high_scores, low_scores).startswith("a is better than b, by 1")
    assert "may be luck" in describe_difference(("a", "b"), low_scores, low_scores)
    assert "fewer than 5 seeds" in describe_difference(("a", "b"), low_scores[:4], high_scores)
    assert not is_significant_difference(low_scores[:4], high_scores)
    assert str(estimate_score(low_scores[:4])) == "2.5"
