"""Axis and color scales. Ranges end on round numbers and change in steps, which keeps a live chart stable."""

import math

import numpy as np

from rltui.charts.style import LEVEL_COUNT
from rltui.core.spaces import Array

Range = tuple[float, float]  # (low, high)
MAX_MAGNITUDE = 1e30  # A value of this magnitude or more is treated as missing.


def round_up(value: float, mantissas: tuple[float, ...] = (1, 2, 5)) -> float:
    """Round the positive `value` up to one of the ascending `mantissas` times a power of ten."""
    decade = 10.0 ** math.floor(math.log10(value))
    return next(mantissa * decade for mantissa in (*mantissas, 10) if mantissa * decade >= value * (1 - 1e-9))


def compute_rounded_range(values: Array, interval_count: int = 5) -> Range:
    """Return a non-empty range that contains the finite `values`.

    Its ends are multiples of a round step of at least 1 / `interval_count` of the values' extent.
    """
    finite = values[np.abs(values) < MAX_MAGNITUDE]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if high - low <= 1e-6 * max(abs(low), abs(high), 1e-6):
        high = low + (abs(low) / 10 if abs(low) > 1e-6 else 1)
    step = round_up((high - low) / interval_count)
    return math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step


def compute_ticks(value_range: Range, max_intervals: int, integers_only: bool = False) -> list[float]:
    """Return round tick values in `value_range`, with at most `max_intervals` intervals between them."""
    low, high = value_range
    step = max(round_up((high - low) / max(max_intervals, 1)), 1 if integers_only else 0)
    return [index * step for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


class HysteresisColorScale:
    """Maps values to color levels, ignoring small changes between frames, which flicker and cost bandwidth."""

    def __init__(self) -> None:
        self.value_range: Range = (0.0, 1.0)
        self._levels: Array = np.zeros(0)
        self._data_key: object = None

    def assign_levels(self, values: Array, data_key: object) -> Array:
        """Update `value_range` and return an integer level for each of `values`, or -1 where it is missing.

        Hysteresis applies only while `data_key`, which identifies the plotted quantity, is unchanged.
        """
        low, high = new_range = compute_rounded_range(values, interval_count=10)
        current_low, current_high = self.value_range
        range_fits = current_low <= low and high <= current_high and high - low > 0.7 * (current_high - current_low)
        same_scale = data_key == self._data_key and (range_fits or new_range == self.value_range)
        if not same_scale:
            self.value_range = new_range
        fractional_levels = compute_levels(values, self.value_range)
        levels, previous_levels = np.floor(fractional_levels), self._levels
        if same_scale and levels.shape == previous_levels.shape:
            # A cell keeps its level until the value is 0.4 of a level beyond that level's boundaries.
            levels = np.where(np.abs(fractional_levels - previous_levels - 0.5) < 0.9, previous_levels, levels)
        self._levels, self._data_key = levels, data_key
        return np.nan_to_num(levels, nan=-1).astype(np.int64)


def compute_levels(values: Array, value_range: Range) -> Array:
    """Map `values` from `value_range` to fractional levels in [0, LEVEL_COUNT), with NaN where one is missing."""
    low, high = value_range
    fractions = (np.where(np.abs(values) < MAX_MAGNITUDE, values, np.nan) - low) / (high - low)
    return np.clip(fractions * LEVEL_COUNT, 0, LEVEL_COUNT - 1e-6)


def format_sparkline(values: tuple[float, ...], width: int) -> str:
    """Resample `values` to a sparkline of `width` characters. Returns "" if `values` is empty."""
    if not values:
        return ""
    samples = np.interp(np.linspace(0, len(values) - 1, width), np.arange(len(values)), values)
    low, extent = min(values), max(values) - min(values)
    return "".join("▁▂▃▄▅▆"[round(5 * (sample - low) / extent) if extent else 0] for sample in samples)
