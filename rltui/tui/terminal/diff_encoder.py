"""Encodes screen updates as escape sequences for only the cells that changed. Textual resends whole regions."""

import colorsys
import math
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rich.cells import get_character_cell_size
from rich.color import Color, ColorSystem
from rich.color_triplet import ColorTriplet
from rich.segment import Segment
from rich.style import Style

from rltui.charts.style import COLORMAP, COLORMAP_256
from rltui.core.rendering.ascii import to_ascii_character

# The backlog is the time that the output encoded so far still needs at `bytes_per_second`.
MAX_BACKLOG_SECONDS = 3
CONGESTED_BACKLOG_SECONDS = 0.2


class SgrStyle(NamedTuple):
    """The parameters of a Select Graphic Rendition escape sequence."""

    attributes: str  # Each code has a leading semicolon: ";1;4" is bold and underlined.
    foreground: str  # Empty for a space, which matches any foreground color.
    background: str


Cell = tuple[str, SgrStyle]  # The second cell of a double-width character holds the empty string.
DEFAULT_STYLE = SgrStyle("", "39", "49")
UNKNOWN_CELL: Cell = ("\0", DEFAULT_STYLE)  # Differs from every real cell.
_UNKNOWN_POSITION = (-1, -1)
_COLOR_CUBE_LEVELS = (0, 95, 135, 175, 215, 255)  # Channel values of the 256-color palette's 6 × 6 × 6 cube.
_ANSI_CODES_BY_HUE = (1, 3, 2, 6, 4, 5)  # Red, yellow, green, cyan, blue and magenta.


class TerminalDiffEncoder:
    """Tracks the terminal's contents and encodes the difference from each update.

    Args:
        color_system: The color depth to emit, or None for no color.
        ascii_only: Whether to replace every non-ASCII character.
        bytes_per_second: The output rate that `is_congested` is measured against.
    """

    def __init__(self, color_system: ColorSystem | None, ascii_only: bool, bytes_per_second: float) -> None:
        self._color_system, self._ascii_only, self._bytes_per_second = color_system, ascii_only, bytes_per_second
        self._screen_cells: list[list[Cell]] = []
        self._size = (0, 0)
        self._backlog_end_time = 0.0
        self._get_sgr_style = lru_cache(4096)(self._build_sgr_style)
        self._get_cells = lru_cache(4096)(self._build_cells)

    @property
    def is_congested(self) -> bool:
        """Whether recent output has exceeded `bytes_per_second`, so that optional redraws should be skipped."""
        return self._backlog_end_time > time.monotonic() + CONGESTED_BACKLOG_SECONDS

    def invalidate_screen(self) -> None:
        """Discard the tracked contents, so that the next update is sent in full."""
        self._size = (0, 0)

    def encode_update(self, size: tuple[int, int], spans: Iterable[tuple[int, int, Iterable[Segment]]]) -> str:
        """Return the output that displays each (x, y, segments) of `spans` on a screen of `size` (width, height)."""
        width, height = size
        if size != self._size:
            self._size, self._screen_cells = size, [[UNKNOWN_CELL] * width for _ in range(height)]
        parts: list[str] = []
        active_style = DEFAULT_STYLE
        cursor = _UNKNOWN_POSITION
        for left, y, segments in spans:
            if y >= height:
                continue
            row = self._screen_cells[y]
            cells = [cell for text, style, _ in segments for cell in self._get_cells(text, style)][: width - left]
            if cells == row[left : left + len(cells)]:
                continue
            for x, cell in enumerate(cells, left):
                if cell == row[x]:
                    continue
                row[x] = cell
                character, cell_style = cell
                if not character:
                    continue
                if cursor != (x, y):
                    can_move_right = cursor[1] == y and cursor[0] < x  # A relative move takes fewer bytes.
                    parts.append(f"\x1b[{x - cursor[0]}C" if can_move_right else f"\x1b[{y + 1};{x + 1}H")
                if not cell_style.foreground:
                    cell_style = SgrStyle(cell_style.attributes, active_style.foreground, cell_style.background)
                if cell_style != active_style:
                    parts.append(_encode_style_change(active_style, cell_style))
                    active_style = cell_style
                parts.append(character)
                # Terminals disagree on the width of some wide characters, so the cursor is repositioned after one.
                cursor = (x + 1, y) if character < "\u3000" else _UNKNOWN_POSITION
        output = "".join(parts) + ("\x1b[m" if active_style != DEFAULT_STYLE else "")
        self._extend_backlog(len(output.encode()))
        return output

    def _extend_backlog(self, byte_count: int) -> None:
        now = time.monotonic()
        end_time = max(self._backlog_end_time, now) + byte_count / self._bytes_per_second
        self._backlog_end_time = min(end_time, now + MAX_BACKLOG_SECONDS)

    def _build_cells(self, text: str, style: Style | None) -> list[Cell]:
        sgr_style = self._get_sgr_style(style) if style else DEFAULT_STYLE
        # A space shows only its background, unless it is underlined (4) or reversed (7).
        shows_foreground = "4" in sgr_style.attributes or "7" in sgr_style.attributes
        space_cell = (" ", sgr_style if shows_foreground else SgrStyle("", "", sgr_style.background))
        cells: list[Cell] = []
        for character in text:
            character_width = get_character_cell_size(character)
            if self._ascii_only:
                replacement = to_ascii_character(character)
                cells += [space_cell if replacement == " " else (replacement, sgr_style)] * character_width
            elif character_width:
                cells.append(space_cell if character == " " else (character, sgr_style))
                if character_width == 2:
                    cells.append(("", sgr_style))
            elif cells and character.isprintable():  # A combining character shares the previous cell.
                cells[-1] = (cells[-1][0] + character, sgr_style)
        return cells

    def _build_sgr_style(self, style: Style) -> SgrStyle:
        reverse = style.reverse
        if self._color_system is None and style.bgcolor and not style.bgcolor.is_default:
            # Without color, a bright background becomes reverse video, so that highlights stay visible.
            reverse = reverse or sum(style.bgcolor.get_truecolor()) > 330
        flags = {1: style.bold, 2: style.dim, 3: style.italic, 4: style.underline, 7: reverse}
        return SgrStyle(
            "".join(f";{code}" for code, enabled in flags.items() if enabled),
            self._encode_color(style.color, is_foreground=True),
            self._encode_color(style.bgcolor, is_foreground=False),
        )

    def _encode_color(self, color: Color | None, is_foreground: bool) -> str:
        if color is None or self._color_system is None or color.is_default:
            return DEFAULT_STYLE.foreground if is_foreground else DEFAULT_STYLE.background
        if self._color_system is ColorSystem.STANDARD and color.triplet:
            color = _quantize_to_16_colors(color, is_foreground)
        elif self._color_system is ColorSystem.EIGHT_BIT and color.triplet:
            color = _quantize_to_256_colors(color.triplet)
        return ";".join(color.downgrade(self._color_system).get_ansi_codes(is_foreground))


