"""The operands of tabular updates, which the update rules log while the microscope is on."""

from typing import NamedTuple

import numpy as np

from rltui.core.jit.decorators import jit_function
from rltui.core.spaces import Array

MAX_ENTRIES = 4096


class UpdateEntry(NamedTuple):
    """One update: new_value = old_value + alpha * (target - old_value)."""

    state: int
    action: int
    old_value: float
    target: float
    alpha: float
    new_value: float


class UpdateLog(NamedTuple):
    """A fixed-size log that kernels append to."""

    rows: Array  # Shape (capacity, 6): the fields of UpdateEntry.
    entry_count: Array
    target_terms: Array  # The reward and next value in the first entry's target; NaN if it is a Monte Carlo return.

    @classmethod
    def create(cls, capacity: int) -> "UpdateLog":
        """Allocate a log of `capacity` entries. A capacity of 0 disables logging."""
        return cls(np.zeros((capacity, len(UpdateEntry._fields))), np.zeros(1, np.int64), np.full(2, np.nan))

    def get_entries(self) -> list[UpdateEntry]:
        """Return the logged updates, oldest first."""
        rows = self.rows[: self.entry_count[0]].tolist()
        return [UpdateEntry(int(state), int(action), *operands) for state, action, *operands in rows]


@jit_function
def log_target_terms(log: UpdateLog, reward: float, next_value: float) -> None:
    """Log the terms of the target `reward` + γ `next_value`, if it belongs to the first update."""
    if len(log.rows) and log.entry_count[0] == 0:
        log.target_terms[0], log.target_terms[1] = reward, next_value


@jit_function
def log_update(
    log: UpdateLog, state: int, action: int, old_value: float, target: float, alpha: float, new_value: float
) -> None:
    """Append an UpdateEntry, unless `log` is full."""
    if len(log.rows) and log.entry_count[0] < len(log.rows):
        row = log.rows[log.entry_count[0]]
        row[0], row[1], row[2], row[3], row[4], row[5] = state, action, old_value, target, alpha, new_value
        log.entry_count[0] += 1
