"""A grid of styled characters that renderers and charts draw on and the app displays.

Canvas coordinates are in cells: `x` is the column, `y` is the row, and (0, 0) is the top left.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise, product
from typing import NamedTuple

from rich.cells import cell_len, get_character_cell_size, set_cell_size

Point = tuple[float, float]
BRAILLE_BASE = 0x2800  # The code point of the empty Braille pattern. The low 8 bits select its dots.
_BRAILLE_DOT_MASKS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))  # Indexed by [row][column].
_MAX_LINE_STEPS = 2000  # Bounds the drawing time when an endpoint lies far outside the canvas.
_MAX_TILE_HEIGHT = 5


class CellStyle(NamedTuple):
    """The style of one cell. `color` and `background` are "#rrggbb" or a role that the theme resolves.

    The roles are text, muted, faint, accent, good, warn, bad, cool, band (a faint accent) and surface.
    """

    color: str = "text"
    background: str | None = None
    bold: bool = False


BLANK_CELL = (" ", CellStyle())


def sanitize_text(text: str) -> str:
    """Replace each non-printable character of `text` with "?", so that it carries no terminal control codes."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else "?" for character in text)


def truncate_text(text: str, width: int) -> str:
    """Truncate `text` to `width` cells, ending with an ellipsis if anything was removed."""
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)) + "…"


