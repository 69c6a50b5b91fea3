"""Detection of a final policy that is far worse than the run's best checkpoint."""

import math

from rltui.core.metrics.history import EvalResult, History
from rltui.utils.formatting import format_number

MIN_RELATIVE_DROP = 0.25
MIN_STANDARD_ERRORS = 3  # The best of many noisy evaluations is partly luck.


def describe_score_drop(history: History, final: EvalResult | None) -> str | None:
    """Return a sentence about the best evaluation in `history` if `final` is unsolved and far below it."""
    if final is None:
        return None
    # A score of cut episodes is not comparable with one of longer episodes.
    evaluations = [result for result in history.evaluations if (result.cut_at or math.inf) >= final.longest_episode]
    if not evaluations:
        return None
    if history.reward_threshold is not None and final.value >= history.reward_threshold:
        return None
    best = max(reversed(evaluations), key=lambda result: result.value)
    worst_value = min(result.value for result in (*evaluations, final))
    # The range alone is dominated by an untrained policy's penalties, and the magnitude alone by a constant offset.
    scale = min(best.value - worst_value, max(abs(best.value), abs(final.value)))
    standard_error = max(best.std, final.std) / math.sqrt(best.episode_count or final.episode_count or 1)
    if best.value - final.value <= max(MIN_RELATIVE_DROP * scale, MIN_STANDARD_ERRORS * standard_error, 1e-9):
        return None
    return f"The policy at step {best.steps:,} was far better: it scored {format_number(best.value, 4)}."
