"""Upper bounds on what a setting, map or file may request. They are checked before any allocation."""

import math
import os

from rltui.core.errors import InputError

MAX_MEMORY_BYTES = 2**30  # Per table, buffer or network.
MAX_OBSERVATION_SIZE = 10_000
MAX_ACTIONS = 1_000
MAX_STEPS = 10**15
MAX_EVAL_EPISODES = 10**7
MAX_SEED = 2**63 - 1
DEFAULT_MAX_EPISODE_STEPS = 1_000  # For an environment that declares no time limit.
MAX_INFERRED_EPISODE_STEPS = 100_000  # The default limit rises up to this, for episodes that end by themselves.
MAX_ARGUMENT_CHARACTERS = 200_000  # Total over an environment's arguments, including a map.
MAX_WORKERS_VARIABLE = "RLTUI_MAX_WORKERS"


def get_max_workers() -> int | None:
    """Return the limit on worker processes from the environment variable, or None if it is unset."""
    text = os.environ.get(MAX_WORKERS_VARIABLE, "").strip()
    if text and not (text.isdecimal() and int(text) > 0):
        raise InputError(f"{MAX_WORKERS_VARIABLE} must be a positive integer, not {text!r}.")
    return int(text) if text else None


def require_memory(size_bytes: int, description: str, advice: str) -> None:
    """Raise `InputError` if `size_bytes` exceeds the limit. `description` starts the message and `advice` ends it."""
    if size_bytes > MAX_MEMORY_BYTES:
        size_mb, limit_mb = format_large_count(size_bytes >> 20), MAX_MEMORY_BYTES >> 20
        raise InputError(f"{description} would need {size_mb} MB, over the limit of {limit_mb:,} MB; {advice}.")


def format_large_count(count: int) -> str:
    """Format `count` with thousands separators, or as a power of ten from 10^12."""
    return f"{count:,}" if count < 10**12 else f"about 10^{round(math.log10(count))}"
