"""The base class of dialogs."""

from functools import cache, cached_property
from typing import TypeVar

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.content import Content
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.strip import Strip

from rltui.core.rendering.canvas import sanitize_text
from rltui.tui.terminal.textual_patches import render_screen_strips

DIMMING_FACTOR = 0.6
Result = TypeVar("Result")


class Dialog(ModalScreen[Result]):
    """A modal screen whose backdrop is a static, dimmed copy of the screen below.

    Textual's translucent background is recomputed for each frame, which takes 30 ms.
    """

    def render_lines(self, crop: Region) -> list[Strip]:
        backdrop, blank_style = self._backdrop, self.rich_style
        rows = (backdrop[y] if y < len(backdrop) else Strip([]) for y in crop.line_range)
        return [row.crop_extend(crop.x, crop.right, blank_style) for row in rows]

    @cached_property
    def _backdrop(self) -> list[Strip]:
        stack, background = self.app.screen_stack, self.styles.background
        if self not in stack:
            return []
        return [
            Strip([Segment(text, style and _dim_style(style, background)) for text, style, _ in row], row.cell_length)
            for row in render_screen_strips(stack[stack.index(self) - 1])
        ]


def to_plain_content(text: str) -> Content:
    """Convert `text` to content that is never parsed as markup, replacing unprintable characters."""
    return Content("\n".join(map(sanitize_text, text.split("\n"))))


@cache
def _dim_style(style: Style, target: Color) -> Style:
    foreground, background = (
        color and Color.from_rich_color(color).blend(target, DIMMING_FACTOR).rich_color
        for color in (style.color, style.bgcolor)
    )
    return Style(color=foreground, bgcolor=background, bold=style.bold)
