"""What the playground's hint bar says about the run."""

import time
from collections.abc import Callable
from typing import NamedTuple

from rltui.diagnostics.score_drop import describe_score_drop
from rltui.diagnostics.snapshot import Snapshot
from rltui.tui.state.dispatcher import Dispatcher
from rltui.tui.state.playground_state import PlaygroundState
from rltui.tui.widgets.bars import HintBar
from rltui.utils.formatting import format_age, format_number, format_score

SLOW_START_SECONDS = 1.0
COMPILING_MESSAGE = "Getting ready. The first time, rltui compiles its loops, which takes a few seconds."


class _StatusMessage(NamedTuple):
    text: str
    color: str


class StatusMessageController:
    """Writes to `hint_bar` when the run's status changes. With no status to report, it shows `get_focus_hint()`."""

    def __init__(
        self, state: PlaygroundState, dispatcher: Dispatcher, hint_bar: HintBar, get_focus_hint: Callable[[], str]
    ) -> None:
        self._state, self._dispatcher = state, dispatcher
        self._hint_bar, self._get_focus_hint = hint_bar, get_focus_hint
        self._announcement = ""
        self._last_status: _StatusMessage | None = None

    def show_announcement(self, text: str) -> None:
        """Show `text`, and keep it through the run's next change of state."""
        self._announcement = text
        self._hint_bar.show_message(text, "accent")

    def handle_snapshot(self, snapshot: Snapshot, is_busy: bool) -> None:
        """Show the status of `snapshot` if it changed. `is_busy` is whether the trainer is working on the run."""
        if _is_starting(snapshot):
            self.schedule_compiling_message()
        status = _get_run_status(snapshot) or self._get_resume_offer()
        has_changed, self._last_status = status != self._last_status, status
        displayed_text = self._hint_bar.text
        is_announcing = bool(displayed_text) and displayed_text == self._announcement and snapshot.state != "training"
        keeps_announcement = is_announcing and (self._state.is_lesson_active or not status)
        if not snapshot.error_message and (self._state.is_editing_map or keeps_announcement):
            return
        has_finished_compiling = displayed_text == COMPILING_MESSAGE and (snapshot.history.steps or not is_busy)
        if has_changed or has_finished_compiling:
            self._hint_bar.show_message(*(status or _StatusMessage(self._get_focus_hint(), "muted")))

    def schedule_compiling_message(self) -> None:
        """Show `COMPILING_MESSAGE` if the run is still starting after `SLOW_START_SECONDS`."""
        self._dispatcher.set_timer(SLOW_START_SECONDS, self._show_compiling_message)

    def _show_compiling_message(self) -> None:
        snapshot = self._state.snapshot
        if snapshot is None or _is_starting(snapshot):
            self._hint_bar.show_message(COMPILING_MESSAGE, "warn")

    def _get_resume_offer(self) -> _StatusMessage | None:
        if (summary := self._state.resumable_autosave) is None:
            return None
        age = format_age(time.time() - summary.saved_at)
        description = f"{summary.env} {summary.algorithm}, {summary.steps:,} steps, {age}"
        return _StatusMessage(f"Press c to continue your last run: {description}.", "accent")


def _is_starting(snapshot: Snapshot) -> bool:
    return snapshot.state == "training" and not snapshot.history.steps


def _get_run_status(snapshot: Snapshot) -> _StatusMessage | None:
    if snapshot.error_message:
        return _StatusMessage(f"Stopped: {snapshot.error_message} The run is kept.", "bad")
    if snapshot.state == "finished" and (evaluation := snapshot.evaluation):
        outcome = "Solved" if snapshot.solved else "Done" if snapshot.task.reward_threshold is None else "Not solved"
        result = f"{outcome}: greedy score {format_number(evaluation.value, 4)} ({evaluation.method})."
        if not snapshot.diverged and (drop := describe_score_drop(snapshot.history, evaluation)):
            score = format_score(evaluation.value, evaluation.cut_at)  # Without the method, to fit 80 columns.
            return _StatusMessage(f"{outcome}: {score}. {drop} To use it: s, then rltui replay NAME --best.", "warn")
        if reason := snapshot.task.missing_threshold_reason:
            result += f" No reward threshold: {reason}."
        return _StatusMessage(f"{result} Space trains on, r replays, s saves.", "good" if snapshot.solved else "text")
    if snapshot.evaluation_progress and snapshot.state in ("training", "scoring"):
        completed, total = snapshot.evaluation_progress
        progress = f"Evaluating the greedy policy: {completed} of {total} episodes."
        return _StatusMessage(f"{progress} Space pauses, s saves.", "muted")
    if snapshot.state == "training" and snapshot.history.returns_constant:
        return _StatusMessage("Nothing has been found yet: every episode so far has earned the same.", "warn")
    return None
