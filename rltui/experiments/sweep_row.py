"""One grid point of a sweep: its results, and its rank."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from rltui.experiments.seeds import mark_cut_score
from rltui.experiments.statistics import FAILED_SCORE, compute_interquartile_mean, estimate_score

TIE_DIGITS = 10  # Scores that agree in this many significant digits differ only by rounding error.

Record = dict[str, Any]  # One line of results.jsonl: a job's record, with the row's values under "grid".


@dataclass
class SweepRow:
    """One grid point and its results.

    Attributes:
        values: The value of each swept setting.
        scores: The score for each seed, or None for a failed run.
        confirmation_scores: The same for the held-out seeds, on which only the best row is run.
        solved_count: The number of runs in `scores` that reached the reward threshold.
        error_message: The error of the first failed run in `scores`.
        cut_at: The default time limit, if it truncated an evaluation episode of a run in `scores`.
        confirmation_cut_at: The same for `confirmation_scores`.
        steps_to_score: For each run in `scores` that recorded it, the step at which it first reached its final score.
        training_returns: For the same runs, the mean return during training.
    """

    values: dict[str, Any]
    scores: dict[int, float | None] = field(default_factory=dict)
    confirmation_scores: dict[int, float | None] = field(default_factory=dict)
    solved_count: int = 0
    error_message: str = ""
    cut_at: int | None = None
    confirmation_cut_at: int | None = None
    steps_to_score: list[int] = field(default_factory=list)
    training_returns: list[float] = field(default_factory=list)

    @property
    def valid_scores(self) -> list[float]:
        """The scores of the runs that did not fail."""
        return [score for score in self.scores.values() if score is not None]

    @property
    def all_scores(self) -> list[float]:
        """The score of every run, with `FAILED_SCORE` for a failed one."""
        return _fill_failed_scores(self.scores)

    @property
    def iqm_score(self) -> float:
        """The interquartile mean of `all_scores`, or `FAILED_SCORE` if there are none."""
        return float(compute_interquartile_mean(np.array(self.all_scores or [FAILED_SCORE])))

    @property
    def rank_key(self) -> tuple[float, ...]:
        """The sort key; higher is better.

        A row with a failed run ranks below every row without one. Ties on the IQM are broken by the seeds that it
        trims, and then by the speed of learning.
        """
        valid_scores = self.valid_scores
        failure_count = len(self.scores) - len(valid_scores)
        has_speeds = 0 < len(self.steps_to_score) == len(valid_scores)  # The first release did not record them.
        criteria = (
            bool(valid_scores),
            not failure_count,
            self.iqm_score,
            -failure_count,
            fmean(valid_scores or [0]),
            -fmean(self.steps_to_score) if has_speeds else -np.inf,
            fmean(self.training_returns) if has_speeds else 0,
        )
        return tuple(float(f"{value:.{TIE_DIGITS}g}") for value in criteria)

    def add_record(self, record: Record, is_confirmation: bool) -> None:
        """Add the run in `record`, to `confirmation_scores` if `is_confirmation` is True and otherwise to `scores`."""
        score = None if record["score"] is None else float(record["score"])
        cut_at = int(record["cut_at"]) if record.get("cut_at") else None
        if is_confirmation:
            self.confirmation_scores[record["seed"]] = score
            self.confirmation_cut_at = self.confirmation_cut_at or cut_at
            return
        self.scores[record["seed"]] = score
        self.cut_at = self.cut_at or cut_at
        self.error_message = self.error_message or str(record.get("error", ""))
        self.solved_count += bool(record["solved"])
        if learning_speed := record.get("learning_speed"):
            self.steps_to_score.append(int(learning_speed["steps_to_score"]))
            self.training_returns.append(float(learning_speed["training_return"]))

    def format_estimate(self) -> str:
        """Format the estimated score of `scores`, marked if it includes a truncated episode."""
        return mark_cut_score(str(estimate_score(self.all_scores)), self.cut_at)

    def format_confirmation_estimate(self) -> str:
        """Format the estimated score of `confirmation_scores`, with the number of failed runs if there are any."""
        scores = _fill_failed_scores(self.confirmation_scores)
        text = mark_cut_score(str(estimate_score(scores)), self.confirmation_cut_at)
        failure_count = scores.count(FAILED_SCORE)
        return f"{text}; {failure_count} failed (counted as lowest)" if failure_count else text

    def describe_failures(self) -> str:
        """Return the number of failed runs in `scores` and the first error, or "" if there are none."""
        failure_count = len(self.scores) - len(self.valid_scores)
        return f"{failure_count} failed: {self.error_message}" if failure_count else ""


def _fill_failed_scores(scores: dict[int, float | None]) -> list[float]:
    return [FAILED_SCORE if score is None else score for score in scores.values()]
