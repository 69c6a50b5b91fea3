"""The learning curve: one metric, by step or by episode."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rltui.charts.axes import Axes
from rltui.charts.lines import Line, draw_lines
from rltui.charts.scales import MAX_MAGNITUDE, Range, compute_rounded_range, round_up
from rltui.charts.style import ChartStyle
from rltui.core.metrics.definitions import EPISODE_RETURN, Metric
from rltui.core.metrics.history import History
from rltui.core.rendering.canvas import Canvas
from rltui.core.settings import serialize_value
from rltui.core.spaces import Array
from rltui.utils.formatting import format_number, format_score


@dataclass(frozen=True)
class CurveView:
    """The display options of the plot. `x_range` and `cursor` are in episodes if `by_episode`, else in steps."""

    metric: Metric = EPISODE_RETURN
    by_episode: bool = False
    smoothing_window: int = 20  # The number of history entries in the moving mean.
    x_range: Range | None = None  # None unless zoomed in.
    cursor: float | None = None


class CurveSeries(NamedTuple):
    """The plotted arrays: four of shape (entry_count,) for training, then two of shape (evaluation_count,)."""

    x: Array
    mean: Array
    minimum: Array
    maximum: Array
    score_x: Array
    scores: Array

    @classmethod
    def from_history(cls, history: History, view: CurveView) -> "CurveSeries":
        """Extract and smooth `view.metric` from `history`. On a log scale, values are base-10 logarithms."""
        episodes, is_reward = history.episodes, view.metric == EPISODE_RETURN
        values = episodes.get_values(view.metric)
        mean = compute_moving_mean(values, view.smoothing_window)
        if view.metric.log_scale:
            values, mean = _compute_log_values(values), _compute_log_values(mean)
        evaluations = history.evaluations if is_reward else ()
        return cls(
            episodes.end_episodes if view.by_episode else episodes.end_steps,
            mean,
            episodes.min_returns if is_reward else values,
            episodes.max_returns if is_reward else values,
            np.array([result.episodes if view.by_episode else result.steps for result in evaluations], float),
            np.array([result.value for result in evaluations]),
        )


def compute_moving_mean(values: Array, window_size: int) -> Array:
    """Return the trailing mean of `values` over `window_size` entries, ignoring non-finite entries."""
    if not len(values):
        return values
    is_finite, kernel = np.isfinite(values), np.ones(window_size)
    sums = np.convolve(np.where(is_finite, values, 0), kernel)[: len(values)]
    counts = np.convolve(is_finite, kernel)[: len(values)]
    return sums / np.where(counts > 0, counts, np.nan)


def compute_full_x_range(
    history: History, view: CurveView, budget_end: float, previous_history: History | None = None
) -> Range:
    """Return the unzoomed x range, which covers both histories and grows in round increments up to `budget_end`."""
    histories = (history, previous_history or history)
    x_max = max(item.episode_count if view.by_episode else item.steps for item in histories)
    if x_max == 0:
        return 0, budget_end if budget_end < 1e15 else 100
    return 0, min(round_up(max(x_max, 10), (1, 1.5, 2, 3, 4, 6, 8)), max(budget_end, x_max))


def draw_curve(
    canvas: Canvas,
    history: History,
    view: CurveView,
    x_range: Range,
    style: ChartStyle,
    previous_history: History | None = None,
) -> Axes:
    """Plot `history` over `x_range`, above a dimmed `previous_history`. Returns the axes, for mapping the mouse."""
    series, is_reward = CurveSeries.from_history(history, view), view.metric == EPISODE_RETURN
    # The return of a shortened episode is not a score, so it must not be plotted against the reward threshold.
    hide_training = is_reward and history.episodes_shortened
    empty = np.zeros(0)
    training = series._replace(x=empty, mean=empty, minimum=empty, maximum=empty) if hide_training else series
    max_points = 2 * canvas.width  # One per column of Braille dots.
    main_marker, secondary_marker = ("*", ".") if style.ascii_only else ("braille", "braille")
    success_marker = "!" if style.ascii_only else "★"

    lines = []
    if previous_history:
        previous = CurveSeries.from_history(previous_history, view)
        use_scores = is_reward and (previous_history.episodes_shortened or not len(previous.x))
        x, y = (previous.score_x, previous.scores) if use_scores else (previous.x, previous.mean)
        lines.append(Line(*_downsample_points(x, y, x_range, max_points), "faint", secondary_marker))
    lines.append(Line(*_downsample_points(training.x, training.mean, x_range, max_points), "accent", main_marker))
    score_x, scores = _select_visible_points(series.score_x, series.scores, x_range)
    reward_threshold = history.reward_threshold if is_reward else None

    y_range = _compute_y_range(lines, scores, reward_threshold, has_started=bool(history.steps))
    axes = Axes(canvas.width, canvas.height - 1, x_range, y_range, view.metric.log_scale)
    if not len(training.x):
        lines.append(Line(score_x, scores, "good", secondary_marker))
    epsilon_line = _build_epsilon_line(history, series, axes, style) if is_reward else None
    if epsilon_line:
        lines.insert(0, epsilon_line)

    if style.full_color:
        _draw_min_max_band(axes, training, view.smoothing_window)
    if reward_threshold is not None:
        axes.plot_area.write_text(0, axes.get_row(reward_threshold), "╌" * axes.plot_area.width, "muted")
    _draw_setting_changes(axes, history, view)
    draw_lines(axes.plot_area, lines, x_range, y_range)
    _draw_scores(axes, score_x, scores)
    first_success = history.first_success if is_reward else None
    if first_success:
        success_x = first_success[1 if view.by_episode else 0]
        if x_range[0] <= success_x <= x_range[1]:
            axes.plot_area.write_text(axes.get_column(success_x), axes.plot_area.height - 1, success_marker, "warn")
    if view.cursor is not None:
        _draw_cursor(axes, view.cursor)
    axes.draw_frame(canvas, "episodes" if view.by_episode else "steps")

    shows_training = not hide_training and (len(training.x) or not history.steps)
    legend_entries = [  # (condition, symbol, color, label)
        (shows_training, "*" if style.ascii_only else "━", "accent", view.metric.description),
        (is_reward, "●", "good", _format_greedy_label(history, series, score_x[-1]) if len(scores) else "greedy"),
        (reward_threshold is not None, "╌", "muted", f"solved {format_number(reward_threshold or 0, 6)}"),
        (epsilon_line, "⋯" if style.half_blocks else ".", "cool", "ε"),
        (history.changes, "┊", "warn", "change"),
        (previous_history, "." if style.ascii_only else "━", "faint", "last run"),
        (first_success, success_marker, "warn", "first success"),
    ]
    draw_legend(canvas, [entry[1:] for entry in legend_entries if entry[0]])
    return axes


def draw_legend(canvas: Canvas, entries: list[tuple[str, str, str]]) -> None:
    """Draw the (symbol, color, label) `entries` on the last row of `canvas`, skipping those that do not fit."""
    x, y = 1, canvas.height - 1
    for symbol, color, label in entries:
        if x + len(symbol) + len(label) + 1 <= canvas.width:
            x = canvas.write_text(x, y, symbol, color)
            x = canvas.write_text(x + 1, y, label, "muted") + 2


def format_cursor_readout(history: History, view: CurveView) -> str:
    """Describe the training entry and the evaluation of `history` that are nearest to `view.cursor`."""
    series, episodes, parts = CurveSeries.from_history(history, view), history.episodes, []
    if len(series.x):
        index = int(np.abs(series.x - view.cursor).argmin())
        mean = 10 ** series.mean[index] if view.metric.log_scale else series.mean[index]
        parts.append(f"At step {episodes.end_steps[index]:,.0f}, episode {episodes.end_episodes[index]:,.0f}:")
        parts.append(f"mean {view.metric.label} {format_number(mean)}")
        if np.isfinite(episodes.epsilons[index]):
            parts.append(f"ε {episodes.epsilons[index]:.2f}")
    if len(series.scores):
        parts.append(_format_greedy_label(history, series, view.cursor or 0))
    return "  ".join(parts)


def _format_greedy_label(history: History, series: CurveSeries, x: float) -> str:
    """Describe the last of the evaluations that are nearest to `x`."""
    distances = np.abs(series.score_x - x)
    result = history.evaluations[np.flatnonzero(distances == distances.min())[-1]]
    return f"greedy {format_score(result.value, result.cut_at)}"


def _compute_log_values(values: Array) -> Array:
    """Return the base-10 logarithm of `values`, with NaN outside (1 / MAX_MAGNITUDE, MAX_MAGNITUDE)."""
    return np.log10(np.where((values > 1 / MAX_MAGNITUDE) & (values < MAX_MAGNITUDE), values, np.nan))


def _compute_y_range(lines: list[Line], scores: Array, reward_threshold: float | None, has_started: bool) -> Range:
    # Skip the first 2.5% of each line: early episodes are often outliers that would flatten the rest.
    y_values: list[Any] = [line.y[len(line.y) // 40 :] for line in lines]
    y_values.append(scores)
    if reward_threshold is not None:
        y_values.append([reward_threshold])
        if not has_started:  # Give the empty plot a range below the threshold.
            y_values.append([reward_threshold - abs(reward_threshold)])
    return compute_rounded_range(np.concatenate(y_values), interval_count=8)


def _select_visible_points(x: Array, y: Array, x_range: Range) -> tuple[Array, Array]:
    is_visible = (x >= x_range[0]) & (x <= x_range[1]) & np.isfinite(y)
    return x[is_visible], y[is_visible]


def _downsample_points(x: Array, y: Array, x_range: Range, bin_count: int) -> tuple[Array, Array]:
    """Average the points within `x_range` into `bin_count` bins, since plotext's time grows with the point count."""
    x, y = _select_visible_points(x, y, x_range)
    if len(x) <= bin_count // 2:
        return x, y
    bin_indices = ((x - x_range[0]) / (x_range[1] - x_range[0]) * bin_count).astype(int)
    _, groups = np.unique(bin_indices, return_inverse=True)  # Renumbered to leave out the empty bins.
    group_sizes = np.bincount(groups)
    return np.bincount(groups, x) / group_sizes, np.bincount(groups, y) / group_sizes


