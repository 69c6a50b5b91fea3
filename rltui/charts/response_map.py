"""The heatmap for many dimensions: each action as a signed bar, beside its sensitivity to each observation axis."""

from functools import partial
from typing import NamedTuple

import numpy as np

from rltui.charts.heatmap_cells import HeatmapData, HeatmapResult, HeatmapView, draw_color_bar
from rltui.charts.scales import HysteresisColorScale
from rltui.charts.sensitivity import Sensitivity, compute_sensitivity
from rltui.charts.style import LEVEL_COUNT, ChartStyle
from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.core.spaces import Array, Spaces
from rltui.policies.base import Policy
from rltui.utils.formatting import format_number

MIN_AXES, MAX_AXES = 9, 512  # Two axes represent a smaller space well, and a larger one is too slow to differentiate.
MAX_LABEL_WIDTH = 12
MAX_BAR_HALF_WIDTH = 8
MAX_COLUMN_WIDTH = 4
MIN_COLOR_BAR_ROWS = 5  # With fewer rows below the matrix, all of them are used for axis names.
MIN_SIGN_CONSISTENCY = 0.8  # The ratio of the mean change to the mean absolute change, above which a sign is shown.


class _Layout(NamedTuple):
    action_indices: range  # One for each row.
    axis_indices: list[int]  # One for each column.
    row_height: int
    column_width: int
    label_width: int
    bar_half_width: int

    @property
    def bar_center(self) -> int:
        return self.label_width + 1 + self.bar_half_width

    @property
    def matrix_left(self) -> int:
        return self.bar_center + self.bar_half_width + 2

    def get_column_center(self, column: int) -> int:
        """Return the canvas x of the middle of the matrix's `column`."""
        return self.matrix_left + column * self.column_width + (self.column_width - 1) // 2


def supports_response_map(spaces: Spaces) -> bool:
    """Return whether `spaces` has continuous actions, and too many continuous axes for a two-axis projection."""
    continuous_count = sum(not axis.discrete for axis in spaces.axes)
    return spaces.actions.continuous and continuous_count >= MIN_AXES and len(spaces.axes) <= MAX_AXES


