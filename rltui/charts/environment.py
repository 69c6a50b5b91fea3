"""One time step of an environment: by its renderer, else as its rendered frame, else as a gauge per axis."""

import numpy as np
from rich.text import Text

from rltui.charts.scene import draw_scene
from rltui.charts.style import LEVEL_COUNT, ChartStyle
from rltui.core.rendering.canvas import BLANK_CELL, Canvas, CellStyle, truncate_text
from rltui.core.rendering.scene import Scene
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.core.vector.buffers import TimeStep
from rltui.utils.formatting import format_number

COLOR_QUANTIZATION_STEP = 17  # Channels are rounded to multiples of this, since each color change costs bandwidth.
_SAMPLES_PER_AXIS = 3  # Each output pixel is the mean of 3 × 3 source pixels.


def draw_environment(canvas: Canvas, task: Task, time_step: TimeStep, style: ChartStyle) -> object:
    """Draw `time_step` of `task`. Returns the result of `task.renderer` (a `TileLayout` for a grid), else None."""
    if canvas.width < 8 or canvas.height < 3:
        return None
    if task.renderer:
        return task.renderer(canvas, time_step)
    frame = time_step.rendered_frame
    if isinstance(frame, Scene):
        draw_scene(canvas, frame, style)
    elif isinstance(frame, str):
        _draw_text(canvas, frame)
    elif frame is not None and frame.ndim == 3 and frame.size and frame.shape[2] >= 3:
        _draw_pixels(canvas, frame, style)
    else:
        _draw_gauges(canvas, task, time_step.observation)
    return None


def _draw_text(canvas: Canvas, ansi_text: str) -> None:
    lines = Text.from_ansi(ansi_text.strip("\n")).split()[: canvas.height]
    left = max((canvas.width - max((line.cell_len for line in lines), default=0)) // 2, 0)
    for y, line in enumerate(lines, (canvas.height - len(lines)) // 2):
        line.expand_tabs()
        canvas.write_text(left, y, line.plain)
        for start, end, span_style in line.spans:
            rich_colors = (getattr(span_style, name, None) for name in ("color", "bgcolor"))
            color, background = (rich_color and rich_color.get_truecolor().hex for rich_color in rich_colors)
            x = left + line[:start].cell_len
            canvas.write_text(x, y, line.plain[start:end], color or "text", background, bold=True)


def _draw_pixels(canvas: Canvas, image: Array, style: ChartStyle) -> None:
    """Draw `image`, of shape (height, width, channels), scaled to fit, with two pixels stacked in each cell."""
    image_height, image_width = image.shape[:2]
    scale = min(canvas.width / image_width, 2 * canvas.height / image_height)
    width, height = max(int(image_width * scale), 1), max(int(image_height * scale / 2), 1)
    pixels = np.clip(np.nan_to_num(_resize_image(image, 2 * height, width)), 0, 255)
    pixels = (pixels / COLOR_QUANTIZATION_STEP).round().astype(int) * COLOR_QUANTIZATION_STEP
    output = Canvas(width, height)
    if style.full_color:
        character = " " if style.ascii_only else "▀"
        colors = [["#{:02x}{:02x}{:02x}".format(*pixel) for pixel in row] for row in pixels.tolist()]
        for row, upper_colors, lower_colors in zip(output.cells, colors[::2], colors[1::2], strict=True):
            row[:] = [(character, CellStyle(*pair)) for pair in zip(upper_colors, lower_colors, strict=True)]
    else:
        # Shade by contrast with the median brightness, which is taken to be the background.
        brightness = pixels.mean(axis=2)
        contrast = np.abs(brightness - np.median(brightness))
        pixel_levels = contrast * (LEVEL_COUNT - 1) / max(contrast.max(), 1)
        cell_levels = pixel_levels.reshape(height, 2, width).max(axis=1).astype(int)
        for row, levels in zip(output.cells, cell_levels.tolist(), strict=True):
            row[:] = [style.get_level_cell(level) if level else BLANK_CELL for level in levels]
    canvas.paste_canvas((canvas.width - width) // 2, (canvas.height - height) // 2, output)


def _resize_image(image: Array, height: int, width: int) -> Array:
    """Resample the RGB channels of `image` to shape (`height`, `width`, 3)."""
    row_count, column_count = _SAMPLES_PER_AXIS * height, _SAMPLES_PER_AXIS * width
    rows = np.arange(row_count) * image.shape[0] // row_count
    columns = np.arange(column_count) * image.shape[1] // column_count
    samples = image[rows][:, columns, :3]
    return samples.reshape(height, _SAMPLES_PER_AXIS, width, _SAMPLES_PER_AXIS, 3).mean(axis=(1, 3))


def _draw_gauges(canvas: Canvas, task: Task, observation: Array) -> None:
    axes = task.spaces.axes[: canvas.height]
    label_width = min(max(len(axis.name) for axis in axes), canvas.width // 3) + 1
    gauge_width = max(canvas.width - label_width - 8, 1)
    top = (canvas.height - len(axes)) // 2
    for y, (axis, value) in enumerate(zip(axes, observation, strict=False), top):
        fraction = min(max((value - axis.low) / (axis.high - axis.low or 1), 0), 1)
        canvas.write_text(0, y, truncate_text(axis.name, label_width - 1), "muted")
        canvas.write_text(label_width, y, "─" * gauge_width, "faint")
        canvas.write_text(label_width + round(fraction * (gauge_width - 1)), y, "●", "accent")
        canvas.write_right_aligned(canvas.width, y, format_number(value, max_width=7))
