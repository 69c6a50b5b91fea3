"""Pane 4: the learning curve."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from textual.binding import Binding, BindingType

from rltui.charts import curve
from rltui.charts.axes import MIN_Y_AXIS_WIDTH, Axes
from rltui.charts.curve import CurveView
from rltui.charts.overlay import draw_overlay
from rltui.core.metrics.definitions import Metric
from rltui.core.metrics.history import Curve, History
from rltui.core.rendering.canvas import Canvas
from rltui.run.config import Budget
from rltui.tui.state.snapshot_source import SnapshotSource
from rltui.tui.state.stepping import step_through
from rltui.tui.widgets.pane import Pane, TabChanged
from rltui.utils.formatting import format_number

SMOOTHING_WINDOWS = (1, 2, 5, 10, 20, 50, 100, 200)
ON_DEMAND_TAB_HEADINGS = {"step": "One step", "error": "Error", "compare": ""}
PREVIEW_HEADING = "What if?"
RUN_COMPARISON_HEADING = "Compare"


class Comparison(NamedTuple):
    """The content of the "compare" tab."""

    heading: str
    get_curves: Callable[[], Sequence[Curve]]  # Called for each redraw.
    note: str = ""
    x_max: float = 0  # The end of the x axis, in steps, for curves that are still growing.


class PlotPane(Pane):
    """Plots the run of `source`, with a tab for each metric. Those of ON_DEMAND_TAB_HEADINGS appear when used."""

    number = "4"
    CONTENT_OFFSET = (1, 1)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move_cursor(-1)"),
        Binding("right", "move_cursor(1)"),
        Binding("pageup,shift+left", "move_cursor(-10)"),
        Binding("pagedown,shift+right", "move_cursor(10)"),
        Binding("up", "zoom_view(0.5)"),
        Binding("down", "zoom_view(2)"),
        Binding("backspace,delete", "reset_view"),
    ]

    def __init__(self, source: SnapshotSource) -> None:
        super().__init__("plot")
        self.source = source
        self.view = CurveView()
        self.tab = self.view.metric.label
        self.comparison: Comparison | None = None
        self._errors_by_step: dict[int, float] = {}  # Valid for `_errors_cache_key`.
        self._errors_cache_key: object = None
        self._axes = Axes(1, 1, (0, 1), (0, 1))

    @property
    def tabs(self) -> Sequence[str]:
        on_demand_tabs = {self.tab, *(["compare"] if self.comparison else [])} & ON_DEMAND_TAB_HEADINGS.keys()
        return (*self._metrics_by_tab, *sorted(on_demand_tabs))

    @property
    def history(self) -> History:
        """The run's history, which is empty while loading."""
        if snapshot := self.source.current_snapshot:
            return snapshot.history
        config = self.source.pending_config
        return History(reward_threshold=config.definition.reward_threshold if config else None)

    def draw_content(self, canvas: Canvas) -> None:
        view, history, previous_history = self.view, self.history, self.source.previous_history
        self.note = f"smooth {view.smoothing_window}"
        self.heading = ON_DEMAND_TAB_HEADINGS.get(self.tab, view.metric.title)
        if canvas.width < 20 or canvas.height < 4:
            return
        if self.tab in ON_DEMAND_TAB_HEADINGS:
            self.note = ""
            {"step": self._draw_step, "error": self._draw_errors, "compare": self._draw_comparison}[self.tab](canvas)
            return
        x_range = view.x_range or self._compute_full_x_range()
        self._axes = curve.draw_curve(canvas, history, view, x_range, self.chart_style, previous_history)
        if not history.steps and (config := self.source.pending_config):
            self._draw_start_prompt(canvas, config.definition.description)

    def get_hint(self) -> str:
        readout = self.view.cursor is not None and curve.format_cursor_readout(self.history, self.view)
        return readout or "← → read the curve   ↑ ↓ zoom   Backspace shows it all   x steps or episodes   p view"

    def update_view(self, **changes: Any) -> None:
        """Replace the `CurveView` fields named in `changes`, and redraw."""
        self.view = replace(self.view, **changes)
        self.redraw_with_hint()

    def select_tab(self, tab: str) -> None:
        self.tab = tab
        self.update_view(metric=self._metrics_by_tab.get(tab, self.view.metric))
        self.post_message(TabChanged())

    def set_comparison(self, comparison: Comparison | None) -> None:
        """Display `comparison` in the "compare" tab, or remove that tab if it is None."""
        self.comparison = comparison
        if comparison:
            self.tab = "compare"
        elif self.tab == "compare":
            self.tab = self.view.metric.label
        self.redraw_canvas()

    def change_smoothing(self, offset: int) -> None:
        """Move `offset` positions through `SMOOTHING_WINDOWS`."""
        self.update_view(smoothing_window=step_through(SMOOTHING_WINDOWS, self.view.smoothing_window, offset))

    def toggle_x_axis(self) -> None:
        """Switch the x axis between steps and episodes."""
        self.update_view(by_episode=not self.view.by_episode, x_range=None, cursor=None)

    def handle_click(self, x: int, y: int) -> None:
        self.update_view(cursor=self._axes.get_x_value(max(x - self._axes.y_axis_width, 0) + 0.5))

    def action_move_cursor(self, column_count: int) -> None:
        """Move the cursor right by `column_count` columns, panning a zoomed view. It first appears at the end."""
        cursor = self._cursor_or_latest_x
        if self.view.cursor is not None:
            cursor += self._axes.get_x_value(column_count) - self._axes.get_x_value(0)
        cursor = min(max(cursor, 0), self._latest_x)
        low, high = self._axes.x_range
        shift = min(cursor - low, 0) + max(cursor - high, 0)
        self.update_view(cursor=cursor, x_range=self.view.x_range and (low + shift, high + shift))

    def action_zoom_view(self, factor: float) -> None:
        """Scale the length of the visible x range by `factor`, around the cursor."""
        low, high = self._axes.x_range
        length, full_length = max((high - low) * factor, 10), self._compute_full_x_range()[1]
        start = min(max(self._cursor_or_latest_x - length / 2, 0), full_length - length)
        self.update_view(x_range=(start, start + length) if length < full_length else None)

    def action_reset_view(self) -> None:
        """Zoom out fully, and hide the cursor."""
        self.update_view(x_range=None, cursor=None)

    @property
    def _metrics_by_tab(self) -> dict[str, Metric]:
        """The selected metric keeps its tab, even after a switch to a run that lacks it."""
        metrics: dict[str, Metric] = {}
        for metric in {metric.name: metric for metric in (*self.history.plotted_metrics, self.view.metric)}.values():
            label = metric.label
            while label in metrics or label in ON_DEMAND_TAB_HEADINGS:  # Such as "actor/loss" beside "train/loss".
                label += "'"
            metrics[label] = metric._replace(label=label)
        return metrics

    @property
    def _latest_x(self) -> float:
        return self.history.episode_count if self.view.by_episode else self.history.steps

    @property
    def _cursor_or_latest_x(self) -> float:
        return self._latest_x if self.view.cursor is None else self.view.cursor

    def _compute_full_x_range(self) -> tuple[float, float]:
        snapshot_or_config = self.source.current_snapshot or self.source.pending_config
        budget = snapshot_or_config.budget if snapshot_or_config else Budget()
        x_limit = budget.episodes if self.view.by_episode else budget.steps
        return curve.compute_full_x_range(self.history, self.view, x_limit, self.source.previous_history)

    def _draw_step(self, canvas: Canvas) -> None:
        snapshot = self.source.current_snapshot
        if snapshot is None or not snapshot.update_trace:
            canvas.write_centered(canvas.height // 2, "n takes one step, and shows it here.", "muted")
            return
        self.note = f"at step {snapshot.history.steps:,}"
        lines = [
            (line, color)
            for text, color in snapshot.update_trace.lines
            for line in _wrap_equation(text, canvas.width - 2)
        ]
        for y, (line, color) in enumerate(lines, max((canvas.height - len(lines)) // 2, 0)):
            canvas.write_text(1, y, line, color, bold=color == "accent")

    def _draw_errors(self, canvas: Canvas) -> None:
        snapshot = self.source.current_snapshot
        if snapshot is None or (optimal_values := snapshot.optimal_values) is None:
            canvas.write_centered(canvas.height // 2, "No exact answer is known for this task and γ.", "muted")
            return
        cache_key = (optimal_values, snapshot.name)
        cached = self._errors_by_step if self._errors_cache_key == cache_key else {}
        errors = {
            checkpoint.steps: cached.get(checkpoint.steps)
            or optimal_values.compute_errors(checkpoint.policy).mean_error
            for checkpoint in snapshot.all_checkpoints
        }
        self._errors_by_step, self._errors_cache_key = errors, cache_key
        self.note = f"γ {optimal_values.gamma:g}"
        label = f"mean distance from the exact values: {format_number(errors[snapshot.history.steps])}"
        error_curve = Curve(label, np.array(list(errors), float), np.array(list(errors.values())))
        draw_overlay(canvas, [error_curve], self.chart_style, 0)

    def _draw_comparison(self, canvas: Canvas) -> None:
        if comparison := self.comparison:
            self.heading, self.note = comparison.heading, comparison.note
            threshold = self.history.reward_threshold
            draw_overlay(canvas, comparison.get_curves(), self.chart_style, threshold, comparison.x_max)

    def _draw_start_prompt(self, canvas: Canvas, description: str) -> None:
        width, height = canvas.width - MIN_Y_AXIS_WIDTH, canvas.height - 3
        lines = textwrap.wrap(description, min(width - 3, 64))
        lines = [] if self.source.previous_history or len(lines) >= height else [*lines, ""][: height - 1]
        snapshot = self.source.current_snapshot
        prompt = "Starting…" if snapshot and snapshot.state == "training" else "Press space to start"
        for y, line in enumerate([*lines, prompt], 1 + (height - len(lines)) // 2):
            is_prompt = line == prompt
            x = MIN_Y_AXIS_WIDTH + (width - len(line)) // 2
            canvas.write_text(x, y, line, "accent" if is_prompt else "text", bold=is_prompt)


def _wrap_equation(text: str, width: int) -> list[str]:
    """Wrap `text` to `width` columns, breaking first after "←" and before "="."""
    parts = [text] if len(text) <= width else re.split(r"(?<=←) | (?== )", text)
    return [line for part in parts for line in textwrap.wrap(part, width, break_on_hyphens=False)]
