"""The response map, on a linear policy, whose sensitivities are known exactly."""

import numpy as np
import pytest

from rltui.charts.heatmap import draw_heatmap
from rltui.charts.heatmap_cells import HeatmapData, HeatmapView
from rltui.charts.response_map import supports_response_map
from rltui.charts.scales import HysteresisColorScale
from rltui.charts.sensitivity import MAX_BATCH_SIZE, compute_sensitivity
from rltui.charts.style import ChartStyle
from rltui.core.metrics.history import VisitCounts
from rltui.core.rendering.canvas import Canvas
from rltui.core.spaces import Actions, Axis, Spaces
from rltui.policies.base import Policy, PolicyOutput


class LinearPolicy(Policy):
    output_type = "action"

    def compute_outputs(self, observations, masks=None):
        assert len(observations) <= max(MAX_BATCH_SIZE, 2 * len(self.spaces.axes) + 2)
        return PolicyOutput(None, observations @ self.arrays["weights"].T)

    def has_valid_shapes(self):
        return True


def make_data(axis_count=12, action_count=2, sample_count=1000):
    """Axis i has the standard deviation i. The first action follows axis 3, and the second opposes the last axis."""
    axes = tuple(Axis(f"axis {index}", -1, 1) for index in range(axis_count))
    names = tuple(f"joint {index}" for index in range(action_count))
    spaces = Spaces(axes, Actions("continuous", names, (-2,) * action_count, (2,) * action_count))
    weights = np.zeros((action_count, axis_count))
    weights[0, 3], weights[1, -1] = 0.5, -1 / (axis_count - 1)
    observations = np.random.default_rng(0).choice([-1.0, 1.0], (sample_count, axis_count)) * np.arange(axis_count)
    return HeatmapData(LinearPolicy(spaces, {"weights": weights}), VisitCounts.from_sample(observations, 5000))


def draw_map(data, size=(48, 14), cursor=None, style=None):
    canvas, view = Canvas(*size), HeatmapView("response", cursor=cursor)
    return canvas, draw_heatmap(canvas, data, view, style or ChartStyle(), HysteresisColorScale())


def test_sensitivity_is_weight_times_standard_deviation():
    data = make_data()
    sensitivity = compute_sensitivity(data.policy, data.visits)
    expected = data.policy.arrays["weights"] * np.arange(12)
    assert np.isnan(sensitivity.magnitudes[:, 0]).all()
    assert sensitivity.means[:, 1:] == pytest.approx(expected[:, 1:], rel=0.02)
    assert sensitivity.magnitudes[:, 1:] == pytest.approx(np.abs(expected[:, 1:]), rel=0.02)


def test_only_many_axes_use_the_response_map():
    assert [supports_response_map(make_data(count).policy.spaces) for count in (8, 9, 513)] == [False, True, False]


def test_narrow_map_keeps_and_names_the_strongest_axes():
    canvas, result = draw_map(make_data(100), (27, 4))
    first_row, second_row, *name_rows = canvas.to_text().splitlines()
    assert result.note.endswith("/100")
    assert first_row.index("+") == name_rows[0].index("axis 3╯") + len("axis 3")
    assert second_row.index("−") == name_rows[1].index("axis 99╯") + len("axis 99")


def test_bars_are_signed_and_cursor_reads_a_cell():
    canvas, result = draw_map(make_data(), (50, 14), cursor=(0, 3))
    assert result.readout == "1 std of axis 3 changes action joint 0 by 1.5 (signed mean 1.5)"
    result.draw_agent(canvas, np.eye(12)[3] * 4 + np.eye(12)[11] * 11)
    first_row, second_row = canvas.to_text().splitlines()[:2]
    assert f"{' ' * 8}│{'━' * 8} " in first_row
    assert f"{' ' * 4}{'━' * 4}│{' ' * 8}" in second_row


@pytest.mark.parametrize("size", [(12, 4), (27, 9), (200, 60)])
@pytest.mark.parametrize("sample_count", [0, 1, 50])
@pytest.mark.parametrize("weight", [1, np.nan])
def test_any_size_and_sample_can_be_drawn(size, sample_count, weight):
    data = make_data(348, 17, sample_count)
    data.policy.arrays["weights"] *= weight
    canvas, result = draw_map(data, size, (16, 0), ChartStyle(ascii_only=True, full_color=False))
    result.draw_agent(canvas, np.ones(348))
    assert result.readout
    assert {len(row) for row in canvas.cells} == {size[0]}
