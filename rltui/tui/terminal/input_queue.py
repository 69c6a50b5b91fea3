"""Delivers key events to the app one at a time, each after the previous one has been handled.

Textual routes each key to the focused widget immediately. A slow connection delivers keys in bursts, so a file name
typed after `s` would otherwise reach the playground, as commands, before the save dialog had opened.
"""

import asyncio
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from textual import events
from textual.app import App

DELIVERY_TIMEOUT_SECONDS = 1.0  # A widget that is closing may never run its callback.
TRAINING_SUSPEND_SECONDS = 0.05


class InputQueue:
    """Serializes the key and paste events of `app`.

    `suspend_training(seconds)` asks the trainer thread to sleep for `seconds`; 0 resumes it.
    """

    def __init__(self, app: App[Any], suspend_training: Callable[[float], None]) -> None:
        self._app, self._suspend_training = app, suspend_training
        self._current_event: events.Event | None = None
        self.pending_events: asyncio.Queue[events.Event] = asyncio.Queue()

    def defer_event(self, event: events.Event) -> bool:
        """Queue `event` if it is new keyboard input. Returns True if it was queued, to be posted again later."""
        is_keyboard_input = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        if not is_keyboard_input or event is self._current_event:
            return False
        self.pending_events.put_nowait(event)
        return True

    async def process_events(self) -> None:
        """Deliver queued events in order, until canceled."""
        while True:
            self._current_event = await self.pending_events.get()
            with self._prioritize_input(), suppress(TimeoutError):
                async with asyncio.timeout(DELIVERY_TIMEOUT_SECONDS):
                    await self._deliver_event(self._current_event)
            self.pending_events.task_done()

    async def _deliver_event(self, event: events.Event) -> None:
        app = self._app
        app.post_message(event)
        await _wait_for_queue(app.call_later)
        # The first pass follows the event as it bubbles up; the second follows the messages that its handlers posted.
        for _ in range(2):
            for node in (app.focused or app.screen).ancestors_with_self:
                await _wait_for_queue(node.call_later)
        await _wait_for_queue(app.screen.call_after_refresh)

    @contextmanager
    def _prioritize_input(self) -> Iterator[None]:
        """Suspend training, which triples drawing time, and garbage collection, which can take a whole frame."""
        self._suspend_training(TRAINING_SUSPEND_SECONDS)
        gc.disable()
        try:
            yield
        finally:
            gc.enable()
            self._suspend_training(0)


async def _wait_for_queue(schedule_callback: Callable[[Callable[[], None]], bool]) -> None:
    """Wait until the message queue behind `schedule_callback` has processed everything now in it."""
    processed = asyncio.Event()
    if schedule_callback(processed.set):
        await processed.wait()
