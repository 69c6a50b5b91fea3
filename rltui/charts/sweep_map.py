"""A heatmap of the scores of a sweep over two settings."""

from collections.abc import Mapping, Sequence

import numpy as np

from rltui.charts.scales import compute_levels, compute_rounded_range
from rltui.charts.style import COLORMAP, ChartStyle, get_text_color
from rltui.core.rendering.canvas import Canvas
from rltui.core.spaces import Array
from rltui.utils.formatting import format_number

MIN_CELL_WIDTH = 8


def draw_sweep_map(
    labels: Mapping[str, Sequence[str]], scores: Array, style: ChartStyle, suffixes: Array | None = None
) -> Canvas:
    """Draw `scores`, of shape (row_count, column_count), on a new canvas that is sized to fit.

    `labels` maps the two setting names to their value labels: first the rows, then the columns. `suffixes` has a
    string to append to each score.
    """
    (row_setting, row_labels), (column_setting, column_labels) = labels.items()
    left = max(map(len, [row_setting, *row_labels])) + 2
    texts = np.char.add(np.vectorize(format_number)(scores), "" if suffixes is None else suffixes)
    cell_width = max(MIN_CELL_WIDTH, *(len(text) + 2 for text in (*column_labels, *texts.flat)))
    canvas = Canvas(left + max(cell_width * len(column_labels), len(column_setting) + 1), len(row_labels) + 2)
    canvas.write_text(left + 1, 0, column_setting, "muted")
    canvas.write_text(0, 1, row_setting, "muted")
    for column, label in enumerate(column_labels):
        canvas.write_right_aligned(left + (column + 1) * cell_width - 1, 1, label)
    levels = np.nan_to_num(compute_levels(scores, compute_rounded_range(scores)), nan=-1).astype(int)
    for row, label in enumerate(row_labels):
        canvas.write_right_aligned(left - 2, row + 2, label)
        for column, level in enumerate(levels[row]):
            is_shaded = level >= 0 and style.full_color
            color, background = (get_text_color(level), COLORMAP[level]) if is_shaded else ("text", None)
            text = f"{texts[row, column]} ".rjust(cell_width)
            canvas.write_text(left + column * cell_width, row + 2, text, color, background)
    return canvas
