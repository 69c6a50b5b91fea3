"""The heatmap's entry point, which selects a Q-table, a board map, a response map or an axes map."""

from dataclasses import replace

from rltui.charts.axes_map import draw_axes_map
from rltui.charts.board_map import draw_board_map
from rltui.charts.error_policy import ErrorPolicy
from rltui.charts.heatmap_cells import HeatmapData, HeatmapResult, HeatmapView
from rltui.charts.q_table import draw_q_table
from rltui.charts.response_map import draw_response_map
from rltui.charts.scales import HysteresisColorScale
from rltui.charts.style import ChartStyle
from rltui.core.rendering.canvas import Canvas
from rltui.core.spaces import Array

MIN_WIDTH, MIN_HEIGHT = 12, 4


def draw_heatmap(
    canvas: Canvas,
    data: HeatmapData,
    view: HeatmapView,
    style: ChartStyle,
    color_scale: HysteresisColorScale,
    agent_observation: Array | None = None,
) -> HeatmapResult:
    """Draw a policy's values, actions, visit counts, errors or sensitivities.

    Args:
        canvas: The target. Nothing is drawn if it is smaller than MIN_WIDTH × MIN_HEIGHT cells.
        data: The policy and its visit counts.
        view: The mode, the axes and the cursor.
        style: The characters and colors to use.
        color_scale: Updated in place. Pass the same object for every frame, so that colors stay stable.
        agent_observation: The agent's observation, of shape (observation_size,), or None for no agent marker.
    """
    if canvas.width < MIN_WIDTH or canvas.height < MIN_HEIGHT:
        return HeatmapResult()
    if view.mode == "error":
        if (optimal_values := data.optimal_values) is None:
            canvas.write_centered(canvas.height // 2, "no exact answer is known", "faint")
            return HeatmapResult()
        error_policy = data.get_cached(
            ErrorPolicy, lambda: ErrorPolicy(data.policy, optimal_values, as_table=data.board is None)
        )
        error_data = data.get_cached("errors", lambda: replace(data, policy=error_policy, visits=optimal_values.visits))
        if data.board:
            result = draw_board_map(canvas, error_data, data.board, view, style, color_scale, agent_observation)
        else:
            result = draw_q_table(canvas, error_data, view, style, agent_observation)
        result.note = f"✗ {error_policy.policy_errors.is_suboptimal.sum():,} wrong"
        return result
    if view.mode == "response":
        return draw_response_map(canvas, data, view, style, color_scale)
    if view.mode == "table":
        return draw_q_table(canvas, data, view, style, agent_observation)
    if data.board:
        return draw_board_map(canvas, data, data.board, view, style, color_scale, agent_observation)
    return draw_axes_map(canvas, data, view, style, color_scale)
