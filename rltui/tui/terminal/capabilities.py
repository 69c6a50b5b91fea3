"""The terminal's color depth, character set and bandwidth limit."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from rich.color import ColorSystem
from rich.console import COLOR_SYSTEMS, Console

from rltui.charts.style import ChartStyle
from rltui.utils import system


class RefreshIntervals(NamedTuple):
    """Seconds between redraws of the status bar, the charts and the world pane."""

    status: float = 0.2
    charts: float = 0.4
    world: float = 0.125


@dataclass(frozen=True)
class TerminalCapabilities:
    """What the terminal supports. `color_system` is None if color is unavailable or disabled."""

    color_system: ColorSystem | None = ColorSystem.TRUECOLOR
    ascii_only: bool = False
    low_bandwidth: bool = False

    @classmethod
    def from_environment(cls, ascii_only: bool, low_bandwidth: bool) -> "TerminalCapabilities":
        """Detect capabilities from environment variables, restricted by the flags `ascii_only` and `low_bandwidth`."""
        color_system = COLOR_SYSTEMS.get(Console(force_terminal=True).color_system or "")
        # GNU screen, which sets STY, forwards COLORTERM but does not support true color.
        if color_system is ColorSystem.TRUECOLOR and (low_bandwidth or "STY" in os.environ):
            color_system = ColorSystem.EIGHT_BIT
        if os.environ.get("NO_COLOR"):
            color_system = None
        return cls(color_system, ascii_only or not system.supports_utf8(), low_bandwidth)

    @property
    def chart_style(self) -> ChartStyle:
        """The chart style that this terminal can display."""
        full_color = self.color_system in (ColorSystem.TRUECOLOR, ColorSystem.EIGHT_BIT)
        return ChartStyle(self.ascii_only, full_color)

    @property
    def refresh_intervals(self) -> RefreshIntervals:
        """The redraw intervals, which are longer with `low_bandwidth`."""
        return RefreshIntervals(status=1, charts=3, world=1) if self.low_bandwidth else RefreshIntervals()

    @property
    def bytes_per_second(self) -> int:
        """The output rate above which the charts and the world pane skip frames."""
        return 1_500 if self.low_bandwidth else 14_000
