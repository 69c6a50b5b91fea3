"""Several curves on shared axes, with min-max bands: previews, forks, seeds and errors."""

import math
from collections.abc import Sequence

import numpy as np

from rltui.charts.axes import Axes
from rltui.charts.lines import Line, draw_lines
from rltui.charts.scales import Range, compute_rounded_range
from rltui.charts.style import ChartStyle
from rltui.core.metrics.history import Curve
from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.core.spaces import Array

MAX_CURVES = 6
CURVE_COLORS = ("accent", "warn", "good", "bad", "cool", "text")
CURVE_MARKERS = "*o+x#%"
MIN_CURVE_HEIGHT_FRACTION = 0.4


def draw_overlay(
    canvas: Canvas, curves: Sequence[Curve], style: ChartStyle, solved_at: float | None = None, end_step: float = 0
) -> None:
    """Plot the first MAX_CURVES of `curves`, with a legend.

    Args:
        canvas: The target.
        curves: The first is drawn on top, with its min-max band. In full color, the second has a band too.
        style: The characters and colors to use.
        solved_at: The reward threshold, drawn as a horizontal line.
        end_step: The x axis extends at least to this step.
    """
    curves = curves[:MAX_CURVES]
    use_markers = style.ascii_only or not style.full_color
    legend_positions = _compute_legend_positions(curves, canvas.width, max_rows=max(canvas.height // 3, 1))
    legend_height = legend_positions[-1][1] + 1 if legend_positions else 1
    # Skip the first 2.5% of each curve: early values are often outliers that would flatten the rest.
    y_values = [curve.values[len(curve.values) // 40 :] for curve in curves]
    y_range = _compute_y_range(np.concatenate([*y_values, np.zeros(0)]), solved_at)
    x_range = (0, max(1, end_step, *(curve.steps[-1] for curve in curves if len(curve.steps))))
    axes = Axes(canvas.width, canvas.height - legend_height, x_range, y_range)

    band_colors = ("band", "surface") if style.full_color else (None,)
    for curve, band_color in reversed(list(zip(curves, band_colors, strict=False))):
        if curve.bounds and len(curve.steps):
            _draw_band(axes, curve.steps, curve.bounds, band_color)
    if solved_at is not None and y_range[0] <= solved_at <= y_range[1]:
        axes.plot_area.write_text(0, axes.get_row(solved_at), "╌" * axes.plot_area.width, "muted")
    lines = [
        Line(curve.steps, curve.values, CURVE_COLORS[index], CURVE_MARKERS[index] if use_markers else "braille")
        for index, curve in enumerate(curves)
    ]
    draw_lines(axes.plot_area, lines[::-1], x_range, y_range)
    axes.draw_frame(canvas, "steps")
    for index, (x, row, label_width) in enumerate(legend_positions):
        y = canvas.height - legend_height + row
        x = canvas.write_text(x, y, CURVE_MARKERS[index] if use_markers else "━", CURVE_COLORS[index])
        canvas.write_text(x + 1, y, truncate_text(curves[index].label, label_width), "muted")


def _compute_y_range(y_values: Array, reward_threshold: float | None) -> Range:
    """Include `reward_threshold` unless that leaves the curves less than MIN_CURVE_HEIGHT_FRACTION of the height."""
    data_range = compute_rounded_range(y_values, interval_count=8)
    if reward_threshold is None:
        return data_range
    full_range = compute_rounded_range(np.append(y_values, reward_threshold), interval_count=8)
    data_height, full_height = data_range[1] - data_range[0], full_range[1] - full_range[0]
    return full_range if not len(y_values) or data_height >= full_height * MIN_CURVE_HEIGHT_FRACTION else data_range


def _compute_legend_positions(curves: Sequence[Curve], width: int, max_rows: int) -> list[tuple[int, int, int]]:
    """Return the (x, row, label width) of each curve's legend entry."""
    full_entry_width = max((len(curve.label) for curve in curves), default=0) + 4
    fitting_columns = min((width - 1) // full_entry_width, len(curves))
    column_count = max(fitting_columns, math.ceil(len(curves) / max_rows), 1)
    entry_width = min((width - 1) // column_count, full_entry_width)
    grid_positions = (divmod(index, column_count) for index in range(len(curves)))
    return [(1 + column * entry_width, row, entry_width - 3) for row, column in grid_positions]


def _draw_band(axes: Axes, steps: Array, bounds: tuple[Array, Array], color: str | None) -> None:
    """Fill between the lower and upper `bounds` with `color`, or outline them with dots if `color` is None."""
    for column in range(axes.get_column(steps[0]), axes.get_column(steps[-1]) + 1):
        low, high = (float(np.interp(axes.get_x_value(column + 0.5), steps, bound)) for bound in bounds)
        if np.isfinite([low, high]).all():
            top, bottom = axes.get_row(high), axes.get_row(low)
            if color:
                axes.plot_area.fill_rectangle(column, top, 1, bottom - top + 1, color)
            else:
                axes.plot_area.write_text(column, top, "·", "faint")
                axes.plot_area.write_text(column, bottom, "·", "faint")
