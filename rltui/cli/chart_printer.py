"""Printing a chart to stdout, outside the app."""

import sys

from rich.console import Console
from rich.style import Style
from rich.text import Text

from rltui.charts.style import ChartStyle
from rltui.core.rendering.ascii import to_ascii_character
from rltui.core.rendering.canvas import Canvas
from rltui.utils import system

_ROLE_COLORS = {"accent": "blue", "good": "green", "warn": "yellow", "bad": "red", "cool": "magenta"}
MAX_CHART_WIDTH = 110


class ChartPrinter:
    """Prints canvases. `width` (in cells) and `style` describe what stdout can show."""

    def __init__(self) -> None:
        self._console = Console(file=sys.__stdout__)
        self.width = min(self._console.width, MAX_CHART_WIDTH)
        supports_color = self._console.color_system in ("256", "truecolor") and not self._console.no_color
        self.style = ChartStyle(not system.supports_utf8(), supports_color)

    def print_canvas(self, canvas: Canvas) -> None:
        """Print `canvas`, one line for each row."""
        for y in range(canvas.height):
            line = Text()
            for text, (color, background, _) in canvas.iter_segments(y):
                # The terminal's background is unknown, so only explicit RGB backgrounds are set.
                style = Style(
                    color=color if color.startswith("#") else _ROLE_COLORS.get(color),
                    bgcolor=background if background and background.startswith("#") else None,
                )
                line.append("".join(map(to_ascii_character, text)) if self.style.ascii_only else text, style)
            self._console.print(line, soft_wrap=True)
