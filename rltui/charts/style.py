"""The chart colors, and the chart style for a terminal's capabilities."""

from dataclasses import dataclass

from rltui.core.rendering.canvas import CellStyle

# Sixteen evenly spaced samples of viridis (van der Walt and Smith, CC0), which is colorblind-safe.
COLORMAP = (
    "#440154", "#481a6c", "#472f7d", "#414487", "#39568c", "#31688e", "#2a788e", "#23888e",
    "#1f988b", "#22a884", "#35b779", "#54c568", "#7ad151", "#a5db36", "#d2e21b", "#fde725",
)  # fmt: skip
# COLORMAP as 256-color codes. Nearest-color matching would merge several levels.
COLORMAP_256 = (53, 54, 55, 24, 25, 30, 31, 36, 71, 41, 77, 113, 149, 184, 190, 226)
LEVEL_COUNT = len(COLORMAP)
# Okabe and Ito's colorblind-safe palette, for categorical data.
CATEGORY_COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
DARK_COLOR, LIGHT_COLOR = "#101010", "#f5f5f5"


@dataclass(frozen=True)
class ChartStyle:
    """The characters and colors that charts may use."""

    ascii_only: bool = False
    full_color: bool = True  # False with 16 colors or none: characters must then encode the values.

    @property
    def half_blocks(self) -> bool:
        """Whether a cell can show two colors, one above the other."""
        return self.full_color and not self.ascii_only

    def get_level_cell(self, level: int) -> tuple[str, CellStyle]:
        """Return the (character, style) that represents `level`, in [0, LEVEL_COUNT)."""
        if self.full_color:
            return " ", CellStyle(get_text_color(level), COLORMAP[level])
        ramp = ".:-=+*#@" if self.ascii_only else "·░▒▓█"
        return ramp[level * len(ramp) // LEVEL_COUNT], CellStyle()


def get_text_color(level: int) -> str:
    """Return a text color that is legible on the background `COLORMAP[level]`."""
    return LIGHT_COLOR if level < LEVEL_COUNT // 2 else DARK_COLOR
