"""Stepping through a sequence of ordered values."""

from collections.abc import Sequence
from typing import TypeVar

Value = TypeVar("Value")


def step_through(values: Sequence[Value], current: Value, offset: int) -> Value:
    """Return the value `offset` positions after `current` in `values`, clamped to the first and the last."""
    return values[min(max(values.index(current) + offset, 0), len(values) - 1)]
