"""The types that every form of heatmap shares: its input, options, result and cell renderer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np

from rltui.charts import actions
from rltui.charts.curve import draw_legend
from rltui.charts.projection import PolicyProjection
from rltui.charts.scales import HysteresisColorScale, Range
from rltui.charts.style import CATEGORY_COLORS, DARK_COLOR, LEVEL_COUNT, LIGHT_COLOR, ChartStyle
from rltui.core.metrics.history import VisitCounts
from rltui.core.rendering.canvas import BLANK_CELL, Canvas, CellStyle
from rltui.core.spaces import Array
from rltui.core.tasks.task import BoardLayout
from rltui.diagnostics.optimal_values import OptimalValues
from rltui.policies.base import Policy
from rltui.utils.formatting import format_number

HeatmapMode = Literal["value", "policy", "table", "visits", "error", "response"]
HEATMAP_MODES: tuple[HeatmapMode, ...] = ("value", "policy", "table", "visits")
MIN_CONFIDENT_PROBABILITY = 0.75  # Below this, an action is drawn without a filled background.
Cell = tuple[str, CellStyle]
Result = TypeVar("Result")


@dataclass(frozen=True)
class HeatmapView:
    """The display options of the heatmap."""

    mode: HeatmapMode = "value"
    axis_indices: tuple[int, int] = (0, 1)  # The observation axes plotted as x and y.
    cursor: tuple[int, int] | None = None  # (row, column) in the grid.
    highlighted_entry: tuple[Array, int] | None = None  # The (observation, action) selected if `cursor` is None.


@dataclass
class HeatmapResult:
    """The layout and captions of a drawn heatmap, for handling the cursor and the mouse."""

    shape: tuple[int, int] = (1, 1)  # (row_count, column_count) of the grid.
    cells: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)  # Canvas (x, y) to (row, column).
    readout: str = ""  # Describes the cell under the cursor.
    cursor_observation: Array | None = None  # Set only if the cell under the cursor is a single state.
    note: str = ""  # The layer names or the error count.
    # Maps an observation to the canvas (x, y) of the agent marker. None if the heatmap draws that marker itself.
    locate_observation: Callable[[Array], tuple[int, int]] | None = None
    # Draws what depends on the agent's observation, over a copy of the heatmap. An alternative to the marker.
    draw_agent: Callable[[Canvas, Array], None] | None = None


@dataclass(frozen=True)
class HeatmapData:
    """The input of the heatmap, with a cache of the results derived from it."""

    policy: Policy
    visits: VisitCounts
    board: BoardLayout | None = None
    state_names: tuple[str, ...] = ()
    optimal_values: OptimalValues | None = None
    _cache: dict[object, Any] = field(default_factory=dict, init=False)

    def get_cached(self, key: object, compute: Callable[[], Result]) -> Result:
        """Return `compute()`, memoized under `key`, so that moving the cursor does not rerun a large policy."""
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]


def draw_color_bar(canvas: Canvas, style: ChartStyle, value_range: Range, value_label: str) -> None:
    """Draw the color levels between the ends of `value_range` on the last row, after `value_label` if it fits."""
    y = canvas.height - 1
    low, high = map(format_number, value_range)
    bar_width = max(min(LEVEL_COUNT, canvas.width - len(low) - len(high) - 3), 2)
    label_fits = bar_width + len(low + high + value_label) + 5 <= canvas.width
    label = f"{value_label}  " if label_fits else ""
    left = (canvas.width - bar_width - len(label + low + high) - 2) // 2
    bar_x = canvas.write_text(left, y, f"{label}{low} ", "muted")
    for offset in range(bar_width):
        character, cell_style = style.get_level_cell(offset * (LEVEL_COUNT - 1) // (bar_width - 1))
        canvas.write_text(bar_x + offset, y, character, *cell_style)
    canvas.write_text(bar_x + bar_width + 1, y, high, "muted")


class CellRenderer:
    """Maps each cell of `projection` to a character and a style, and draws the matching legend.

    If `is_categorical`, a cell's color identifies its greedy action. Otherwise it encodes the cell's entry of
    `values`, which has shape (row_count, column_count). See `draw_heatmap` for the other parameters.
    """

    def __init__(
        self,
        projection: PolicyProjection,
        data: HeatmapData,
        view: HeatmapView,
        style: ChartStyle,
        color_scale: HysteresisColorScale,
    ) -> None:
        policy = data.policy
        self.projection, self.style, self.color_scale, self.policy = projection, style, color_scale, policy
        self.symbols = (
            list(data.board.action_symbols) if data.board else actions.get_action_symbols(policy.spaces.actions)
        )
        # A policy without a critic has no state values, so the value mode shows its actions instead.
        lacks_state_values = not np.isfinite(projection.values).any() and policy.output_type != "Q"
        shows_actions = view.mode == "policy" or (view.mode == "value" and lacks_state_values)
        self.is_categorical = shows_actions and policy.output_type != "action"
        self.logarithmic = view.mode == "visits"
        if self.logarithmic:
            self.values, self.value_label = projection.visit_counts, "visits"
        elif shows_actions:
            self.values, self.value_label = self._select_action_values(), policy.spaces.actions.names[0]
        else:
            self.values, self.value_label = projection.values, "error" if view.mode == "error" else "value"
        scaled_values = np.log10(self.values) if self.logarithmic else self.values
        self.levels = color_scale.assign_levels(scaled_values, (view.mode, view.axis_indices)).tolist()
        self.greedy_actions = projection.greedy_actions.tolist()
        # BLANK_CELL is last, so that level -1 (never visited) selects it.
        self._level_cells = [*map(style.get_level_cell, range(LEVEL_COUNT)), BLANK_CELL]

    def render_cell(self, row: int, column: int) -> Cell:
        """Return the (character, style) of the grid cell at `row` and `column`."""
        if self.is_categorical:
            action = self.greedy_actions[row][column]
            is_uncertain = self.values[row, column] < MIN_CONFIDENT_PROBABILITY
            return BLANK_CELL if action < 0 else self._render_action_cell(action, is_uncertain)
        return self._level_cells[self.levels[row][column]]

    def draw_legend(self, canvas: Canvas) -> None:
        """Draw the action colors, or a color bar with its range, on the last row of `canvas`."""
        if self.is_categorical:
            names = self.policy.spaces.actions.names[: len(CATEGORY_COLORS)]
            entries = [(self.symbols[action], CATEGORY_COLORS[action], name) for action, name in enumerate(names)]
            draw_legend(canvas, entries)
            return
        low, high = (10**limit if self.logarithmic else limit for limit in self.color_scale.value_range)
        draw_color_bar(canvas, self.style, (low, high), self.value_label)

    def format_readout(self, row: int, column: int) -> str:
        """Describe the grid cell at `row` and `column`: its action outputs, and its visit count or mean error."""
        label = self.projection.layout.get_cell_label(row, column)
        if self.greedy_actions[row][column] < 0:
            return f"{label}: never visited"
        outputs = actions.format_action_outputs(self.policy, self.projection.action_outputs[row, column])
        if self.value_label == "error":
            return f"{label}:  {outputs}  (off by {format_number(self.values[row, column])} on average)"
        return f"{label}:  {outputs}  ({format_number(round(self.projection.visit_counts[row, column]))} visits)"

    def _select_action_values(self) -> Array:
        """Return each cell's first continuous action component or highest probability; NaN for Q-values."""
        if self.policy.output_type == "action":
            return self.projection.action_outputs[..., 0]
        if self.policy.output_type == "π":
            return self.projection.action_outputs.max(axis=2)
        return np.full(self.projection.visit_counts.shape, np.nan)

    def _render_action_cell(self, action: int, is_uncertain: bool) -> Cell:
        color_index = action % len(CATEGORY_COLORS)
        color = CATEGORY_COLORS[color_index]
        if is_uncertain or not self.style.full_color:
            return self.symbols[action], CellStyle(color)
        # Only the first category color is dark enough to need light text.
        return self.symbols[action], CellStyle(DARK_COLOR if color_index else LIGHT_COLOR, color)