def draw_response_map(
    canvas: Canvas, data: HeatmapData, view: HeatmapView, style: ChartStyle, color_scale: HysteresisColorScale
) -> HeatmapResult:
    """Draw one row for each action and one column for each axis. See `draw_heatmap` for the parameters."""
    spaces = data.policy.spaces
    sensitivity = data.get_cached(Sensitivity, lambda: compute_sensitivity(data.policy, data.visits))
    # The extra element starts the color scale at zero.
    levels = color_scale.assign_levels(np.append(sensitivity.magnitudes, 0), view.mode)[:-1]
    levels = levels.reshape(sensitivity.magnitudes.shape)
    layout = _compute_layout(canvas, spaces, levels, view.cursor[0] if view.cursor else 0)
    result = HeatmapResult(
        (spaces.actions.count, len(layout.axis_indices)), draw_agent=partial(_draw_action_bars, data.policy, layout)
    )
    if len(layout.axis_indices) < len(spaces.axes):
        result.note = f"{len(layout.axis_indices)}/{len(spaces.axes)}"
    is_sign_shown = np.abs(sensitivity.means) > MIN_SIGN_CONSISTENCY * sensitivity.magnitudes
    is_sign_shown &= levels >= LEVEL_COUNT // 4
    for row, action in enumerate(layout.action_indices):
        top = row * layout.row_height
        canvas.write_text(0, top, _abbreviate_name(spaces.actions.names[action], layout.label_width), "muted")
        canvas.write_text(layout.bar_center, top, "│", "faint")
        for column, axis in enumerate(layout.axis_indices):
            left, level = layout.matrix_left + column * layout.column_width, int(levels[action, axis])
            character, cell_style = style.get_level_cell(max(level, 0))
            for y in range(top, top + layout.row_height):
                if level >= 0:
                    canvas.write_text(left, y, character * layout.column_width, *cell_style)
                result.cells |= {(left + offset, y): (action, column) for offset in range(layout.column_width)}
            center = layout.get_column_center(column)
            if view.cursor == (action, column):
                canvas.write_text(center, top, "○", "#ffffff", "#d9342b", bold=True)
                result.readout = _format_readout(spaces, sensitivity, action, axis)
            elif style.full_color and is_sign_shown[action, axis]:
                canvas.write_text(center, top, "+" if sensitivity.means[action, axis] > 0 else "−", *cell_style)
    footer_rows = range(len(layout.action_indices) * layout.row_height, canvas.height)
    if not len(data.visits.counts):
        canvas.write_centered(footer_rows[len(footer_rows) // 2], "nothing learnt yet", "faint")
        return result
    if len(footer_rows) >= MIN_COLOR_BAR_ROWS:
        draw_color_bar(canvas, style, color_scale.value_range, "change per std")
        footer_rows = footer_rows[:-1]
    _draw_axis_names(canvas, spaces, layout, levels, footer_rows)
    return result


def _compute_layout(canvas: Canvas, spaces: Spaces, levels: Array, cursor_row: int) -> _Layout:
    """Scroll the rows to `cursor_row`. If not all axes fit, keep those with the highest `levels`, in their order."""
    action_count = len(levels)
    label_width = min(max(map(len, spaces.actions.names)), MAX_LABEL_WIDTH, canvas.width // 4)
    bar_half_width = min(max(canvas.width // 10, 2), MAX_BAR_HALF_WIDTH)
    matrix_width = max(canvas.width - label_width - 2 * bar_half_width - 3, 1)
    axis_indices = sorted(_rank_columns(levels)[:matrix_width])
    column_width = min(matrix_width // len(axis_indices), MAX_COLUMN_WIDTH)
    spare_width = matrix_width - column_width * len(axis_indices)
    row_count = min(action_count, canvas.height - 1)
    first_action = min(max(cursor_row - row_count + 1, 0), action_count - row_count)
    return _Layout(
        range(first_action, first_action + row_count),
        axis_indices,
        row_height=2 if canvas.height > 2 * row_count + len(axis_indices) else 1,
        column_width=column_width,
        label_width=label_width,
        bar_half_width=min(bar_half_width + spare_width // 2, MAX_BAR_HALF_WIDTH),
    )


def _draw_axis_names(canvas: Canvas, spaces: Spaces, layout: _Layout, levels: Array, rows: range) -> None:
    """Name the columns with the highest `levels`, one on each of `rows`, with a line from the name to its column."""
    columns = sorted(_rank_columns(levels[:, layout.axis_indices])[: len(rows)])
    for y, column in zip(rows, columns, strict=False):
        x = layout.get_column_center(column)
        for line_y in range(rows.start, y):
            canvas.write_text(x, line_y, "│", "faint")
        canvas.write_text(x, y, "╯", "faint")
        canvas.write_right_aligned(x, y, truncate_text(spaces.axes[layout.axis_indices[column]].name, x), "muted")


def _rank_columns(levels: Array) -> list[int]:
    """Order the columns by their total level, descending. Levels have hysteresis, so the order seldom changes."""
    return np.argsort(-levels.sum(axis=0), kind="stable").tolist()


def _abbreviate_name(name: str, width: int) -> str:
    """Fit `name` in `width` cells by shortening its first word, as in "r thigh", since the last tells names apart."""
    first_word, space, rest = name.partition(" ")
    if rest:
        name = first_word[: max(width - len(rest) - 1, 1)] + space + rest
    return truncate_text(name, width)


def _format_readout(spaces: Spaces, sensitivity: Sensitivity, action: int, axis: int) -> str:
    axis_name, action_name = truncate_text(spaces.axes[axis].name, 20), truncate_text(spaces.actions.names[action], 20)
    if np.isnan(magnitude := sensitivity.magnitudes[action, axis]):
        return f"{axis_name} has not varied"
    mean = format_number(sensitivity.means[action, axis], 2)
    return f"1 std of {axis_name} changes action {action_name} by {format_number(magnitude, 2)} (signed mean {mean})"


def _draw_action_bars(policy: Policy, layout: _Layout, canvas: Canvas, observation: Array) -> None:
    """Draw the action for `observation` as bars from the middle of its range, with a resolution of half a cell."""
    actions = policy.spaces.actions
    outputs = policy.compute_outputs(observation[None]).action_outputs[0]
    fractions = np.clip(np.nan_to_num(2 * (outputs - actions.low) / np.subtract(actions.high, actions.low) - 1), -1, 1)
    for row, action in enumerate(layout.action_indices):
        full_cells, half_cells = divmod(round(2 * layout.bar_half_width * abs(float(fractions[action]))), 2)
        y = row * layout.row_height
        if fractions[action] > 0:
            canvas.write_text(layout.bar_center + 1, y, "━" * full_cells + "╸" * half_cells, "good")
        else:
            canvas.write_right_aligned(layout.bar_center, y, "╺" * half_cells + "━" * full_cells, "warn")