def _build_epsilon_line(history: History, series: CurveSeries, axes: Axes, style: ChartStyle) -> Line | None:
    """Rescale ε so that 0 is at the bottom of the plot and 1 at the top. Returns None if no ε is in range."""
    x, epsilons = _downsample_points(series.x, history.episodes.epsilons, axes.x_range, 2 * axes.plot_area.width)
    low, high = axes.y_range
    return Line(x, low + epsilons * (high - low), "cool", "braille" if style.half_blocks else ".") if len(x) else None


def _draw_min_max_band(axes: Axes, series: CurveSeries, smoothing_window: int) -> None:
    """Shade each column from the minimum to the maximum of the entries that contribute to its moving mean."""
    column_edges = [axes.get_x_value(column) for column in range(axes.plot_area.width + 1)]
    entry_boundaries = np.searchsorted(series.x, column_edges, side="right").tolist()
    is_finite = np.isfinite(series.minimum)
    minima = np.where(is_finite, series.minimum, np.inf).tolist()
    maxima = np.where(is_finite, series.maximum, -np.inf).tolist()
    for column, (start, end) in enumerate(pairwise(entry_boundaries)):
        if start == len(minima):  # The remaining columns are past the last entry.
            break
        start = max(min(start, end - smoothing_window), 0)
        if start < end and (minimum := min(minima[start:end])) < np.inf:
            top, bottom = axes.get_row(max(maxima[start:end])), axes.get_row(minimum)
            axes.plot_area.fill_rectangle(column, top, 1, bottom - top + 1, "band")


