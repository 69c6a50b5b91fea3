"""The Q-table view: one row per state, visited states first, and one column per action."""

import math

import numpy as np

from rltui.charts import actions
from rltui.charts.error_policy import ErrorPolicy
from rltui.charts.heatmap_cells import HeatmapData, HeatmapResult, HeatmapView
from rltui.charts.projection import get_bin_indices
from rltui.charts.scales import compute_levels, compute_rounded_range
from rltui.charts.style import COLORMAP, ChartStyle, get_text_color
from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.core.spaces import Array
from rltui.utils.formatting import drop_leading_zero, format_abbreviated, format_number

NETWORK_BINS = 10  # Bins per continuous axis, for a policy that has no bins of its own.
RANGE_SAMPLE_SIZE = 512  # The maximum number of visited observations sampled for the color range.


class _TableRows:
    """The discretized states in row order: the visited ones, then the unvisited, each by ascending state index."""

    def __init__(self, data: HeatmapData) -> None:
        policy, self._observations = data.policy, data.visits.observations
        self.edges = []
        for axis_index, axis in enumerate(policy.spaces.axes):
            edges = policy.get_bin_edges(axis_index)
            if edges is None:
                padding = 0.5 * axis.discrete
                edges = np.linspace(axis.low - padding, axis.high + padding, (axis.levels or NETWORK_BINS) + 1)
            self.edges.append(edges)
        self._bin_counts = [len(edges) - 1 for edges in self.edges]
        self.visited_states, self._first_observation_indices, observation_rows = np.unique(
            self.get_state_indices(self._observations), return_index=True, return_inverse=True
        )
        self.visit_counts = np.bincount(observation_rows, data.visits.counts)
        state_count = math.prod(self._bin_counts)
        self.row_count = state_count if state_count < 2**53 else len(self.visited_states)

    def get_state_indices(self, observations: Array) -> Array:
        """Return the mixed-radix index of each of `observations`, of shape (batch_size, observation_size)."""
        state_indices = np.zeros(len(observations), np.int64)
        for axis_index, edges in enumerate(self.edges):
            radix = self._bin_counts[axis_index]
            if len(self.edges) > 15:
                radix |= 1  # The index can overflow and is then a hash. An odd radix shifts no axis out of it.
            state_indices = state_indices * radix + get_bin_indices(observations[:, axis_index], edges)
        return state_indices

    def get_observation(self, row: int) -> Array:
        """Return an observation for `row`: the first one recorded, or the bin centers of an unvisited state."""
        visited_count = len(self.visited_states)
        if row < visited_count:
            return self._observations[self._first_observation_indices[row]]
        unvisited_rank = row - visited_count
        unvisited_counts_below = self.visited_states - np.arange(visited_count)
        state_index = unvisited_rank + int(np.searchsorted(unvisited_counts_below, unvisited_rank, side="right"))
        bin_centers = []
        for edges in reversed(self.edges):
            state_index, bin_index = divmod(state_index, len(edges) - 1)
            bin_centers.append(edges[bin_index : bin_index + 2].mean())
        return np.array(bin_centers[::-1]).round(9)


