"""The values that a slider can select: round numbers, spaced by the setting's scale."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from rltui.charts.scales import round_up
from rltui.core.settings import Setting

_MANTISSAS = (1, 1.5, 2, 3, 4, 5, 7)
MAX_LINEAR_RANGE = 1000  # An integer setting with a wider linear range, such as the seed, has no slider.


@dataclass(frozen=True)
class Slider:
    """`stops` are the selectable values in ascending order, at equal distances along the track."""

    stops: tuple[Any, ...]

    @staticmethod
    def from_setting(setting: Setting) -> "Slider | None":
        """Create the slider for `setting`, or return None if it is not numeric or its range is too wide."""
        is_integer = type(setting.default) is int
        if not is_integer and type(setting.default) is not float:
            return None
        if is_integer and setting.scale == "linear" and setting.high - setting.low > MAX_LINEAR_RANGE:
            return None
        return Slider(_compute_stops(setting.scale, setting.low, setting.high, setting.min_nonzero, is_integer))

    def get_fraction(self, value: float) -> float:
        """Return the position of `value` along the track, in [0, 1]."""
        return float(np.interp(value, self.stops, np.linspace(0, 1, len(self.stops))))

    def get_stop_at(self, fraction: float) -> Any:
        """Return the stop nearest to the position `fraction`, which is clamped to [0, 1]."""
        return self.stops[round(min(max(fraction, 0), 1) * (len(self.stops) - 1))]

    def move_value(self, value: float, offset: int) -> Any:
        """Return the stop `offset` stops above `value`, which may lie between two stops."""
        index = bisect_right(self.stops, value) - 1 if offset > 0 else bisect_left(self.stops, value)
        return self.stops[min(max(index + offset, 0), len(self.stops) - 1)]


@cache
def _compute_stops(scale: str, low: float, high: float, min_nonzero: float, is_integer: bool) -> tuple[Any, ...]:
    if scale == "log":
        magnitudes = _compute_log_stops(low if low > 0 else min_nonzero or high / 1e4, max(high, -low))
        stops = [*magnitudes, 0, *(-magnitude for magnitude in magnitudes)]
    elif scale == "near-one":
        # Tenths up to 0.8, and then 1 - gap, for the gaps whose first digit is 1, 2 or 5.
        gaps = _compute_log_stops(min_nonzero or 1e-4, 0.1)
        stops = [*(tenth / 10 for tenth in range(9)), 0.85, *(1 - gap for gap in gaps if f"{gap:e}"[0] in "125")]
    else:
        spacing = 1 if is_integer else round_up((high - low) / 100)
        stops = [low + index * spacing for index in range(int((high - low) / spacing) + 1)]
    rounded = (round(stop) if is_integer else float(f"{round(stop, 12):.10g}") for stop in (low, high, *stops))
    return tuple(sorted({stop for stop in rounded if low <= stop <= high}))


def _compute_log_stops(low: float, high: float) -> list[float]:
    candidates = (float(f"{mantissa}e{exponent}") for exponent in range(-12, 16) for mantissa in _MANTISSAS)
    return [stop for stop in candidates if low <= stop <= high]
