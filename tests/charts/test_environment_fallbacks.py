"""Rendering of environments that have no built-in renderer."""

import gymnasium as gym
import numpy as np
import pytest

from rltui.charts.environment import draw_environment
from rltui.charts.style import ChartStyle
from rltui.core.rendering.canvas import Canvas
from rltui.run.episode_runner import EpisodeRunner
from rltui.run.run import Run
from tests.support import toys
from tests.support.runs import make_default_config


def render_environment(renderers, style=None):
    """Draw an environment whose `render()` calls `renderers[render_mode]`, and return the canvas."""

    class RenderedEnv(toys.RandomObservationEnv):
        def __init__(self, render_mode=None):
            super().__init__(gym.spaces.Dict({"fuel": gym.spaces.Box(0, 10, (1,))}))
            self.render_mode, self.metadata = render_mode, {"render_modes": list(renderers)}

        def sample_observation(self):
            return {"fuel": np.float32([7.5])}

        def render(self):
            return renderers[self.render_mode]()

    task, canvas = Run(make_default_config(RenderedEnv, "q-learning")).task, Canvas(30, 8)
    draw_environment(canvas, task, EpisodeRunner(task).time_step, style or ChartStyle())
    return canvas


def make_red_blue_image():
    return np.uint8([[[255, 0, 0]] * 60] * 16 + [[[0, 0, 255]] * 60] * 16)


def test_ansi_rendering_is_preferred_and_keeps_colors_but_not_control_sequences():
    canvas = render_environment(
        {"rgb_array": make_red_blue_image, "ansi": lambda: "\x1b[2Jtop\n\x1b[38;2;1;2;3mX\x1b[0m low\x07\n"}
    )
    assert canvas.to_text().replace("?", "").split() == ["top", "X", "low"]
    assert [cell_style.color for row in canvas.cells for character, cell_style in row if character == "X"] == [
        "#010203"
    ]


def test_rgb_array_renders_as_half_blocks():
    canvas = render_environment({"rgb_array": make_red_blue_image})
    assert set(canvas.to_text()) == {"▀", "\n"}
    assert [row[15][1].background for row in canvas.cells] == ["#ff0000"] * 4 + ["#0000ff"] * 4


def test_rgb_array_renders_without_color_or_unicode():
    image = np.uint8(np.eye(16)[..., None] * [255, 255, 255])
    text = render_environment({"rgb_array": lambda: image}, ChartStyle(ascii_only=True, full_color=False)).to_text()
    assert text.isascii()
    assert all(line.strip() for line in text.split("\n"))


@pytest.mark.parametrize("renderers", [{}, {"rgb_array": lambda: 1 / 0}, {"ansi": lambda: None}])
def test_gauges_are_drawn_when_rendering_is_unavailable(renderers):
    name, track, value = render_environment(renderers).to_text().split()
    assert (name, value) == ("fuel", "7.5")
    assert track.index("●") == round(0.75 * (len(track) - 1))
