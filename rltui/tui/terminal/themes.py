"""The dark and light themes, and the mapping from canvas color roles to a theme's colors."""

from functools import cache

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from rltui.core.rendering.canvas import CellStyle

DARK_THEME = Theme(
    "rltui-dark", primary="#6cb6ff", secondary="#b392f0", accent="#6cb6ff", success="#6fdd8b", warning="#f2c14e",
    error="#ff7b72", foreground="#dadada", background="#121212", surface="#1c1c1c", panel="#262626", dark=True,
)  # fmt: skip
LIGHT_THEME = Theme(
    "rltui-light", primary="#0a62c9", secondary="#8250df", accent="#0a62c9", success="#1a7f37", warning="#b35c00",
    error="#cf222e", foreground="#262626", background="#ffffff", surface="#f3f3f3", panel="#e4e4e4", dark=False,
)  # fmt: skip


class Palette:
    """Resolves color roles against `theme`. `get_style(cell_style)` returns the cached Rich style."""

    def __init__(self, theme: Theme) -> None:
        fallback_theme = DARK_THEME if theme.dark else LIGHT_THEME

        def get_color(name: str) -> Color:
            # An ANSI color has no known RGB value, so it cannot be blended.
            color = Color.parse(getattr(theme, name) or getattr(fallback_theme, name))
            return color if color.ansi is None else Color.parse(getattr(fallback_theme, name))

        background, text = get_color("background"), get_color("foreground")
        self._role_colors = {
            "text": text,
            "muted": background.blend(text, 0.64),
            "faint": background.blend(text, 0.32),
            "accent": get_color("primary"),
            "cool": background.blend(get_color("secondary"), 0.75),
            "good": get_color("success"),
            "warn": get_color("warning"),
            "bad": get_color("error"),
            "band": background.blend(get_color("primary"), 0.13),
            "surface": background.blend(text, 0.11),
            "background": background,
        }
        self.get_style = cache(self._build_style)

    def _build_style(self, cell_style: CellStyle) -> Style:
        color = self._resolve_color(cell_style.color)
        background = self._resolve_color(cell_style.background or "background")
        return Style(color=color.rich_color, bgcolor=background.rich_color, bold=cell_style.bold or None)

    def _resolve_color(self, role_or_hex: str) -> Color:
        return self._role_colors.get(role_or_hex) or Color.parse(role_or_hex)
