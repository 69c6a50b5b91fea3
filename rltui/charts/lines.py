"""Line plots rasterized by plotext. This is the only module that calls plotext, and it sanitizes the input."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rltui.charts.scales import Range
from rltui.core.rendering.canvas import Canvas
from rltui.core.spaces import Array

# The groups are a foreground color code, a run of spaces and a run of markers. Other escape sequences are skipped.
_OUTPUT_TOKEN = re.compile(r"\x1b\[38;5;(\d+)m|\x1b\[[\d;]*m|( +)|([^\x1b ]+)")
_FIRST_COLOR_CODE = 100  # Each line gets a distinct color code, which identifies it in plotext's output.
MIN_DEVIATION_DOTS = 0.15
SIMPLIFICATION_PASSES = 5


class Line(NamedTuple):
    """A polyline. `x` and `y` have shape (point_count,); `marker` is a character or a plotext marker name."""

    x: Array
    y: Array
    color: str
    marker: str = "braille"


def draw_lines(canvas: Canvas, lines: Sequence[Line], x_range: Range, y_range: Range) -> None:
    """Draw `lines` in order, with `x_range` and `y_range` spanning the whole `canvas`.

    Not thread-safe: plotext has one global figure.
    """
    if not any(len(line.x) for line in lines):
        return
    import plotext  # The import takes 0.1 s, which an empty plot avoids.

    figure = plotext.figure
    figure.clear.data()
    plotext.terminal.limit(False, False)
    figure.plot_size(canvas.width, canvas.height)
    figure.axes(False)
    for axis in "xy":
        figure.ruler(axis).frequency(0).lim(0, 1).alignment(lim="edge")
    for color_code, line in enumerate(lines, _FIRST_COLOR_CODE):
        # In plotext, a NaN aborts the process and a point far outside the limits allocates gigabytes.
        is_finite = np.isfinite(line.x) & np.isfinite(line.y)
        if is_finite.any():
            x, y = _normalize_values(line.x[is_finite], x_range), _normalize_values(line.y[is_finite], y_range)
            indices = _simplify_polyline(x, y * 4 * canvas.height)
            marker = plotext.marker(line.marker, plotext.pixel(color_code))
            figure.draw(figure.signal(x[indices].tolist(), y[indices].tolist(), marker=marker).lines())

    for row, text in enumerate(figure.build().string().splitlines()):
        column, color = 0, "text"
        for code_text, spaces, markers in _OUTPUT_TOKEN.findall(text):
            if code_text and 0 <= (line_index := int(code_text) - _FIRST_COLOR_CODE) < len(lines):
                color = lines[line_index].color
            column = canvas.write_text(column, row, markers, color) if markers else column + len(spaces)


def _normalize_values(values: Array, value_range: Range) -> Array:
    """Map `values` from `value_range` into the open interval (0, 1), clipping outliers."""
    low, high = value_range
    return np.clip((np.clip(values, low, high) - low) / (high - low), 1e-4, 1 - 1e-4)


def _simplify_polyline(x: Array, y_dots: Array) -> Array:
    """Return the indices of the points to draw, since plotext's time is proportional to the point count.

    Each pass drops every second point that is within MIN_DEVIATION_DOTS of the chord between its neighbors.
    """
    indices = np.arange(len(x))
    for _ in range(SIMPLIFICATION_PASSES):
        left, middle, right = indices[:-2:2], indices[1:-1:2], indices[2::2]
        fractions = (x[middle] - x[left]) / np.maximum(x[right] - x[left], 1e-9)
        deviations = np.abs(y_dots[left] + fractions * (y_dots[right] - y_dots[left]) - y_dots[middle])
        indices = np.delete(indices, 1 + 2 * np.flatnonzero(deviations < MIN_DEVIATION_DOTS))
    return indices
