"""Limiting the training speed, so that a person can follow it."""

import math
import time
from typing import Literal

from rltui.run.config import UNLIMITED, Budget

Speed = int | Literal["auto", "max"]  # A number is in steps per second.

AUTO_SECONDS = 30  # The duration of a preset's whole budget at speed "auto".
MAX_LAG_SECONDS = 0.5  # A longer delay, from a slow step or a save, is dropped instead of being caught up.


class SpeedLimiter:
    """Computes how far a run may be by now, at `speed`, given that it was at `start` when this was created."""

    def __init__(self, speed: Speed, preset_budget: Budget, start: Budget) -> None:
        self._speed, self._preset_budget, self._start = speed, preset_budget, start
        self._start_time = self._last_on_schedule_time = time.monotonic()

    def get_target(self) -> Budget:
        """Return the step and episode counts that the run may reach now."""
        elapsed = time.monotonic() - self._start_time
        if self._speed == "max":
            return Budget()
        if self._speed != "auto":
            return Budget(self._start.steps + int(self._speed * elapsed))
        # Most learning happens early, so progress is quadratic: the first quarter of the run gets half the time.
        start_fraction = self._preset_budget.get_fraction_used(*self._start, capped=False)
        fraction = (math.sqrt(start_fraction) + elapsed / AUTO_SECONDS) ** 2
        return Budget(*(count if count == UNLIMITED else math.ceil(count * fraction) for count in self._preset_budget))

    def record_progress(self, on_schedule: bool, position: Budget) -> None:
        """Record that the run is at `position`, and whether it reached the last target."""
        now = time.monotonic()
        if on_schedule:
            self._last_on_schedule_time = now
        elif now - self._last_on_schedule_time > MAX_LAG_SECONDS:
            self._start, self._start_time, self._last_on_schedule_time = position, now, now