def draw_q_table(
    canvas: Canvas, data: HeatmapData, view: HeatmapView, style: ChartStyle, agent_observation: Array | None
) -> HeatmapResult:
    """Draw the page of the table that contains the cursor. See `draw_heatmap` for the parameters."""
    policy, action_names = data.policy, data.policy.spaces.actions.names
    action_count = len(action_names)
    rows = data.get_cached(_TableRows, lambda: _TableRows(data))
    cursor = _resolve_cursor(view, rows, action_count)
    cursor_row, cursor_action = cursor or (0, 0)
    visible_rows = _compute_page_range(cursor_row, canvas.height - 2, rows.row_count)
    result = HeatmapResult((max(rows.row_count, 1), action_count))
    if not visible_rows:
        return result
    observations = np.array([rows.get_observation(row) for row in visible_rows])
    outputs = policy.compute_outputs(observations).action_outputs
    if rows.row_count == 1:  # A bandit has one state, which is easier to read as a bar chart.
        actions.draw_action_bars(canvas, policy, outputs[0])
        return result
    levels = _compute_color_levels(data, outputs)

    labels = [_format_state_label(data, observation) for observation in observations]
    max_label_width = max(canvas.width - 6 * action_count, canvas.width // 4)
    label_width = min(max(5, *map(len, labels)) + 2, max_label_width)
    short_labels = labels if data.state_names else _truncate_state_labels(labels, label_width - 2)
    table_width, max_name_length = canvas.width - label_width, max(map(len, action_names))
    cell_width = min(max(table_width // action_count, 5), max(9, max_name_length + 2))
    digits = 2 + (cell_width > 5) + (cell_width > 7)
    visible_actions = _compute_page_range(cursor_action, max(table_width // cell_width, 1), action_count)
    headings = action_names if max_name_length < cell_width else actions.get_action_symbols(policy.spaces.actions)
    canvas.write_text(1, 0, "state", "muted")
    for column, action in enumerate(visible_actions):
        canvas.write_right_aligned(label_width + (column + 1) * cell_width - 1, 0, headings[action], "muted")

    markers = _get_row_markers(data, rows, observations, agent_observation)
    marks_greedy_action = policy.output_type != "action" and view.mode != "error"
    for index, row in enumerate(visible_rows):
        y, is_visited = index + 1, row < len(rows.visited_states)
        greedy_action = int(outputs[index].argmax()) if is_visited and marks_greedy_action else None
        canvas.write_text(0, y, markers[index], "bad")
        canvas.write_text(1, y, truncate_text(short_labels[index], label_width - 2), "text" if is_visited else "faint")
        for column, action in enumerate(visible_actions):
            x, level, is_greedy = label_width + column * cell_width, levels[index, action], action == greedy_action
            output = outputs[index, action]
            max_width = cell_width - 2 if abs(output) >= 1 else None  # A fraction drops its leading zero instead.
            text = actions.format_action_output(policy, output, digits, max_width)
            text = drop_leading_zero(text, cell_width - 2) + ("*" if is_greedy else " ")
            is_shaded = is_visited and level >= 0 and style.full_color
            color, background = (get_text_color(level), COLORMAP[level]) if is_shaded else ("muted", None)
            canvas.write_text(x, y, text.rjust(cell_width), color, background, bold=is_greedy)
            if cursor == (row, action):
                canvas.write_text(x, y, "▸", color, bold=True)
                visits = f"{format_number(round(rows.visit_counts[row]))} visits" if is_visited else "never visited"
                outputs_text = actions.format_action_outputs(policy, outputs[index])
                result.cursor_observation = observations[index]
                result.readout = f"{labels[index]}:  {outputs_text}  ({visits})"
            result.cells.update(((x + dx, y), (row, action)) for dx in range(cell_width))
    footer = f"{len(rows.visited_states):,} of {format_abbreviated(rows.row_count)} states visited"
    canvas.write_centered(canvas.height - 1, footer, "muted")
    return result


def _resolve_cursor(view: HeatmapView, rows: _TableRows, action_count: int) -> tuple[int, int] | None:
    """Return the (row, action) of `view.cursor`, else of `view.highlighted_entry`, clamped to the table."""
    if view.cursor:
        return min(view.cursor[0], rows.row_count - 1), min(view.cursor[1], action_count - 1)
    if view.highlighted_entry and rows.row_count:
        observation, action = view.highlighted_entry
        row = int(np.searchsorted(rows.visited_states, rows.get_state_indices(observation[None])[0]))
        return min(row, rows.row_count - 1), action
    return None


def _compute_page_range(index: int, page_size: int, item_count: int) -> range:
    start = index // page_size * page_size
    return range(start, min(start + page_size, item_count))


def _compute_color_levels(data: HeatmapData, outputs: Array) -> Array:
    """Return the level of each of `outputs`, or -1 if missing, on a range that also covers the other pages."""
    observations = data.visits.observations
    sample = observations[:: len(observations) // RANGE_SAMPLE_SIZE + 1]
    value_range = compute_rounded_range(np.append(data.policy.compute_outputs(sample).action_outputs, outputs))
    return np.nan_to_num(compute_levels(outputs, value_range), nan=-1).astype(int)


def _get_row_markers(
    data: HeatmapData, rows: _TableRows, observations: Array, agent_observation: Array | None
) -> list[str]:
    """Return a marker for each of `observations`: ✗ for a suboptimal greedy action, else ◆ for the agent's state."""
    markers = np.full(len(observations), " ")
    if agent_observation is not None:
        markers[rows.get_state_indices(observations) == rows.get_state_indices(agent_observation[None])] = "◆"
    if isinstance(data.policy, ErrorPolicy):
        markers[data.policy.policy_errors.is_suboptimal[data.policy.get_state_indices(observations)]] = "✗"
    return markers.tolist()


def _format_state_label(data: HeatmapData, observation: Array) -> str:
    if data.state_names:
        return data.state_names[round(observation[0])]
    pairs = zip(data.policy.spaces.axes[:8], observation, strict=False)
    return " ".join(f"{value:.0f}" if axis.discrete else format_abbreviated(value, 2) for axis, value in pairs)


def _truncate_state_labels(labels: list[str], width: int) -> list[str]:
    """Drop leading zeros, then leading fields, until `labels` fit `width`. Adjacent rows differ in the last fields."""
    fields_by_row = [[drop_leading_zero(field, 0) for field in label.split()] for label in labels]
    for first_field in range(len(fields_by_row[0])):
        if max(map(len, labels)) <= width:
            break
        prefix = "…" if first_field else ""
        labels = [prefix + " ".join(fields[first_field:]) for fields in fields_by_row]
    return labels
