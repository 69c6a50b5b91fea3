"""Running a policy for display. It steps in a worker, because an environment may be slow."""

import queue
import time
from contextlib import suppress
from dataclasses import dataclass

from textual.message import Message

from rltui.core.errors import format_error
from rltui.core.tasks.task import Task
from rltui.core.vector.buffers import TimeStep
from rltui.policies.base import Policy
from rltui.tui.state.dispatcher import Dispatcher

MAX_FRAME_SECONDS = 0.25


@dataclass
class PlaybackAdvanced(Message):
    """`playback` produced `time_steps`, of which there is at least one."""

    playback: "Playback"
    time_steps: list[TimeStep]


@dataclass
class PlaybackFailed(Message):
    """A playback has stopped, because its environment or its policy raised an exception."""

    error_message: str


class PlaybackClock:
    """Converts a rate in steps per second to a step count for each frame of `frame_seconds`."""

    def __init__(self, frame_seconds: float) -> None:
        self._frame_seconds = min(frame_seconds, MAX_FRAME_SECONDS)
        self._next_step_time = 0.0

    def take_due_steps(self, steps_per_second: float) -> int:
        """Return the number of steps to run in this frame, which may be 0, and schedule the next ones."""
        now = time.monotonic()
        if now < self._next_step_time:
            return 0
        step_count = max(round(steps_per_second * self._frame_seconds), 1)
        self._next_step_time = now + (step_count - 0.5) / steps_per_second
        return step_count

    def delay_next_step(self, seconds: float) -> None:
        """Make the next step due `seconds` from now."""
        self._next_step_time = time.monotonic() + seconds


class Playback:
    """An environment of `task`, seeded with `seed`, that steps on request until it is closed.

    It posts `PlaybackAdvanced` through `dispatcher` for the initial time step, and then once for each request.
    """

    def __init__(self, task: Task, dispatcher: Dispatcher, seed: int = 0) -> None:
        self.task = task
        self._dispatcher, self._seed = dispatcher, seed
        self._is_busy = True
        self._requests: queue.SimpleQueue[tuple[Policy, int] | None] = queue.SimpleQueue()
        dispatcher.start_worker(self._process_requests, "playback")

    def request_steps(self, policy: Policy, step_count: int = 1, queue_if_busy: bool = False) -> None:
        """Run `policy` for `step_count` steps. Unless `queue_if_busy`, this is ignored while a request is pending."""
        if queue_if_busy or not self._is_busy:
            self._is_busy = True
            self._requests.put((policy, step_count))

    def request_new_episode(self, policy: Policy, queue_if_busy: bool = False) -> None:
        """Reset the environment. The parameters are those of `request_steps`."""
        self.request_steps(policy, 0, queue_if_busy)

    def close(self) -> None:
        """Stop the worker after its pending requests, and close the environment."""
        self._requests.put(None)

    def _process_requests(self) -> None:
        from rltui.run.episode_runner import EpisodeRunner

        runner = None
        try:
            runner = EpisodeRunner(self.task, self._seed)
            time_steps = [runner.time_step]
            while True:
                self._is_busy = False
                self._dispatcher.post_message(PlaybackAdvanced(self, time_steps))
                if (request := self._requests.get()) is None:
                    break
                policy, step_count = request
                time_steps = runner.run_steps(policy, step_count) if step_count else [runner.start_episode()]
        except Exception as error:
            self._dispatcher.post_message(PlaybackFailed(format_error(error)))
        if runner:
            with suppress(Exception):
                runner.close()
