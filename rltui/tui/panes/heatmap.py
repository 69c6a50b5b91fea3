"""Pane 5: the learned values and policy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, islice
from typing import Any, ClassVar, NamedTuple

from textual.binding import Binding, BindingType
from textual.message import Message
from textual.worker import Worker

from rltui.charts.heatmap import draw_heatmap
from rltui.charts.heatmap_cells import HEATMAP_MODES, HeatmapData, HeatmapResult, HeatmapView
from rltui.charts.response_map import supports_response_map
from rltui.charts.scales import HysteresisColorScale
from rltui.core.metrics.history import VisitCounts
from rltui.core.rendering.canvas import Canvas
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.diagnostics.optimal_values import OptimalValues
from rltui.policies.base import Policy
from rltui.tui.widgets.pane import Pane, TabChanged
from rltui.tui.widgets.render_worker import RenderWorker

MAX_AXIS_PAIRS = 200


class RenderedHeatmap(NamedTuple):
    """A drawn heatmap, with the inputs that it was drawn from."""

    data: HeatmapData
    view: HeatmapView
    canvas: Canvas
    result: HeatmapResult


class HeatmapPane(Pane):
    """Displays a policy over its state space, with a cursor and a marker for the agent."""

    number, heading = "5", "Q-values"
    CONTENT_OFFSET = (1, 1)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move_cursor(0, -1)"),
        Binding("right", "move_cursor(0, 1)"),
        Binding("up", "move_cursor(-1, 0)"),
        Binding("down", "move_cursor(1, 0)"),
        Binding("pageup", "move_cursor(-10, 0)"),
        Binding("pagedown", "move_cursor(10, 0)"),
        Binding("backspace,delete", "hide_cursor"),
        Binding("enter", "select_state"),
    ]

    @dataclass
    class StateSelected(Message):
        """The user requested the MDP's transitions from the state `observation`."""

        observation: Array

    def __init__(self) -> None:
        super().__init__("heatmap")
        self.view = HeatmapView()
        self.rendered: RenderedHeatmap | None = None  # Cached, so that moving the agent's marker needs no render.
        self.render_worker = RenderWorker(self, self._show_rendered)
        self._agent_observation: Array | None = None
        self._get_data: Callable[[], HeatmapData] | None = None
        self._env_key: tuple[str, int, bool] | None = None
        self._has_model = self._has_response_map = False
        self._heatmap_size = (0, 0)
        self._color_scale = HysteresisColorScale()

    @property
    def tab(self) -> str:  # type: ignore[override]
        return self.view.mode

    @property
    def tabs(self) -> Sequence[str]:
        tabs = ("response", *HEATMAP_MODES) if self._has_response_map else HEATMAP_MODES
        return (*tabs, "error") if self.tab == "error" else tabs

    def show_policy(
        self,
        task: Task,
        policy: Policy,
        get_visit_counts: Callable[[], VisitCounts],
        use_hysteresis: bool = False,
        optimal_values: OptimalValues | None = None,
    ) -> None:
        """Display `policy` on `task`. A change of environment resets the view.

        Args:
            task: The task that `policy` acts in.
            policy: A policy that training no longer modifies, since a worker may read it.
            get_visit_counts: Called at most once, possibly in a worker.
            use_hysteresis: Whether colors lag slightly behind their values, which stops a live map from flickering.
            optimal_values: The reference for the "error" tab.
        """
        definition, axes = task.definition, task.spaces.axes
        self._has_response_map = policy.output_type == "action" and supports_response_map(task.spaces)
        if (env_key := (definition.id, len(axes), self._has_response_map)) != self._env_key:
            axis_indices = definition.default_axes if len(axes) > 1 else (0, 0)
            is_state_list = len(axes) == 1 and axes[0].discrete and not task.board
            self.clear_content()
            self._env_key = env_key
            self.view = HeatmapView(
                "response" if self._has_response_map else "table" if is_state_list else definition.default_view,
                axis_indices,
            )
        self._has_model = task.mdp is not None
        if not use_hysteresis:
            self._color_scale = HysteresisColorScale()
        self.heading = "Q-values" if policy.output_type == "Q" else "Policy and value"
        self._get_data = cache(
            lambda: HeatmapData(policy, get_visit_counts(), task.board, definition.state_names, optimal_values)
        )
        self._request_render()

    def clear_content(self) -> None:
        """Display the loading placeholder."""
        self._get_data, self._agent_observation, self.rendered = None, None, None
        self.render_worker.cancel_render()
        self.redraw_canvas()

    def mark_agent(self, observation: Array) -> None:
        """Move the agent's marker to `observation`."""
        self._agent_observation = observation
        if self._result.locate_observation or self._result.draw_agent:
            self.redraw_canvas()
        elif self.render_worker.is_fast:  # In a board or a table, the marker is part of the render.
            self._rerender_markers()
            self.redraw_canvas()

    def highlight_entry(self, entry: tuple[Array, int] | None) -> None:
        """Highlight `entry`, an (observation, action) pair, in place of the cursor from the next render on."""
        self.view = replace(self.view, highlighted_entry=entry, cursor=None if entry else self.view.cursor)

    def update_view(self, **changes: Any) -> None:
        """Replace the `HeatmapView` fields named in `changes`, and redraw."""
        self.view = replace(self.view, **changes)
        if changes.keys() == {"cursor"}:
            self._rerender_markers()
        else:
            self._request_render()
        self.redraw_with_hint()

    def select_tab(self, tab: str) -> None:
        self.update_view(mode=tab, cursor=None)
        self.post_message(TabChanged())

    def cycle_axes(self) -> None:
        """Display the next pair of observation axes."""
        axis_count = len(self.rendered.data.policy.spaces.axes) if self.rendered else 0
        if self.tab == "response":  # It shows no pair of axes.
            self.select_tab("value")
        elif pairs := list(islice(combinations(range(axis_count), 2), MAX_AXIS_PAIRS)):
            next_index = pairs.index(self.view.axis_indices) + 1 if self.view.axis_indices in pairs else 0
            self.update_view(axis_indices=pairs[next_index % len(pairs)], cursor=None)

    def draw_content(self, canvas: Canvas) -> None:
        if self.rendered is None:
            canvas.write_centered(canvas.height // 2, "loading…", "faint")
            return
        data, _, heatmap, result = self.rendered
        self.note = result.note
        canvas.paste_canvas(0, 0, heatmap)
        if result.locate_observation and not len(data.visits.counts):
            placeholder = "nothing learnt yet" if canvas.width >= 26 else "empty"
            canvas.write_text(max((canvas.width - 10) // 2, 6), (canvas.height - 3) // 2, placeholder, "faint")
        elif result.locate_observation and (observation := self._get_agent_observation(data)) is not None:
            canvas.write_text(*result.locate_observation(observation), "◆", "#ff5c57")
        elif result.draw_agent and (observation := self._get_agent_observation(data)) is not None:
            result.draw_agent(canvas, observation)

    def get_hint(self) -> str:
        if self._result.readout:
            return self._result.readout + ("  Enter shows its outcomes." if self._has_model else "")
        if self.view.mode == "error":
            return "How far each state's values are from the exact ones. ✗ marks a wrong greedy action."
        if self.view.mode == "response":
            return "Bars are the actions; colors, their response to each observation. Arrows read a cell   h view"
        return "Arrows read a cell   h view   d other axes   Blank means never visited."

    def handle_click(self, x: int, y: int) -> None:
        self.update_view(cursor=self._result.cells.get((x, y)))

    def action_move_cursor(self, row_offset: int, column_offset: int) -> None:
        """Move the cursor down by `row_offset` cells and right by `column_offset`, or show it if it is hidden."""
        row_count, column_count = self._result.shape
        if self.view.cursor is None:
            cursor = (0, 0) if self._result.locate_observation is None else (row_count // 2, column_count // 2)
        else:
            row, column = self.view.cursor
            cursor = (
                min(max(row + row_offset, 0), row_count - 1),
                min(max(column + column_offset, 0), column_count - 1),
            )
        self.update_view(cursor=cursor)

    def action_hide_cursor(self) -> None:
        """Hide the cursor."""
        self.update_view(cursor=None)

    def action_select_state(self) -> None:
        """Post `StateSelected` for the state at the cursor."""
        if self._result.cursor_observation is not None:
            self.post_message(self.StateSelected(self._result.cursor_observation))

    def on_resize(self) -> None:
        left, top = self.CONTENT_OFFSET
        self._heatmap_size = (max(self.size.width - 2 * left, 0), max(self.size.height - 2 * top, 0))
        self._request_render()

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        self.render_worker.handle_state_change(event)

    @property
    def _result(self) -> HeatmapResult:
        return self.rendered.result if self.rendered else HeatmapResult()

    def _get_agent_observation(self, data: HeatmapData) -> Array | None:
        observation = self._agent_observation
        return observation if observation is not None and len(observation) == len(data.policy.spaces.axes) else None

    def _request_render(self) -> None:
        get_data, view, size = self._get_data, self.view, self._heatmap_size
        if get_data and all(size):
            self.render_worker.submit_render(lambda: self._render_heatmap(get_data(), view, size))

    def _render_heatmap(self, data: HeatmapData, view: HeatmapView, size: tuple[int, int]) -> RenderedHeatmap:
        canvas = Canvas(*size)
        observation = self._get_agent_observation(data)
        result = draw_heatmap(canvas, data, view, self.chart_style, self._color_scale, observation)
        return RenderedHeatmap(data, view, canvas, result)

    def _show_rendered(self, rendered: RenderedHeatmap) -> None:
        self.rendered = rendered
        if rendered.view.cursor != self.view.cursor:  # The cursor moved during the render.
            self._rerender_markers()
        if self.view.cursor:
            self.redraw_with_hint()
        else:
            self.redraw_canvas()

    def _rerender_markers(self) -> None:
        """Render the displayed data again, with the current cursor and agent position."""
        if old := self.rendered:
            view = replace(old.view, cursor=self.view.cursor)
            self.rendered = self._render_heatmap(old.data, view, (old.canvas.width, old.canvas.height))
