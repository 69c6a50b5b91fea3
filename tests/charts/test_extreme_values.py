"""In plotext, a NaN aborts the process and a distant point allocates gigabytes, so neither may reach it."""

from dataclasses import replace

import numpy as np
import plotext
import pytest

from rltui.charts.curve import CurveView, compute_full_x_range, draw_curve, format_cursor_readout
from rltui.charts.heatmap import draw_heatmap
from rltui.charts.heatmap_cells import HEATMAP_MODES, HeatmapData, HeatmapView
from rltui.charts.lines import Line, draw_lines
from rltui.charts.scales import HysteresisColorScale
from rltui.charts.style import ChartStyle
from rltui.core.metrics.definitions import DEFAULT_TABS, EXPLORATION_RATE
from rltui.core.metrics.history import EpisodeSeries, EvalResult, History
from rltui.core.rendering.canvas import Canvas
from tests.support.runs import make_default_config, train_run

EXTREME_VALUES = {
    "nan": [np.nan],
    "infinities": [np.inf, -np.inf],
    "largest": [1.7e308, -1.7e308],
    "huge": [1e29, -1e29],
    "equal and huge": [1e25],
    "tiny": [5e-324, 0],
}
parametrize_extreme_values = pytest.mark.parametrize("extreme_values", EXTREME_VALUES.values(), ids=EXTREME_VALUES)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(autouse=True)
def plotted_lines(monkeypatch):
    """Assert that each line passed to plotext lies in [0, 1], and record it."""
    lines, original_signal = [], type(plotext.figure).signal

    def record_signal(figure, x, y, **options):
        assert all(0 <= coordinate <= 1 for coordinate in (*x, *y))
        lines.append((x, y))
        return original_signal(figure, x, y, **options)

    monkeypatch.setattr(type(plotext.figure), "signal", record_signal)
    return lines


def make_history(values):
    episode_numbers = np.arange(1.0, len(values) + 1)
    evaluations = tuple(EvalResult(10 * index, index, float(values[index]), 10) for index in range(0, len(values), 3))
    metrics = {metric.name: values for metric in (*DEFAULT_TABS, EXPLORATION_RATE)}
    episodes = EpisodeSeries(10 * episode_numbers, episode_numbers, values, values, metrics)
    return History(10 * len(values), len(values), episodes, evaluations)


def test_draw_lines_drops_non_finite_points_and_clips_outliers(plotted_lines):
    x, y = np.array([0, 1, np.nan, 3, 4, 1e300]), np.array([5, np.inf, 5, -1e300, np.nan, 1e300])
    draw_lines(Canvas(20, 5), [Line(x, y, "accent")], (0, 6), (0, 10))
    np.testing.assert_allclose(plotted_lines, [[[0, 0.5, 1], [0.5, 0, 1]]], atol=1e-3)


@parametrize_extreme_values
@pytest.mark.parametrize("all_extreme", [False, True])
def test_history_with_extreme_values_is_drawn_safely(extreme_values, all_extreme, plotted_lines, capfd):
    values = np.resize(np.array(extreme_values, float), 60)
    if not all_extreme:
        values[:40] = np.arange(40)
    history = make_history(values)
    for metric in DEFAULT_TABS:
        canvas, view = Canvas(60, 14), CurveView(metric, smoothing_window=2, cursor=550)
        draw_curve(
            canvas, history, view, compute_full_x_range(history, view, 1000), ChartStyle(), previous_history=history
        )
        assert "steps" in canvas.to_text()
        assert format_cursor_readout(history, view).startswith("At step 550")
    assert plotted_lines or all_extreme
    assert capfd.readouterr() == ("", "")


def test_long_history_is_downsampled_to_the_canvas_width(plotted_lines):
    history, view = replace(make_history(np.random.default_rng(0).random(2048)), evaluations=()), CurveView()
    draw_curve(Canvas(60, 14), history, view, compute_full_x_range(history, view, 10**6), ChartStyle())
    assert 30 < max(len(x) for x, _ in plotted_lines) <= 121


@pytest.mark.parametrize("seed", range(5))
def test_simplification_keeps_spikes_and_deviates_by_less_than_one_dot(seed, plotted_lines):
    rng, x = np.random.default_rng(seed), np.linspace(0.01, 0.99, 200)
    y = 0.5 + 0.2 * np.sin(8 * x + seed) + 0.2 * (rng.random(200) < 0.03)
    draw_lines(Canvas(100, 20), [Line(x, y, "accent")], (0, 1), (0, 1))
    [(simplified_x, simplified_y)] = plotted_lines
    assert len(simplified_x) < 100
    assert np.abs(np.interp(x, simplified_x, simplified_y) - y).max() * 4 * 20 < 1


@parametrize_extreme_values
@pytest.mark.parametrize("env_id", ["CartPole-v1", "FrozenLake-v1"])
def test_q_table_with_extreme_values_is_drawn_in_every_mode(extreme_values, env_id):
    run = train_run(make_default_config(env_id, "q-learning", 500))
    run.learner.q[:] = np.resize(np.array(extreme_values, float), run.learner.q.shape)
    data = HeatmapData(run.get_policy(), run.get_policy().get_visit_counts(), run.task.board)
    for mode in HEATMAP_MODES:
        canvas, view = Canvas(50, 14), HeatmapView(mode, run.task.definition.default_axes, cursor=(0, 0))
        assert draw_heatmap(canvas, data, view, ChartStyle(), HysteresisColorScale()).readout
        assert "nan" not in canvas.to_text()
