"""Rendering in a worker."""

import threading
from dataclasses import replace
from functools import partial

from rltui.tui.widgets import render_worker
from tests.support.app import async_test, run_test_app
from tests.support.commands import COMMAND_TIMEOUT_SECONDS


@async_test
async def test_slow_renders_run_in_a_worker_and_only_the_latest_pending_one_runs(monkeypatch):
    async with run_test_app() as driver:
        heatmap = driver.playground.charts.heatmap
        await driver.wait_until(lambda: heatmap.rendered)
        await driver.wait_for_idle()
        await driver.wait_until(lambda: all(worker.name != "render" for worker in driver.app.workers))
        await driver.pilot.pause(0)
        monkeypatch.setattr(render_worker, "MAX_INLINE_SECONDS", 0)
        calls, release, rendered = [], threading.Event(), heatmap.rendered

        def render(index):
            release.wait(COMMAND_TIMEOUT_SECONDS)
            calls.append((index, threading.current_thread() is threading.main_thread()))
            return rendered._replace(view=replace(rendered.view, axis_indices=(0, index)))

        for index in (1, 2, 3):
            heatmap.render_worker.submit_render(partial(render, index))
        release.set()
        await driver.wait_until(lambda: heatmap.rendered.view.axis_indices == (0, 3))
        assert calls == [(1, False), (3, False)]
