"""Projection of a policy onto a two-dimensional grid. The other axes are averaged, weighted by visit count."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rltui.core.metrics.history import VisitCounts
from rltui.core.spaces import Array, Axis
from rltui.core.tasks.task import BoardLayout
from rltui.policies.base import Policy
from rltui.utils.formatting import format_number

MAX_DISCRETE_BINS = 4096  # A discrete axis with more levels has several per bin.


class GridLayout(NamedTuple):
    """The mapping from observations to the cells of a grid. Row 0 is at the top."""

    row_count: int
    column_count: int
    get_cell_indices: Callable[[Array], Array]  # Observations to row-major cell indices; -1 if outside the grid.
    get_cell_label: Callable[[int, int], str]  # (row, column) to a description of the cell.


@dataclass(frozen=True)
class PolicyProjection:
    """Per-cell statistics of a policy, indexed by [row, column], with NaN in unvisited cells."""

    layout: GridLayout
    visit_counts: Array
    values: Array  # The mean state value.
    action_outputs: Array  # The mean Q-value, probability or continuous action; the third index is the action.
    greedy_actions: Array  # The most frequent greedy action; -1 in unvisited cells.


def project_policy(policy: Policy, visits: VisitCounts, layout: GridLayout) -> PolicyProjection:
    """Run `policy` on the observations of `visits`, and average its outputs within each cell of `layout`."""
    shape, cell_count = (layout.row_count, layout.column_count), layout.row_count * layout.column_count
    cell_indices = layout.get_cell_indices(visits.observations)
    in_grid = cell_indices >= 0
    cell_indices, weights = cell_indices[in_grid], visits.counts[in_grid]
    output = policy.compute_outputs(visits.observations[in_grid])
    total_weights = np.bincount(cell_indices, weights, cell_count).reshape(shape)
    visit_counts = np.where(total_weights > 0, total_weights, np.nan)

    def compute_cell_means(values: Array) -> Array:
        return np.bincount(cell_indices, weights * values, cell_count).reshape(shape) / visit_counts

    action_count = output.action_outputs.shape[1]
    cell_action_indices = cell_indices * action_count + output.action_outputs.argmax(1)
    greedy_counts = np.bincount(cell_action_indices, weights, cell_count * action_count).reshape(*shape, action_count)
    return PolicyProjection(
        layout,
        visit_counts,
        values=np.full(shape, np.nan) if output.state_values is None else compute_cell_means(output.state_values),
        action_outputs=np.stack([compute_cell_means(column) for column in output.action_outputs.T], axis=2),
        greedy_actions=np.where(total_weights > 0, greedy_counts.argmax(2), -1),
    )


def compute_bin_edges(policy: Policy, axis_index: int, observed_values: Array, max_bins: int) -> Array:
    """Return evenly spaced bin edges along the observation axis `axis_index`.

    A discrete axis has one bin per level. A continuous axis is cropped to `observed_values`, and uses the bins of
    `policy` if it has at most `max_bins` in that range, else `max_bins` bins.
    """
    axis = policy.spaces.axes[axis_index]
    if axis.discrete:
        return np.linspace(axis.low - 0.5, axis.high + 0.5, min(axis.levels, MAX_DISCRETE_BINS) + 1)
    policy_edges = policy.get_bin_edges(axis_index)
    # Cropping to eighths of the axis keeps the range stable between frames.
    edges = np.linspace(axis.low, axis.high, 9) if policy_edges is None else policy_edges
    if len(observed_values):
        first_bin, last_bin = get_bin_indices(np.array([observed_values.min(), observed_values.max()]), edges)
        edges = edges[first_bin : last_bin + 2]
    if policy_edges is not None and len(edges) <= max_bins + 1:
        return edges
    return np.linspace(edges[0], edges[-1], max_bins + 1)


def get_bin_indices(values: Array, edges: Array) -> Array:
    """Return the bin of each of `values` among the evenly spaced `edges`. Outliers fall in the outermost bins."""
    fractions = (values - edges[0]) / (edges[-1] - edges[0])
    return np.clip(fractions * (len(edges) - 1), 0, len(edges) - 2).astype(np.int64)


def create_axes_layout(
    axes: tuple[Axis, ...], axis_indices: tuple[int, int], x_edges: Array, y_edges: Array
) -> GridLayout:
    """Lay out the two `axes` at `axis_indices` (x, y), binned by `x_edges` and `y_edges`, with y pointing up."""
    x_index, y_index = axis_indices
    row_count, column_count = len(y_edges) - 1, len(x_edges) - 1

    def get_cell_indices(observations: Array) -> Array:
        rows = row_count - 1 - get_bin_indices(observations[:, y_index], y_edges)
        return rows * column_count + get_bin_indices(observations[:, x_index], x_edges)

    def format_bin(axis_index: int, edges: Array, bin_index: int) -> str:
        return f"{axes[axis_index].name} {format_number(edges[bin_index : bin_index + 2].mean(), 2)}"

    def get_cell_label(row: int, column: int) -> str:
        x_label = format_bin(x_index, x_edges, column)
        return x_label if x_index == y_index else f"{x_label}, {format_bin(y_index, y_edges, row_count - 1 - row)}"

    return GridLayout(row_count, column_count, get_cell_indices, get_cell_label)


def create_board_layout(board: BoardLayout, layers: range) -> GridLayout:
    """Lay out the given `layers` of `board` side by side."""
    row_count, columns_per_layer = len(board.tiles), len(board.tiles[0])

    def get_cell_indices(observations: Array) -> Array:
        layer, row, column = board.locate_states(observations)
        in_grid = (layer >= layers.start) & (layer < layers.stop) & (row >= 0) & (row < row_count)
        return np.where(in_grid, (row * len(layers) + layer - layers.start) * columns_per_layer + column, -1)

    def get_cell_label(row: int, column: int) -> str:
        layer_index, column = divmod(column, columns_per_layer)
        if board.row_names:
            layer_name = board.layer_names[layers[layer_index]]
            return f"{layer_name} {board.row_names[row]} against {board.column_names[column]}"
        return f"row {row}, column {column}"

    return GridLayout(row_count, columns_per_layer * len(layers), get_cell_indices, get_cell_label)
