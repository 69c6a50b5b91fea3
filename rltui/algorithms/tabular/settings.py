"""Settings that the tabular learners share."""

import math
from typing import Any

from rltui.algorithms.base import Algorithm, get_presets_path
from rltui.algorithms.settings import EXPLORATION, GAMMA, LEARNING_RATE
from rltui.core.errors import InputError
from rltui.core.settings import CONTINUOUS_OBSERVATIONS, NOT_COMPILED, Condition, Setting

PRESETS = get_presets_path("rltui.algorithms.tabular")


def _validate_ranges(value: Any) -> list[list[float]]:
    try:
        ranges = [[float(low), float(high)] for low, high in ([] if value == "auto" else value)]
        if all(-math.inf < low < high < math.inf for low, high in ranges):
            return ranges
    except (TypeError, ValueError):
        pass
    raise InputError("ranges must be auto, or a [low, high] pair for each observed number, as in [[-1, 1], [0, 5]].")


BINS = Setting(
    "bins",
    "bins",
    0,
    "How many parts each observed number is cut into. Type a list to give each its own.",
    high=1000,
    scale="log",
    min_nonzero=1,
    zero_label="auto",
    live=False,
    per_axis=True,
    group="bins",
    condition=CONTINUOUS_OBSERVATIONS,
)
RANGES = Setting(
    "ranges",
    "ranges",
    [],
    "The [low, high] that the bins of each number cover. Beyond it, the outer bin is used.",
    zero_label="auto",
    live=False,
    validator=_validate_ranges,
    group="bins",
    condition=CONTINUOUS_OBSERVATIONS,
)
ADAPT_RANGES = Setting(
    "adapt_ranges",
    "follow visits",
    False,
    "Move the bins during training, to cover the values that are really visited.",
    live=False,
    group="bins",
    condition=CONTINUOUS_OBSERVATIONS
    & Condition("ranges is auto", lambda values, _: not values["ranges"])
    & NOT_COMPILED,
)
CENTER_VALUES = Setting(
    "center_values",
    "centre values",
    False,
    "In a task that never terminates, shift the whole table so that the mean TD error is 0. No ranking changes.",
    live=False,
    condition=NOT_COMPILED,
)
INITIAL_Q = Setting(
    "initial_q",
    "initial Q",
    0.0,
    "What every value starts at. A high start makes untried actions look good.",
    low=-1000,
    high=1000,
    scale="log",
    min_nonzero=0.1,
    live=False,
)

TABULAR = (
    LEARNING_RATE,
    GAMMA,
    *EXPLORATION,
    Setting(
        "learning_rate_decay",
        "α decay",
        0.0,
        "Shrinks α to α / (1 + decay × visits) for each state and action, so that noise averages out.",
        scale="log",
        min_nonzero=1e-5,
        zero_label="off",
        main=True,
    ),
    INITIAL_Q,
    BINS,
    RANGES,
    ADAPT_RANGES,
    Setting(
        "termination_penalty",
        "end penalty",
        0.0,
        "Taken off the reward that the learner sees on reaching a terminal state. The plot leaves it out.",
        high=1000,
        scale="log",
        min_nonzero=1,
        zero_label="off",
    ),
)


def declare_tabular_algorithm(
    package: str, learner: str, *extra_settings: Setting, bootstraps: bool = True, **fields: Any
) -> Algorithm:
    """Declare the class `learner` in `package`.learner. `fields` are further fields of the `Algorithm`."""
    presets = (PRESETS, get_presets_path(package))
    settings = (*TABULAR[:2], *extra_settings, *TABULAR[2:], *([CENTER_VALUES] if bootstraps else []))
    return Algorithm(
        family="table",
        learner=f"{package}.learner:{learner}",
        settings=settings,
        presets=presets,
        supports_preview=True,
        **fields,
    )
