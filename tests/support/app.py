"""Driving the app by keyboard and mouse, and reading its screen."""

import asyncio
import re
import time
from contextlib import asynccontextmanager
from functools import wraps
from unittest.mock import patch

from textual import events

from rltui.tui.app import RltuiApp
from rltui.tui.screens.playground import PlaygroundScreen
from rltui.tui.state.playground_state import StartupOptions
from rltui.tui.terminal.textual_patches import render_screen_strips
from tests.support.commands import COMMAND_TIMEOUT_SECONDS
from tests.support.runs import make_default_config

POLL_INTERVAL_SECONDS = 0.02


async def _sleep_briefly(*_):
    """Replaces the pilot's wait for an idle CPU, which times out after two seconds per key during training."""
    await asyncio.sleep(POLL_INTERVAL_SECONDS)


def async_test(test):
    """Run the coroutine function `test` in a new event loop."""

    @wraps(test)
    def run_test(*args, **kwargs):
        with patch("textual.app.wait_for_idle", _sleep_briefly), patch("textual.pilot.wait_for_idle", _sleep_briefly):
            asyncio.run(test(*args, **kwargs))

    return run_test


def make_cartpole_config(steps=10**9, **params):
    return make_default_config("CartPole-v1", "q-learning", steps, **({"epsilon_span": 200_000} | params))


@asynccontextmanager
async def run_test_app(config=None, size=(120, 36), app_class=RltuiApp, terminal=None, **startup_options):
    """Open the playground on `config`, and yield an `AppDriver` once the first snapshot has arrived."""
    options = StartupOptions(config or make_cartpole_config(), **({"speed": 3000} | startup_options))
    app = app_class(lambda: PlaygroundScreen(options), terminal)
    async with app.run_test(size=size, headless=app_class is RltuiApp) as pilot:
        driver = AppDriver(app, pilot)
        await driver.wait_until(lambda: driver.snapshot)
        yield driver


class AppDriver:
    """Sends input to `app` through `pilot`, and polls for the results."""

    def __init__(self, app, pilot):
        self.app, self.pilot, self.playground = app, pilot, app.playground

    @property
    def snapshot(self):
        return self.playground.state.current_snapshot

    @property
    def lines(self):
        return [strip.text for strip in render_screen_strips(self.app.screen)]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def flattened_text(self):
        """The screen without vertical borders and line breaks, so that a pattern can match a wrapped sentence."""
        return " ".join(re.sub("[│┃]", " ", self.text).split())

    async def press_keys(self, *keys):
        """Press `keys`, and wait until the input queue has delivered them."""
        await self.pilot.press(*keys)
        delivery = asyncio.ensure_future(self.app.input_queue.pending_events.join())
        await self.wait_until(lambda: delivery.done() or not self.app.is_running)
        delivery.cancel()

    async def wait_until(self, condition):
        """Poll `condition` until it is truthy, and return its value."""
        deadline = time.monotonic() + COMMAND_TIMEOUT_SECONDS
        while not (result := condition()):
            assert self.app.is_running, "the app has exited"
            assert time.monotonic() < deadline, f"timed out; the screen shows\n{self.text}"
            await asyncio.sleep(POLL_INTERVAL_SECONDS)
        return result

    async def wait_for_text(self, pattern):
        return await self.wait_until(lambda: re.search(pattern, self.flattened_text))

    async def wait_for_screen(self, class_name):
        await self.wait_until(lambda: type(self.app.screen).__name__ == class_name)
        await self.pilot.pause(0)

    async def wait_for_state(self, state):
        await self.wait_until(lambda: self.snapshot and self.snapshot.state == state)
        return self.snapshot

    async def wait_for_idle(self):
        """Wait until the trainer thread has processed every submitted command and published a snapshot."""
        await self.pilot.pause(0)
        old_snapshot = self.playground.state.snapshot
        await asyncio.wrap_future(self.playground.client.thread.submit_command(lambda _: None))
        await self.wait_until(lambda: self.playground.state.snapshot is not old_snapshot)
        await self.pilot.pause(0)
        return self.snapshot

    async def wait_for_exit(self):
        await self.wait_until(lambda: not self.app.is_running)

    async def train_steps(self, steps=1):
        """Train for at least `steps` more steps, pause, and return the snapshot."""
        target_steps = self.snapshot.history.steps + steps
        await self.press_keys("space")
        await self.wait_until(lambda: self.snapshot.history.steps >= target_steps)
        await self.press_keys("space")
        return await self.wait_for_state("paused")

    async def find_text(self, text):
        """Return the (x, y) of the first occurrence of `text` below the status bar."""
        return await self.wait_until(
            lambda: next(((line.index(text), y) for y, line in enumerate(self.lines) if y and text in line), None)
        )

    async def click_text(self, text):
        await self.pilot.click(offset=await self.find_text(text))

    async def select_setting(self, name):
        """Move the cursor to the setting `name` with the arrow keys."""
        pane = self.playground.settings_pane
        await self.press_keys("3")
        if name not in pane.row_names:
            await self.click_text(" more ")
        offset = pane.row_names.index(name) - pane.cursor
        await self.press_keys(*["down" if offset > 0 else "up"] * abs(offset))

    async def submit_prompt(self, text):
        """Replace the prompt's input with `text`, and submit it."""
        await self.wait_for_screen("PromptDialog")
        await self.press_keys("end", "ctrl+u")
        self.app.post_message(events.Paste(text))
        await self.press_keys("enter")