def _draw_scores(axes: Axes, score_x: Array, scores: Array) -> None:
    """Draw at most one marker per two columns, so that the markers do not hide the curve."""
    point_by_column_pair = {axes.get_column(x) // 2: (x, y) for x, y in zip(score_x, scores, strict=True)}
    for x, y in point_by_column_pair.values():
        axes.plot_area.write_text(axes.get_column(x), axes.get_row(y), "●", "good")


def _draw_setting_changes(axes: Axes, history: History, view: CurveView) -> None:
    """Draw a vertical line at each setting change, and label the last one."""
    area, change_by_column = axes.plot_area, {}
    for change in history.changes:
        x = change.episodes if view.by_episode else change.steps
        if axes.x_range[0] <= x <= axes.x_range[1]:
            change_by_column[axes.get_column(x)] = change
    for column in change_by_column:
        # Dragging a slider logs many adjacent changes, of which only the last gets a line.
        if column + 1 not in change_by_column and column + 2 not in change_by_column:
            for row in range(area.height):
                area.write_text(column, row, "┊", "warn")
    if change_by_column:
        column, change = max(change_by_column.items())
        value_text = format_number(change.value) if isinstance(change.value, float) else serialize_value(change.value)
        label = f"{change.name} {value_text}"
        label_x = column + 1 if column + 1 + len(label) <= area.width else column - len(label)
        area.write_text(label_x, area.height // 2, label, "warn")


def _draw_cursor(axes: Axes, x: float) -> None:
    column = axes.get_column(x)
    for row, cells in enumerate(axes.plot_area.cells):
        if cells[column][0] in " ╌":
            axes.plot_area.write_text(column, row, "│", "text")
