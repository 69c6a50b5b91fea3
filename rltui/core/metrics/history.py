"""Immutable records of what a run has done, for plots and exports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rltui.core.metrics.definitions import (
    BUILT_IN_METRIC_NAMES,
    DEFAULT_TABS,
    EPISODE_LENGTH,
    EPISODE_RETURN,
    EXPLORATION_RATE,
    Metric,
)
from rltui.core.spaces import Array


class EvalResult(NamedTuple):
    """The greedy policy's mean return, `value`, after `steps` steps and `episodes` episodes of training."""

    steps: int
    episodes: int
    value: float
    episode_count: int  # The number of evaluation episodes, or 0 if the value is exact.
    std: float = 0.0  # Of the returns; 0 if the value is exact.
    cut_at: int | None = None  # rltui's default time limit, if it cut any episode that the value includes.
    longest_episode: int = 0  # In steps; 0 if the value is exact.

    @classmethod
    def from_json(cls, data: Any) -> "EvalResult":
        """Convert `data`, an untrusted list of the fields."""
        steps, episodes, value, episode_count, std, cut_at, longest_episode = data
        cut_at = None if cut_at is None else int(cut_at)
        return cls(
            int(steps), int(episodes), float(value), int(episode_count), float(std), cut_at, int(longest_episode)
        )

    @property
    def method(self) -> str:
        """How the value was obtained, for display."""
        method = f"mean of {self.episode_count:,} episodes" if self.episode_count else "exact"
        return f"{method}, cut at {self.cut_at:,} steps" if self.cut_at else method


class SettingChange(NamedTuple):
    """The setting `name` takes `value` after `steps` steps and `episodes` episodes."""

    steps: int
    episodes: int
    name: str
    value: Any

    @classmethod
    def from_json(cls, data: Any) -> "SettingChange":
        """Convert `data`, an untrusted list of the four fields."""
        steps, episodes, name, value = data
        return cls(int(steps), int(episodes), str(name), value)


def _create_empty_array() -> Array:
    return np.zeros(0)


@dataclass(frozen=True)
class EpisodeSeries:
    """Training episodes in order. Every array has one entry for each bucket of consecutive episodes."""

    end_steps: Array = field(default_factory=_create_empty_array)
    end_episodes: Array = field(default_factory=_create_empty_array)
    min_returns: Array = field(default_factory=_create_empty_array)
    max_returns: Array = field(default_factory=_create_empty_array)
    metrics: Mapping[str, Array] = field(default_factory=dict)  # By name. NaN where nothing was recorded.

    def get_values(self, metric: Metric) -> Array:
        """Return the series of `metric`, which is all NaN if it was never recorded."""
        values = self.metrics.get(metric.name)
        return np.full(len(self.end_steps), np.nan) if values is None else values

    @property
    def mean_returns(self) -> Array:
        """The mean episode return of each bucket."""
        return self.get_values(EPISODE_RETURN)

    @property
    def lengths(self) -> Array:
        """The mean episode length of each bucket, in steps."""
        return self.get_values(EPISODE_LENGTH)

    @property
    def epsilons(self) -> Array:
        """ε at the end of each bucket; NaN if the learner is not ε-greedy."""
        return self.get_values(EXPLORATION_RATE)


@dataclass(frozen=True)
class History:
    """A run's training episodes, evaluations and setting changes."""

    steps: int = 0
    episode_count: int = 0
    episodes: EpisodeSeries = field(default_factory=EpisodeSeries)
    evaluations: tuple[EvalResult, ...] = ()
    changes: tuple[SettingChange, ...] = ()
    first_success: tuple[int, int] | None = None  # Its step and episode.
    reward_threshold: float | None = None
    episodes_shortened: bool = False  # Training has a lower time limit, so its returns are not comparable to scores.

    @property
    def plotted_metrics(self) -> tuple[Metric, ...]:
        """The metrics that get a plot tab: the default ones, then those that the learner has recorded."""
        recorded = (Metric.from_name(name) for name in self.episodes.metrics if name not in BUILT_IN_METRIC_NAMES)
        return (*DEFAULT_TABS, *recorded)

    @property
    def returns_constant(self) -> bool:
        """Whether at least 10 episodes have ended, all with the same return and none a success."""
        return (
            self.episode_count >= 10
            and self.first_success is None
            and self.episodes.min_returns.min() == self.episodes.max_returns.max()
        )


class VisitCounts(NamedTuple):
    """Observations from training, of shape (n, observation_size), and the number of steps that each represents."""

    observations: Array
    counts: Array

    @classmethod
    def from_sample(cls, observations: Array, total_steps: int) -> "VisitCounts":
        """Weight a uniform sample of `observations` equally, so that the counts sum to `total_steps`."""
        return cls(observations.astype(np.float64), np.full(len(observations), total_steps / max(len(observations), 1)))


class Curve(NamedTuple):
    """A labeled learning curve: `values` at `steps`."""

    label: str
    steps: Array
    values: Array
    bounds: tuple[Array, Array] | None = None  # The minimum and maximum over seeds.
