"""Repeating a run, including its setting changes, on other seeds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from rltui.core import limits
from rltui.core.metrics.history import Curve, SettingChange
from rltui.experiments.curves import compute_median_curve
from rltui.experiments.jobs import Job, JobResult
from rltui.experiments.statistics import FAILED_SCORE, estimate_score
from rltui.run.config import UNLIMITED, Budget, RunConfig
from rltui.utils.formatting import CUT_LABEL

DEFAULT_SEED_COUNT = 10
FAILURE_NOTE = "A failed seed counts as the lowest score, so the typical score is 'failed' if over a quarter fail."


def get_repeat_config(config: RunConfig, budget: Budget, progress: Budget, diverged: bool) -> RunConfig:
    """Return `config` with the budget that repeats a run on other seeds, in the unit that the user chose.

    Args:
        config: The run's config.
        budget: The run's current budget.
        progress: The steps and episodes that the run has completed.
        diverged: Whether the run diverged. Other seeds then get the whole `budget`, to show whether they do too.
    """
    if diverged:
        return replace(config, budget=budget)
    if UNLIMITED not in budget and budget.get_fraction_used(*progress) == 1:  # Either limit may end another seed.
        return replace(config, budget=budget)
    if budget.steps == UNLIMITED and progress.episodes:
        return replace(config, budget=Budget(episodes=min(progress.episodes, budget.episodes)))
    return config.with_step_budget(progress.steps)


def create_seed_jobs(
    label: Any, config: RunConfig, changes: Iterable[SettingChange], seed_count: int = DEFAULT_SEED_COUNT
) -> list[Job]:
    """Create jobs with `label` that repeat `config` and its `changes` on the `seed_count` seeds after `config.seed`.

    `config.seed` itself is excluded, because its result is the one being checked.
    """
    seeds = ((config.seed + offset) % (limits.MAX_SEED + 1) for offset in range(1, seed_count + 1))
    return [Job.from_config(label, replace(config, seed=seed), changes) for seed in seeds]


def get_scores(results: Iterable[JobResult]) -> list[float]:
    """Return the score of each of `results`, with `FAILED_SCORE` for a run that diverged or crashed."""
    return [FAILED_SCORE if result.score is None else result.score for result in results]


def get_time_limit_cut(results: Iterable[JobResult]) -> int | None:
    """Return the default time limit if it truncated an evaluation episode of any of `results`, else None."""
    return next(filter(None, (result.record.get("cut_at") for result in results)), None)


def mark_cut_score(text: str, cut_at: int | None) -> str:
    """Append `CUT_LABEL` to the formatted score `text`, if the time limit `cut_at` truncated one of its episodes."""
    return f"{text} {CUT_LABEL}" if cut_at else text


def format_cut_notes(cut_limits: Iterable[int | None]) -> list[str]:
    """Return a footnote for `CUT_LABEL` for each distinct time limit in `cut_limits`."""
    time_limits = sorted({*filter(None, cut_limits)})
    return [f"A {CUT_LABEL} score includes episodes truncated at {limit:,} steps." for limit in time_limits]


def compute_seed_band(label: str, results: Sequence[JobResult]) -> Curve:
    """Return the median learning curve of `results`, with a minimum-to-maximum band.

    A failed run has no curve, so the number of those is appended to `label`.
    """
    curves = [result.curve for result in results if result.curve]
    failure_count = len(results) - len(curves)
    return compute_median_curve(f"{label} (without {failure_count} failed)" if failure_count else label, curves)


def summarize_results(results: Sequence[JobResult]) -> str:
    """Return a sentence with the estimated score of `results`, and how many solved the task or failed."""
    scores = get_scores(results)
    failure_count = scores.count(FAILED_SCORE)
    if failure_count == len(results):
        return f"No seed finished. {results[0].record['error']}" if results else "No seed has finished."
    solved_count = sum(result.record["solved"] for result in results)
    failures = f", {failure_count} failed (counted as lowest)" if failure_count else ""
    estimate = mark_cut_score(str(estimate_score(scores)), get_time_limit_cut(results))
    return f"Typical score {estimate}; {solved_count} of {len(results)} solved{failures}."
