"""The heatmap over two axes of the observation space."""

import math

from rltui.charts import projection
from rltui.charts.heatmap_cells import Cell, CellRenderer, HeatmapData, HeatmapResult, HeatmapView
from rltui.charts.scales import HysteresisColorScale
from rltui.charts.style import COLORMAP, DARK_COLOR, LIGHT_COLOR, ChartStyle
from rltui.core.rendering.canvas import Canvas, CellStyle, truncate_text
from rltui.core.spaces import Array, Axis
from rltui.utils.formatting import drop_leading_zero, format_abbreviated

Y_LABEL_WIDTH = 6
MAX_COLUMNS, MAX_ROWS = 56, 40  # A finer grid would have too few sampled observations per bin, and look noisy.


def draw_axes_map(
    canvas: Canvas, data: HeatmapData, view: HeatmapView, style: ChartStyle, color_scale: HysteresisColorScale
) -> HeatmapResult:
    """Draw `data` over the observation axes `view.axis_indices`. See `draw_heatmap` for the parameters."""
    policy, (x_index, y_index) = data.policy, view.axis_indices
    width, height = canvas.width - Y_LABEL_WIDTH, canvas.height - 2
    # Action symbols need a whole character; colors need only half of one.
    pixels_per_row = 2 if style.half_blocks and (view.mode != "policy" or policy.output_type == "action") else 1
    pixel_height = height * pixels_per_row
    bin_limits = (_limit_bin_count(width, MAX_COLUMNS), _limit_bin_count(pixel_height, MAX_ROWS))
    policy_projection, x_edges, y_edges = data.get_cached(
        (view.axis_indices, bin_limits), lambda: _project_onto_axes(data, view.axis_indices, *bin_limits)
    )
    layout = policy_projection.layout
    row_count, column_count = layout.row_count, layout.column_count
    renderer = CellRenderer(policy_projection, data, view, style, color_scale)
    result = HeatmapResult((row_count, column_count))

    column_by_x = [x * column_count // width for x in range(width)]
    for y in range(height):
        upper_row = pixels_per_row * y * row_count // pixel_height
        lower_row = (pixels_per_row * (y + 1) - 1) * row_count // pixel_height
        cells = [
            _merge_half_blocks(renderer.render_cell(upper_row, column), renderer.render_cell(lower_row, column))
            for column in range(column_count)
        ]
        canvas.cells[y][Y_LABEL_WIDTH:] = [cells[column] for column in column_by_x]
        if renderer.is_categorical and style.full_color:
            _remove_repeated_symbols(canvas.cells[y], column_by_x)
        result.cells.update(((Y_LABEL_WIDTH + x, y), (upper_row, column)) for x, column in enumerate(column_by_x))

    def find_grid_cell(observation: Array) -> tuple[int, int]:
        return divmod(int(layout.get_cell_indices(observation[None])[0]), column_count)

    def get_canvas_position(row: int, column: int) -> tuple[int, int]:
        return Y_LABEL_WIDTH + int((column + 0.5) * width / column_count), int((row + 0.5) * height / row_count)

    result.locate_observation = lambda observation: get_canvas_position(*find_grid_cell(observation))
    cursor = view.cursor
    if not cursor and view.highlighted_entry:
        cursor = find_grid_cell(view.highlighted_entry[0])
    if cursor:
        row, column = min(cursor[0], row_count - 1), min(cursor[1], column_count - 1)
        canvas.write_text(*get_canvas_position(row, column), "+", DARK_COLOR, LIGHT_COLOR, bold=True)
        result.readout = renderer.format_readout(row, column)

    if y_index != x_index:
        _draw_y_labels(canvas, policy.spaces.axes[y_index], y_edges, height)
    _draw_x_labels(canvas, policy.spaces.axes[x_index], x_edges, width, height)
    renderer.draw_legend(canvas)
    return result


def _limit_bin_count(pixel_count: int, max_bins: int) -> int:
    """Return the bin count for the smallest whole number of pixels per bin that stays within `max_bins`."""
    return pixel_count // math.ceil(pixel_count / max_bins)


def _project_onto_axes(
    data: HeatmapData, axis_indices: tuple[int, int], max_columns: int, max_rows: int
) -> tuple[projection.PolicyProjection, Array, Array]:
    policy, observations, (x_index, y_index) = data.policy, data.visits.observations, axis_indices
    x_edges = projection.compute_bin_edges(policy, x_index, observations[:, x_index], max_columns)
    y_edges = projection.compute_bin_edges(policy, y_index, observations[:, y_index], max_rows)
    if y_index == x_index:  # A one-dimensional observation is drawn as a single row.
        y_edges = y_edges[[0, -1]]
    layout = projection.create_axes_layout(policy.spaces.axes, axis_indices, x_edges, y_edges)
    return projection.project_policy(policy, data.visits, layout), x_edges, y_edges


def _format_axis_limits(axis: Axis, edges: Array) -> tuple[str, str]:
    padding = 0.5 * axis.discrete  # The bins of a discrete axis are centered on its integers.
    return format_abbreviated(edges[0] + padding, 2), format_abbreviated(edges[-1] - padding, 2)


def _draw_y_labels(canvas: Canvas, axis: Axis, edges: Array, height: int) -> None:
    label_width = Y_LABEL_WIDTH - 1
    low, high = _format_axis_limits(axis, edges)
    canvas.write_right_aligned(label_width, 0, drop_leading_zero(high, label_width), "muted")
    canvas.write_right_aligned(label_width, height - 1, drop_leading_zero(low, label_width), "muted")
    name = axis.name if len(axis.name) <= label_width else axis.name[:3] + "."
    canvas.write_right_aligned(label_width, (height - 1) // 2, name)


def _draw_x_labels(canvas: Canvas, axis: Axis, edges: Array, width: int, y: int) -> None:
    low, high = _format_axis_limits(axis, edges)
    canvas.write_text(Y_LABEL_WIDTH, y, low, "muted")
    canvas.write_right_aligned(canvas.width, y, high, "muted")
    name = truncate_text(axis.name, width - 12)
    canvas.write_text(Y_LABEL_WIDTH + (width - len(name)) // 2, y, name)


def _remove_repeated_symbols(row: list[Cell], column_by_x: list[int]) -> None:
    """Keep the center symbol of each bin that is at least 3 characters wide, else every third symbol."""
    bin_width = len(column_by_x) / (column_by_x[-1] + 1)
    for x, column in enumerate(column_by_x):
        keep_symbol = x == int((column + 0.5) * bin_width) if bin_width >= 3 else x % 3 == 1
        if not keep_symbol:
            row[Y_LABEL_WIDTH + x] = (" ", row[Y_LABEL_WIDTH + x][1])


def _merge_half_blocks(upper: Cell, lower: Cell) -> Cell:
    """Combine the background colors of `upper` and `lower` into one half-block character."""
    if upper == lower:
        return upper
    upper_color, lower_color = upper[1].background, lower[1].background
    if upper_color:
        return "▀", CellStyle(upper_color, lower_color)
    return "▄", CellStyle(lower_color or COLORMAP[0])