class Canvas:
    """A `width` × `height` grid. `cells[y][x]` is a (character, style) pair.

    A double-width character is followed by a cell whose character is the empty string.
    """

    def __init__(self, width: int, height: int) -> None:
        self.width = max(width, 0)
        self.height = max(height, 0)
        self.cells = [[BLANK_CELL] * self.width for _ in range(self.height)]

    def write_text(
        self,
        x: int,
        y: int,
        text: str,
        color: str = "text",
        background: str | None = None,
        bold: bool = False,
    ) -> int:
        """Write `text` from column `x` of row `y`, clipped to the canvas. Returns the column after the text.

        If `background` is None, each cell keeps its current background.
        """
        if not 0 <= y < self.height:
            return x
        row, style = self.cells[y], CellStyle(color, background, bold)
        for character in sanitize_text(text):
            # Every printable character below U+0300 is one cell wide, which skips the slower lookup.
            character_width = 1 if character < "\u0300" else get_character_cell_size(character)
            if character_width and 0 <= x <= self.width - character_width:
                current_background = row[x][1].background
                if current_background and not background:
                    row[x] = (character, CellStyle(color, current_background, bold))
                else:
                    row[x] = (character, style)
                if character_width == 2:
                    row[x + 1] = ("", row[x][1])
            x += character_width
        return x

    def write_right_aligned(self, end: int, y: int, text: str, color: str = "text", bold: bool = False) -> int:
        """Write `text` on row `y` so that it ends just before column `end`. Returns its first column."""
        start = end - cell_len(text)
        self.write_text(start, y, text, color, bold=bold)
        return start

    def write_centered(self, y: int, text: str, color: str = "text", bold: bool = False) -> None:
        """Write `text` centered on row `y`, truncated to the canvas width."""
        x = max((self.width - cell_len(text)) // 2, 0)
        self.write_text(x, y, truncate_text(text, self.width), color, bold=bold)

    def fill_rectangle(self, x: int, y: int, width: int, height: int, background: str) -> None:
        """Fill `width` × `height` cells, with (`x`, `y`) at the top left, with spaces on `background`."""
        left, right = max(x, 0), min(x + width, self.width)
        cells = [(" ", CellStyle(background=background))] * (right - left)
        for row in self.cells[max(y, 0) : max(y + height, 0)]:
            row[left:right] = cells

    def paste_canvas(self, x: int, y: int, source: "Canvas") -> None:
        """Copy `source` with its top left at (`x`, `y`), clipped on the right and at the bottom."""
        for row, source_row in zip(self.cells[y:], source.cells, strict=False):
            row[x : x + source.width] = source_row[: max(self.width - x, 0)]

    def iter_segments(self, y: int) -> Iterator[tuple[str, CellStyle]]:
        """Yield (text, style) for each run of equally styled cells in row `y`."""
        for style, cells in groupby(self.cells[y], key=lambda cell: cell[1]):
            yield "".join([character for character, _ in cells]), style

    def to_text(self) -> str:
        """Return the characters without styles, one line per row."""
        return "\n".join("".join(character for character, _ in row) for row in self.cells)


class BrailleCanvas:
    """Draws on `canvas` with Braille dots, 2 × 4 per cell, in world coordinates with y pointing up.

    `x_range` and `y_range` are the (low, high) world coordinates at the edges of the canvas.
    """

    def __init__(self, canvas: Canvas, x_range: Point, y_range: Point) -> None:
        self.canvas = canvas
        self._left, self._top = x_range[0], y_range[1]
        self.x_scale = (2 * canvas.width - 1) / (x_range[1] - x_range[0])  # Dots per world unit.
        self.y_scale = (4 * canvas.height - 1) / (y_range[1] - y_range[0])

    @classmethod
    def create_centered(cls, canvas: Canvas, radius: float) -> "BrailleCanvas":
        """Center the origin, with equal x and y scales and every point within `radius` world units visible."""
        units_per_dot = radius / min(canvas.width, 2 * canvas.height)
        half_width, half_height = canvas.width * units_per_dot, 2 * canvas.height * units_per_dot
        return cls(canvas, (-half_width, half_width), (-half_height, half_height))

    def locate_cell(self, x: float, y: float) -> tuple[int, int]:
        """Return the canvas (column, row) that contains the world point (`x`, `y`)."""
        dot_x, dot_y = self._locate_dot(x, y)
        return dot_x // 2, dot_y // 4

    def draw_line(self, points: Iterable[Point], color: str, thick: bool = False) -> None:
        """Draw a polyline through the world `points`: one dot wide, or two if `thick`."""
        for (x0, y0), (x1, y1) in pairwise(self._locate_dot(*point) for point in points):
            step_count = max(abs(x1 - x0), abs(y1 - y0), 1)
            x_offset, y_offset = (1, 0) if abs(y1 - y0) > abs(x1 - x0) else (0, 1)
            for step in range(min(step_count, _MAX_LINE_STEPS) + 1):
                x, y = round(x0 + (x1 - x0) * step / step_count), round(y0 + (y1 - y0) * step / step_count)
                self._set_dot(x, y, color)
                if thick:
                    self._set_dot(x + x_offset, y + y_offset, color)

    def draw_disc(self, x: float, y: float, radius_dots: float, color: str) -> None:
        """Draw a filled circle at the world point (`x`, `y`). `radius_dots` keeps it round at any scale."""
        center_x, center_y = self._locate_dot(x, y)
        offsets = range(-int(radius_dots), int(radius_dots) + 1)
        for dx in offsets:
            for dy in offsets:
                if math.hypot(dx, dy) <= radius_dots:
                    self._set_dot(center_x + dx, center_y + dy, color)

    def _locate_dot(self, x: float, y: float) -> tuple[int, int]:
        return round((x - self._left) * self.x_scale), round((self._top - y) * self.y_scale)

    def _set_dot(self, x: int, y: int, color: str) -> None:
        if 0 <= x < 2 * self.canvas.width and 0 <= y < 4 * self.canvas.height:
            row = self.canvas.cells[y // 4]
            character, style = row[x // 2]
            # A cell has one color, so dots of another color are discarded.
            dots = ord(character) - BRAILLE_BASE if "⠀" <= character <= "⣿" and style.color == color else 0
            dots |= _BRAILLE_DOT_MASKS[y % 4][x % 2]
            row[x // 2] = (chr(BRAILLE_BASE + dots), CellStyle(color, style.background))


class TileLayout(NamedTuple):
    """The position and size, in cells, of a grid's tiles. `rows` and `columns` are the visible part of the grid."""

    left: int
    top: int
    tile_width: int
    tile_height: int
    rows: range
    columns: range

    @classmethod
    def fit_grid(
        cls, width: int, height: int, row_count: int, column_count: int, follow: tuple[int, int] = (0, 0)
    ) -> "TileLayout":
        """Center a `row_count` × `column_count` grid of roughly square tiles in `width` × `height` cells.

        A grid that does not fit is scrolled so that the tile at `follow`, a (row, column), is visible.
        """
        tile_height = max(1, min(height // row_count, (width // column_count + 1) // 2, _MAX_TILE_HEIGHT))
        tile_width = max(1, min(width // column_count, 2 * tile_height + 3))
        visible_rows = _compute_visible_range(row_count, height, follow[0])
        visible_columns = _compute_visible_range(column_count, width, follow[1])
        left = (width - tile_width * len(visible_columns)) // 2
        top = (height - tile_height * len(visible_rows)) // 2
        return cls(left, top, tile_width, tile_height, visible_rows, visible_columns)

    def iter_visible_tiles(self) -> Iterator[tuple[int, int]]:
        """Yield the (row, column) of each visible tile."""
        return product(self.rows, self.columns)

    def get_tile_bounds(self, row: int, column: int) -> tuple[int, int, int, int]:
        """Return the (x, y, width, height), in cells, of the tile at `row` and `column`."""
        x = self.left + (column - self.columns.start) * self.tile_width
        y = self.top + (row - self.rows.start) * self.tile_height
        return x, y, self.tile_width, self.tile_height

    def get_tile_center(self, row: int, column: int) -> tuple[int, int]:
        """Return the (x, y) of the center cell of the tile at `row` and `column`."""
        x, y, width, height = self.get_tile_bounds(row, column)
        return x + (width - 1) // 2, y + (height - 1) // 2


def _compute_visible_range(item_count: int, capacity: int, target_index: int) -> range:
    """Return at most `capacity` consecutive indices that include `target_index`.

    The range scrolls by half of `capacity` at a time, so that the view does not move on every step.
    """
    stride = max(capacity // 2, 1)
    aligned_start = (target_index - capacity // 4) // stride * stride
    start = max(0, min(aligned_start, item_count - capacity))
    return range(start, min(start + capacity, item_count))
