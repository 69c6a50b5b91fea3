"""The training loop that the app, the commands, the Python API and sweep jobs all use."""

import math
import time
from collections.abc import Iterable

from rltui.core.errors import DivergedError, InputError
from rltui.core.metrics.definitions import EVAL_RETURN
from rltui.core.metrics.history import EvalResult
from rltui.run.callbacks import Callback, Phase
from rltui.run.chunk_size import MIN_CHUNK_SECONDS
from rltui.run.config import UNLIMITED, Budget
from rltui.run.evaluation import Interruptible
from rltui.run.run import Run

MAX_CHUNK_SECONDS = 0.05  # Entering a compiled loop costs as much as many steps, so chunks are as long as allowed.


class TrainingLoop:
    """Trains `run` to the end of its budget, with periodic evaluations, and notifies `callbacks`.

    With `final_evaluation`, the last policy then gets a full evaluation. Call `run_to_end`, or call `advance`
    repeatedly to do other work in between.
    """

    def __init__(self, run: Run, callbacks: Iterable[Callback] = (), final_evaluation: bool = False) -> None:
        require_reachable_budget(run)
        self.phase: Phase = "training"
        self._run = run
        self._callbacks = list(callbacks)
        self._final_evaluation = final_evaluation
        self._started = False
        self._full_evaluation: Interruptible[EvalResult | None] | None = None  # The one in progress.

    def run_to_end(self, chunk_seconds: float = MAX_CHUNK_SECONDS) -> None:
        """Run until the loop ends, calling `on_progress` about every `chunk_seconds`."""
        while not self.advance(max_seconds=chunk_seconds):
            pass

    def advance(
        self, until: Budget | None = None, max_seconds: float = math.inf, finish_evaluation: bool = True
    ) -> bool:
        """Run until the loop ends or the run reaches `until`. Returns False if `max_seconds` elapsed first.

        Without `finish_evaluation`, an evaluation that falls due at `until` is left for the next call.

        Raises:
            RunError: The environment or the learner failed, or the values have diverged. The loop has ended.
        """
        if self.phase == "ended":
            return True
        target = Budget(*map(min, until or self._run.budget, self._run.budget))
        chunk_seconds = min(max(max_seconds, MIN_CHUNK_SECONDS), MAX_CHUNK_SECONDS)
        deadline = time.perf_counter() + max_seconds
        self._run.failed = False
        try:
            if self._run.diverged:
                raise DivergedError
            self._notify_progress()
            while self._run_chunk(target, chunk_seconds, finish_evaluation):
                if time.perf_counter() >= deadline:
                    return False
        except BaseException as error:
            self._run.failed = isinstance(error, Exception)
            self._end_loop()
            raise
        return True

    def _run_chunk(self, target: Budget, chunk_seconds: float, finish_evaluation: bool) -> bool:
        """Do the next piece of work. Returns False if there is none before `target`."""
        run = self._run
        if self.phase == "ended":
            return False
        if self._full_evaluation:
            self._continue_full_evaluation(self._full_evaluation)
        elif run.evaluation_due and (finish_evaluation or not run.has_reached(target)):
            if result := run.run_periodic_evaluation_chunk():
                self._handle_periodic_evaluation(result)
        elif not run.has_reached(target):
            run.train_chunk(target, chunk_seconds)
        else:
            if run.finished:
                self._end_training()
            return self.phase == "final_evaluation"
        return True

    def _handle_periodic_evaluation(self, result: EvalResult) -> None:
        self._notify_evaluation(result)
        is_requested = any(callback.needs_full_evaluation(result) for callback in self._callbacks)
        if is_requested and self.phase == "training" and not self._run.has_full_evaluation:
            # Its result stays off the learning curve, which must not depend on the callbacks.
            self._full_evaluation = self._run.confirm_solved()

    def _continue_full_evaluation(self, evaluation: Interruptible[EvalResult | None]) -> None:
        try:
            next(evaluation)
        except StopIteration as stop:
            self._full_evaluation = None
            if stop.value:
                self._notify_evaluation(stop.value)
            if self.phase == "final_evaluation":
                self._end_loop()

    # The results are collected in lists, so that every callback is notified even after one returns False.

    def _notify_progress(self) -> None:
        if not self._started:
            self._started = True
            if False in [callback.on_training_start() for callback in self._callbacks]:
                self._end_training()
        if self.phase != "ended" and False in [callback.on_progress(self.phase) for callback in self._callbacks]:
            if self._run.task.compiled:
                self._end_training()
            else:
                self._end_loop()

    def _notify_evaluation(self, result: EvalResult) -> None:
        if not self._callbacks:
            return
        values = self._run.env.metrics.get_recent_means() | {EVAL_RETURN.name: result.value}
        for callback in self._callbacks:
            callback.on_metrics(result.steps, values)
        if False in [callback.on_evaluation(result) for callback in self._callbacks]:
            self._end_training()

    def _end_training(self) -> None:
        if self.phase != "training":
            return
        if self._final_evaluation and not self._run.has_full_evaluation:
            self.phase = "final_evaluation"
            self._full_evaluation = self._run.evaluate_in_chunks()
        else:
            self._end_loop()

    def _end_loop(self) -> None:
        if self.phase != "ended":
            self.phase, self._full_evaluation = "ended", None
            for callback in self._callbacks:
                callback.on_training_end()


def require_reachable_budget(run: Run) -> None:
    """Raise `InputError` if the budget of `run` counts only episodes and its algorithm plays none."""
    if run.budget.steps == UNLIMITED and not run.config.algorithm.steps_env:
        raise InputError(f"{run.config.algorithm.name} plays no episodes; give its budget in steps (sweeps).")
