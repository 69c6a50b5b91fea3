"""Downsampled learning curves, their median and range over seeds, and labels that distinguish runs."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rltui.core.metrics.history import Curve, History
from rltui.core.settings import serialize_value
from rltui.core.spaces import Array
from rltui.run.config import RunConfig
from rltui.utils.formatting import format_number

CURVE_POINT_COUNT = 80
_MAX_VALUE_LENGTH = 24
_GROUP_ATTRIBUTES = ("env", "algorithm", "preset")


class LearningCurve(NamedTuple):
    """Returns against environment steps. Both arrays have shape (point_count,)."""

    steps: Array
    values: Array


class LearningSpeed(NamedTuple):
    """How quickly a run learned, which distinguishes runs with the same final score."""

    steps_to_score: int  # The step of the first evaluation that reached the final score.
    training_return: float  # The mean of the learning curve, which has a finer resolution than the evaluations.


def measure_learning_speed(history: History, final_score: float) -> LearningSpeed:
    """Return how quickly the run with `history` reached `final_score`."""
    threshold = final_score - 1e-9 * abs(final_score)  # Exact evaluations have rounding errors.
    steps = next((result.steps for result in history.evaluations if result.value >= threshold), history.steps)
    returns = compute_learning_curve(history).values
    return LearningSpeed(steps, float(returns.mean()) if len(returns) else final_score)


def get_evaluation_curve(history: History) -> LearningCurve:
    """Return the greedy score at each evaluation in `history`."""
    steps = np.array([evaluation.steps for evaluation in history.evaluations], float)
    return LearningCurve(steps, np.array([evaluation.value for evaluation in history.evaluations]))


def compute_learning_curve(history: History, end_step: int | None = None) -> LearningCurve:
    """Return the mean training return in each non-empty bin of `CURVE_POINT_COUNT` equal step bins.

    Args:
        history: The run's history. If it has no full-length training episodes, its evaluation curve is returned.
        end_step: The step at which the last bin ends, if that is later than `history.steps`.
    """
    episodes = history.episodes
    if history.episodes_shortened or not len(episodes.end_steps):
        return get_evaluation_curve(history)
    last_step = max(end_step or 0, history.steps)
    bins = episodes.end_steps * CURVE_POINT_COUNT // (last_step + 1)
    _, bin_indices = np.unique(bins, return_inverse=True)  # Renumbered to skip empty bins.
    episode_counts = np.diff(episodes.end_episodes, prepend=0)  # An entry may aggregate several episodes.
    bin_sizes = np.bincount(bin_indices, episode_counts)
    mean_steps = np.bincount(bin_indices, episode_counts * episodes.end_steps) / bin_sizes
    mean_returns = np.bincount(bin_indices, episode_counts * episodes.mean_returns) / bin_sizes
    return LearningCurve(mean_steps, mean_returns)


def compute_median_curve(label: str, curves: Sequence[LearningCurve]) -> Curve:
    """Return the median of `curves` with a minimum-to-maximum band, up to the last step that all of them reach."""
    curves = [curve for curve in curves if len(curve.steps)]
    if not curves:
        return Curve(label, np.zeros(0), np.zeros(0))
    first_step, last_step = min(curve.steps[0] for curve in curves), min(curve.steps[-1] for curve in curves)
    steps = np.linspace(first_step, last_step, CURVE_POINT_COUNT)
    values = np.array([np.interp(steps, curve.steps, curve.values) for curve in curves])
    return Curve(label, steps, np.median(values, axis=0), (values.min(axis=0), values.max(axis=0)))


def get_run_attributes(config: RunConfig, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return, by name, every value of `config` and its current `settings` that can distinguish two runs."""
    env_defaults = {option.name: option.default for option in config.definition.options}
    group = {"env": config.definition.title, "algorithm": config.algorithm.name, "preset": config.preset}
    return {**group, **env_defaults, **config.env_args, **config.select_applicable(settings), "seed": config.seed}


def label_differences(runs: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return a label for each of `runs` (from `get_run_attributes`) that names only the attributes that differ."""
    names = dict.fromkeys(name for run in runs for name in run)
    differing = [name for name in names if len({serialize_value(run[name]) for run in runs if name in run}) > 1]
    group_names = [name for name in differing if name in _GROUP_ATTRIBUTES]
    if not group_names:
        return [
            ", ".join(f"{name} {format_short_value(run[name])}" for name in differing if name in run) for run in runs
        ]

    # Nearly every setting differs between algorithms or presets, so settings are compared only within a group.
    groups: dict[tuple[Any, ...], list[int]] = {}
    for index, run in enumerate(runs):
        groups.setdefault(tuple(run.get(name) for name in group_names), []).append(index)
    labels = [""] * len(runs)
    for group, indices in groups.items():
        group_labels = label_differences([runs[index] for index in indices])
        for index, label in zip(indices, group_labels, strict=True):
            labels[index] = " ".join([*map(str, group), label]).strip()
    return labels


def format_short_value(value: Any) -> str:
    """Format a setting's `value` for a label or table cell: one truncated line without spaces."""
    if type(value) is float:
        return format_number(value, 4)
    first_line = serialize_value(value).partition("\n")[0]
    return first_line.replace(" ", "")[:_MAX_VALUE_LENGTH]
