"""Callbacks of the training loop. They observe a run and can stop it, but never change its results."""

import warnings
from collections.abc import Callable, Mapping
from typing import Literal

from rltui.core.errors import InputError
from rltui.core.metrics.history import EvalResult
from rltui.run.run import Run

Phase = Literal["training", "final_evaluation", "ended"]


class Callback:
    """The hooks of a `TrainingLoop`. A subclass overrides those that it needs."""

    def on_training_start(self) -> bool:
        """Called once, before the first chunk. Return False to skip training."""
        return True

    def on_progress(self, phase: Phase) -> bool:
        """Called between chunks, about every 50 ms. Return False to interrupt the loop.

        After an interruption, the final evaluation runs only if the environment is compiled.
        """
        return True

    def on_metrics(self, step: int, values: Mapping[str, float]) -> None:
        """Called after each evaluation, at `step`, with its score and the recent mean of each metric, by name."""

    def needs_full_evaluation(self, result: EvalResult) -> bool:
        """Return True to follow the periodic evaluation `result` with `Run.confirm_solved`, before training goes on."""
        return False

    def on_evaluation(self, result: EvalResult) -> bool:
        """Called with the `result` of each evaluation. Return False to end training."""
        return True

    def on_training_end(self) -> None:
        """Called once, when the loop ends, including by an exception."""


class StopOnRewardThreshold(Callback):
    """Ends training once a full evaluation of `run` reaches the reward threshold.

    If a change to the task has invalidated its threshold, `warn` is told so, and training uses its whole budget.
    """

    def __init__(self, run: Run, warn: Callable[[str], object] = warnings.warn) -> None:
        env_id, reason = run.config.definition.id, run.task.missing_threshold_reason
        if reason:
            warn(
                f"{env_id} has no reward threshold, since {reason}. Without --solved-at, training will not stop early."
            )
        elif run.task.reward_threshold is None:
            raise InputError(f"{env_id} has no reward threshold; give one with --solved-at.")
        self._run = run

    def on_training_start(self) -> bool:
        return self._run.evaluation_due or not self._run.is_solved

    def needs_full_evaluation(self, result: EvalResult) -> bool:
        return self._run.is_solved_by(result)

    def on_evaluation(self, result: EvalResult) -> bool:
        return not self._run.is_solved


class ProgressCallback(Callback):
    """Calls `report(phase)` between chunks, and interrupts the loop once `is_cancelled()`."""

    def __init__(self, report: Callable[[Phase], object], is_cancelled: Callable[[], bool] = lambda: False) -> None:
        self._report, self._is_cancelled = report, is_cancelled

    def on_progress(self, phase: Phase) -> bool:
        self._report(phase)
        return not self._is_cancelled()
