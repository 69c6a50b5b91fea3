"""The heatmap pane's tabs."""

import pytest

from tests.support.app import async_test, run_test_app
from tests.support.runs import make_default_config


@async_test
async def test_many_dimensions_open_on_the_response_tab():
    pytest.importorskip("mujoco")
    async with run_test_app(make_default_config("Hopper-v5", "ppo", 10_000)) as driver:
        heatmap = driver.playground.charts.heatmap
        await driver.wait_for_text("response ─ value ─ policy ─ table ─ visits")
        await driver.wait_for_text(r"0\.0 m")  # The world pane draws the scene.
        assert heatmap.tab == "response"
        await driver.press_keys("d")
        assert heatmap.tab == "value"
        await driver.press_keys("h", "h", "h", "h")
        assert heatmap.tab == "response"


@async_test
async def test_few_dimensions_have_no_response_tab():
    async with run_test_app(make_default_config("Pendulum-v1", "ppo", 10_000)) as driver:
        await driver.wait_until(lambda: driver.playground.charts.heatmap.rendered)
        assert "response" not in driver.playground.charts.heatmap.tabs
