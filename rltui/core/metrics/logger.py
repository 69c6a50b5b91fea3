"""Named metrics: learners record scalars, and plots and callbacks read their means."""

import json
import math
from collections.abc import Iterable

import numpy as np

from rltui.core import limits
from rltui.core.errors import InputError
from rltui.core.metrics import episode_statistics as layout
from rltui.core.metrics.definitions import BUILT_IN_METRIC_NAMES, EPISODE_LENGTH, EPISODE_RETURN, EXPLORATION_RATE, LOSS
from rltui.core.metrics.episode_statistics import EpisodeStatistics
from rltui.core.metrics.history import EpisodeSeries, VisitCounts
from rltui.core.serialization.state_dict import StateDict, Stateful, ValidRange
from rltui.core.spaces import Array

MAX_METRICS = 64
MAX_NAME_LENGTH = 60
RECENT_EPISODES = 100


class MetricLogger(Stateful):
    """Owns a run's `statistics`, and adds columns to them for each new metric name."""

    state_attributes = (
        "statistics.counters",
        "statistics.gauges",
        "statistics.buckets",
        "statistics.observation_reservoir",
        "statistics.rng_state",
    )

    def __init__(self, statistics: EpisodeStatistics) -> None:
        self.statistics = statistics
        self._sum_indices = {LOSS.name: layout.LOSS_SUM}  # Into `gauges`. Each metric's count follows its sum.

    def record(self, name: str, value: float) -> None:
        """Add `value` to the metric `name`. Each point of its series is the mean of the values in one bucket."""
        index = self._sum_indices.get(name) or self._add_metric(name)
        self.statistics.gauges[index] += value
        self.statistics.gauges[index + 1] += 1

    def get_episode_series(self) -> EpisodeSeries:
        """Copy the series of every metric, with one entry for each non-empty bucket."""
        buckets = self.statistics.buckets
        columns = buckets[buckets[:, layout.EPISODE_COUNT] > 0].T
        return EpisodeSeries(
            end_steps=columns[layout.END_STEP],
            end_episodes=columns[layout.EPISODE_COUNT].cumsum(),
            min_returns=columns[layout.MIN_RETURN],
            max_returns=columns[layout.MAX_RETURN],
            metrics=self._compute_means(columns),
        )

    def get_recent_means(self) -> dict[str, float]:
        """Return each metric's mean over about the last RECENT_EPISODES episodes, and the current ε.

        Metrics without a value are left out.
        """
        counters, gauges = self.statistics.counters, self.statistics.gauges
        end = counters[layout.BUCKET_INDEX]
        start = max(end - math.ceil(RECENT_EPISODES / counters[layout.BUCKET_SIZE]), 0)
        totals = self.statistics.buckets[start : end + 1].sum(axis=0)
        totals[layout.FIRST_GAUGE :] += gauges
        totals[layout.FIRST_GAUGE + layout.EPSILON] = gauges[layout.EPSILON]
        return {name: float(mean) for name, mean in self._compute_means(totals).items() if not math.isnan(mean)}

    def get_first_success(self) -> tuple[int, int] | None:
        """Return the step and episode at which a return first reached the success threshold."""
        step, episode = self.statistics.counters[[layout.SUCCESS_STEP, layout.SUCCESS_EPISODE]].tolist()
        return (step, episode) if episode else None

    def estimate_visit_counts(self) -> VisitCounts:
        """Estimate where training has been, from the observation reservoir."""
        counters = self.statistics.counters
        observations = self.statistics.observation_reservoir[: counters[layout.RESERVOIR_SIZE]]
        return VisitCounts.from_sample(observations, counters[layout.STEPS])

    def state_dict(self) -> dict[str, Array]:
        counters, reservoir = self.statistics.counters, self.statistics.observation_reservoir
        return super().state_dict() | {
            "names": np.frombuffer(json.dumps(list(self._sum_indices)).encode(), np.uint8),
            "statistics.buckets": self.statistics.buckets[: counters[layout.EPISODES]],
            "statistics.observation_reservoir": reservoir[: counters[layout.RESERVOIR_SIZE]],
        }

    def load_state_dict(self, state: StateDict) -> None:
        for name in json.loads(state["names"].tobytes()):
            if name not in self._sum_indices:
                self._add_metric(name)
        super().load_state_dict(state)

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        counters, reservoir = self.statistics.counters, self.statistics.observation_reservoir
        yield ValidRange("steps and episodes", counters[[layout.STEPS, layout.EPISODES]], 0, limits.MAX_STEPS)
        yield ValidRange("observation_reservoir", reservoir, -math.inf, math.inf)  # Rejects NaN.
        yield ValidRange("the bucket index", counters[layout.BUCKET_INDEX], 0, layout.MAX_BUCKETS - 1)
        yield ValidRange("the bucket size", counters[layout.BUCKET_SIZE], 1, limits.MAX_STEPS)
        yield ValidRange("the reservoir size", counters[layout.RESERVOIR_SIZE], 0, len(reservoir))
        earliest_step = 0 if len(reservoir) else 2**62  # A reservoir without rows must never be written.
        yield ValidRange("the next reservoir step", counters[layout.NEXT_RESERVOIR_STEP], earliest_step, math.inf)

    def _add_metric(self, name: str) -> int:
        if name in BUILT_IN_METRIC_NAMES:
            raise InputError(f"rltui records the metric {name!r} itself; choose another name.")
        if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
            raise InputError(f"A metric name must be 1 to {MAX_NAME_LENGTH} printable characters, not {name!r:.80}.")
        if len(self._sum_indices) >= MAX_METRICS:
            raise InputError(f"A run can have at most {MAX_METRICS} metrics, so {name!r} cannot be added.")
        gauges, buckets = self.statistics.gauges, self.statistics.buckets
        self._sum_indices[name] = len(gauges)
        self.statistics = self.statistics._replace(
            gauges=np.pad(gauges, (0, 2)), buckets=np.pad(buckets, ((0, 0), (0, 2)))
        )
        return len(gauges)

    def _compute_means(self, columns: Array) -> dict[str, Array]:
        """`columns` has one entry for each column of the buckets. A mean is NaN where its count is 0."""
        gauges, episode_counts = columns[layout.FIRST_GAUGE :], columns[layout.EPISODE_COUNT]
        sums_and_counts = {
            EPISODE_RETURN.name: (columns[layout.RETURN_SUM], episode_counts),
            EPISODE_LENGTH.name: (columns[layout.LENGTH_SUM], episode_counts),
            **{name: (gauges[index], gauges[index + 1]) for name, index in self._sum_indices.items()},
        }
        means = {name: sums / np.where(counts > 0, counts, np.nan) for name, (sums, counts) in sums_and_counts.items()}
        return means | {EXPLORATION_RATE.name: gauges[layout.EPSILON]}
