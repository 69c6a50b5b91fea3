"""The frame of a plot: two axes with tick labels, and the plot area between them."""

from rltui.charts.scales import Range, compute_ticks
from rltui.core.rendering.canvas import Canvas
from rltui.utils.formatting import format_abbreviated, format_number

MIN_Y_AXIS_WIDTH = 6  # Columns for the tick labels and the axis line.
_MIN_X_TICK_SPACING = 11  # In columns.


class Axes:
    """Maps `x_range` and `y_range` to the cells of `plot_area`. `width` and `height` include the axes.

    With `logarithmic`, y values are powers of ten.
    """

    def __init__(self, width: int, height: int, x_range: Range, y_range: Range, logarithmic: bool = False) -> None:
        self.x_range, self.y_range = x_range, y_range
        area_height = max(height - 1, 2)
        positions = compute_ticks(y_range, max(area_height // 2, 2), integers_only=logarithmic)
        if len(positions) < 2 and not logarithmic:
            positions = list(y_range)
        self._y_ticks = {position: 10**position if logarithmic else position for position in positions}
        # The axis widens for the digits of large values, up to a quarter of the plot.
        label_widths = [len(format_number(value, 4)) for value in self._y_ticks.values() if abs(value) >= 1000]
        self.y_axis_width = max(min(max(label_widths, default=0) + 1, width // 4), MIN_Y_AXIS_WIDTH)
        self.plot_area = Canvas(max(width - self.y_axis_width, 2), area_height)

    def get_column(self, x: float) -> int:
        """Return the column of `plot_area` that contains `x`, clamped to `x_range`."""
        return _compute_cell_index(x, self.x_range, self.plot_area.width)

    def get_row(self, y: float) -> int:
        """Return the row of `plot_area` that contains `y`, clamped to `y_range`."""
        return self.plot_area.height - 1 - _compute_cell_index(y, self.y_range, self.plot_area.height)

    def get_x_value(self, column: float) -> float:
        """Return the x value at the left edge of `column` of `plot_area`."""
        return self.x_range[0] + (self.x_range[1] - self.x_range[0]) * column / self.plot_area.width

    def draw_frame(self, canvas: Canvas, x_unit: str) -> None:
        """Copy `plot_area` to `canvas` and draw both axes. `x_unit` labels the x axis."""
        canvas.paste_canvas(self.y_axis_width, 0, self.plot_area)
        self._draw_y_axis(canvas)
        self._draw_x_axis(canvas, x_unit)

    def _draw_y_axis(self, canvas: Canvas) -> None:
        axis_x = self.y_axis_width - 1
        for row in range(self.plot_area.height):
            canvas.write_text(axis_x, row, "│", "faint")
        for position, value in self._y_ticks.items():
            row = self.get_row(position)
            canvas.write_right_aligned(axis_x, row, format_number(value, 4, max_width=axis_x), "muted")
            canvas.write_text(axis_x, row, "┤", "faint")

    def _draw_x_axis(self, canvas: Canvas, unit: str) -> None:
        """The tick labels are written over the axis line, which saves a row."""
        axis_y = self.plot_area.height
        canvas.write_text(self.y_axis_width - 1, axis_y, "└" + "─" * self.plot_area.width, "faint")
        unit_x = canvas.write_right_aligned(canvas.width, axis_y, f" {unit}", "muted")
        for value in compute_ticks(self.x_range, self.plot_area.width // _MIN_X_TICK_SPACING, integers_only=True):
            label = f" {format_abbreviated(value, 4)} "
            label_x = self.y_axis_width + max(self.get_column(value) - len(label) // 2, 0)
            if label_x + len(label) < unit_x:
                canvas.write_text(label_x, axis_y, label, "muted")


def _compute_cell_index(value: float, value_range: Range, cell_count: int) -> int:
    low, high = value_range
    fraction = (min(max(value, low), high) - low) / (high - low)
    return min(int(fraction * cell_count), cell_count - 1)
