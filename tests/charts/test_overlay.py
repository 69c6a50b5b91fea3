"""The y-axis range of overlaid curves."""

import numpy as np
import pytest

from rltui.charts.overlay import draw_overlay
from rltui.charts.style import ChartStyle
from rltui.core.metrics.history import Curve
from rltui.core.rendering.canvas import Canvas


@pytest.mark.parametrize(("max_value", "shows_threshold"), [(0.6, True), (0.04, False)])
def test_reward_threshold_is_shown_unless_it_would_flatten_the_curves(max_value, shows_threshold):
    canvas, steps = Canvas(40, 12), np.arange(50.0)
    reward_threshold = 0.7
    draw_overlay(canvas, [Curve("rising", steps, steps / 49 * max_value)], ChartStyle(False, False), reward_threshold)
    assert ("╌" in canvas.to_text()) == shows_threshold
    assert sum("*" in row for row in canvas.to_text().splitlines()[:10]) >= 7
