"""Previews: whole runs on a few seeds, fast enough to draw while a slider is moving."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rltui.core import limits
from rltui.core.errors import InputError, RunError
from rltui.experiments.curves import LearningCurve, compute_learning_curve
from rltui.experiments.statistics import FAILED_SCORE
from rltui.run.config import RunConfig
from rltui.run.run_spec import to_run_spec

PREVIEW_SEED_COUNT = 5
CHUNK_SECONDS = 0.01
REPORT_INTERVAL_SECONDS = 0.1
MAX_CACHED_CONFIGS = 40

SeedResults = list[tuple[LearningCurve, float | None]]  # Each seed's curve, and its score once it has finished.


def can_preview(config: RunConfig) -> bool:
    """Return whether `config` trains entirely in compiled code, which is fast and releases the GIL."""
    definition = config.definition
    compiled = (
        definition.built_in and not definition.extra and definition.compiled_arguments.issuperset(config.env_args)
    )
    return compiled and config.algorithm.supports_preview


class Previewer:
    """Computes previews, one at a time, and caches the finished seeds of the most recently used configs."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cache: dict[str, SeedResults] = {}

    def compute_preview(
        self,
        configs: Sequence[RunConfig],
        on_results: Callable[[list[SeedResults]], object],
        is_cancelled: Callable[[], bool],
    ) -> None:
        """Train each of `configs` on PREVIEW_SEED_COUNT seeds, or until `is_cancelled()`.

        This blocks, so the app calls it from a worker thread. `on_results` receives the results so far, with one
        entry for each config.
        """
        with self._lock:
            keys = [repr(to_run_spec(config)) for config in configs]
            results = [self._cache.pop(key, []) for key in keys]
            self._cache = dict([*self._cache.items(), *zip(keys, results, strict=True)][-MAX_CACHED_CONFIGS:])

            def report_partial_curve(index: int, curve: LearningCurve) -> None:
                if not results[index]:  # Only for the first seed: a later partial curve would shorten the median.
                    on_results([[(curve, None)] if i == index else list(seeds) for i, seeds in enumerate(results)])

            for seed_offset in range(PREVIEW_SEED_COUNT):
                for index, config in enumerate(configs):
                    if len(results[index]) == seed_offset and not is_cancelled():
                        seed_config = replace(config, seed=(config.seed + seed_offset) % (limits.MAX_SEED + 1))
                        if result := _run_seed(seed_config, partial(report_partial_curve, index), is_cancelled):
                            results[index].append(result)
                    if is_cancelled():
                        return
                    on_results([list(seeds) for seeds in results])


def _run_seed(
    config: RunConfig, on_partial_curve: Callable[[LearningCurve], None], is_cancelled: Callable[[], bool]
) -> tuple[LearningCurve, float] | None:
    """Return the curve and score of `config`, or None if it was cancelled. A failed run has `FAILED_SCORE`."""
    # These import numba, which the first paint avoids.
    from rltui.run.callbacks import ProgressCallback
    from rltui.run.run import Run
    from rltui.run.training_loop import TrainingLoop

    end_step = config.budget.steps if config.budget.steps < limits.MAX_STEPS else None
    next_report_time = time.monotonic() + REPORT_INTERVAL_SECONDS

    def report_if_due(_phase: str) -> None:
        nonlocal next_report_time
        if time.monotonic() >= next_report_time and not is_cancelled():
            on_partial_curve(compute_learning_curve(run.get_history(), end_step))
            next_report_time = time.monotonic() + REPORT_INTERVAL_SECONDS

    try:
        run = Run(config)
        TrainingLoop(run, [ProgressCallback(report_if_due, is_cancelled)]).run_to_end(CHUNK_SECONDS)
        return (compute_learning_curve(run.get_history()), run.evaluate_policy().value) if run.finished else None
    except (InputError, RunError):  # The user sees the error when they start a run with these settings.
        return LearningCurve(np.zeros(0), np.zeros(0)), FAILED_SCORE
