"""What a widget needs from the app in order to draw."""

from collections.abc import Callable
from typing import Protocol, cast

from textual.dom import DOMNode
from textual.theme import Theme

from rltui.tui.terminal.capabilities import TerminalCapabilities
from rltui.tui.terminal.diff_encoder import TerminalDiffEncoder
from rltui.tui.terminal.themes import Palette


class RenderContext:
    """The chart style and refresh intervals of `terminal`, the theme's colors, and the state of the output link."""

    def __init__(
        self, terminal: TerminalCapabilities, diff_encoder: TerminalDiffEncoder, get_theme: Callable[[], Theme]
    ) -> None:
        self.chart_style = terminal.chart_style
        self.refresh_intervals = terminal.refresh_intervals
        self._diff_encoder, self._get_theme = diff_encoder, get_theme
        self._palettes: dict[str, Palette] = {}

    @property
    def palette(self) -> Palette:
        """The current theme's palette."""
        theme = self._get_theme()
        if theme.name not in self._palettes:
            self._palettes[theme.name] = Palette(theme)
        return self._palettes[theme.name]

    @property
    def is_congested(self) -> bool:
        """Whether output is over the bandwidth limit, in which case animations should skip frames."""
        return self._diff_encoder.is_congested


class RenderContextProvider(Protocol):
    """An app that can host these widgets."""

    render_context: RenderContext


def get_render_context(node: DOMNode) -> RenderContext:
    """Return the render context of the app that `node` belongs to."""
    return cast(RenderContextProvider, node.app).render_context
