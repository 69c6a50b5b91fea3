"""Scores are displayed with their digits, and marked if they include a cut episode."""

import pytest

from rltui.charts.axes import Axes
from rltui.core.rendering.canvas import Canvas
from rltui.storage import agent_file, paths
from rltui.utils.formatting import format_number
from tests.support.app import async_test, run_test_app
from tests.support.runs import make_default_config, train_run


@pytest.mark.parametrize(
    ("value", "max_width", "expected"),
    [
        (-1000, None, "-1,000"),
        (-1440.2, None, "-1,440"),
        (999.7, None, "1,000"),
        (-100_000, None, "-100,000"),
        (-1440, 5, "-1440"),
        (-12_500, 5, "-12k"),
        (0.7441, None, "0.744"),
    ],
)
def test_digits_are_dropped_only_to_fit(value, max_width, expected):
    assert format_number(value, max_width=max_width) == expected


def test_y_axis_widens_for_the_digits_of_its_labels():
    canvas = Canvas(50, 10)
    Axes(50, 10, (0, 1), (-100_000, 0)).draw_frame(canvas, "steps")
    assert "-100,000┤" in "".join(character for row in canvas.cells for character, _ in row)


@async_test
async def test_cut_score_is_marked_in_the_status_bar_legend_and_browser():
    run = train_run(make_default_config("CliffWalking-v1", "q-learning", 4, evaluate_every=2))
    score = f"{run.latest_evaluation.value:,.0f} cut"
    paths.get_saves_directory().mkdir(exist_ok=True)
    agent_file.save_run(run, paths.get_saves_directory() / "stuck.safetensors")
    async with run_test_app(run.config, size=(80, 24), run=run) as driver:
        await driver.wait_until(lambda: f"greedy {score}" in driver.lines[0])
        await driver.press_keys("4")
        await driver.wait_for_text(f"● greedy {score}")
        await driver.press_keys("o")
        await driver.wait_for_text(f"stuck CliffWalking q-learning {score}")