def _encode_style_change(current: SgrStyle, target: SgrStyle) -> str:
    codes = []
    if target.attributes != current.attributes:
        codes.append(f"0{target.attributes}")  # Code 0 resets the colors as well as the attributes.
        current = DEFAULT_STYLE
    if target.foreground != current.foreground:
        codes.append(target.foreground)
    if target.background != current.background:
        codes.append(target.background)
    return f"\x1b[{';'.join(codes)}m"


def _quantize_to_16_colors(color: Color, is_foreground: bool) -> Color:
    """Match `color` by hue. Matching by RGB distance would turn every pastel color gray."""
    hue, saturation, value = colorsys.rgb_to_hsv(*color.get_truecolor().normalized)
    if saturation > 0.3 and value > 0.3:
        bright_offset = 8 if is_foreground and value > 0.85 else 0
        return Color.from_ansi(_ANSI_CODES_BY_HUE[round(hue * 6) % 6] + bright_offset)
    gray_codes = (0, 8, 7, 15)  # From black to white.
    thresholds = (0.2, 0.55, 0.8) if is_foreground else (0.25, 0.55, 0.85)
    return Color.from_ansi(gray_codes[sum(value > threshold for threshold in thresholds)])


def _quantize_to_256_colors(color: ColorTriplet) -> Color:
    """Match `color` to the nearest cube color or gray. Rich's conversion turns a faint tint into a saturated color."""
    if color.hex in COLORMAP:
        return Color.from_ansi(COLORMAP_256[COLORMAP.index(color.hex)])
    red, green, blue = (min(range(6), key=lambda level: abs(_COLOR_CUBE_LEVELS[level] - channel)) for channel in color)
    gray_index = min(max(round((sum(color) / 3 - 8) / 10), 0), 23)  # The 24 grays are 8, 18, ..., 238.
    candidates = (Color.from_ansi(16 + 36 * red + 6 * green + blue), Color.from_ansi(232 + gray_index))
    return min(candidates, key=lambda candidate: math.dist(candidate.get_truecolor(), color))
