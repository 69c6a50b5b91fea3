"""Up to four of a run's checkpoints, playing side by side from the same seed."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid

from rltui.core.tasks.task import Task
from rltui.run.checkpoints import Checkpoint
from rltui.tui.panes.world import WorldPane
from rltui.tui.screens.base import BaseScreen
from rltui.tui.state.messages import HintPosted
from rltui.tui.state.playback import Playback, PlaybackAdvanced, PlaybackClock, PlaybackFailed
from rltui.tui.state.stepping import step_through
from rltui.tui.widgets.bars import BarItem, KeyBar, create_key_item
from rltui.utils.formatting import format_number

MAX_PANES = 4
DEFAULT_RUN_FRACTIONS = (0, 0.25, 0.75, 1)
EPISODE_END_PAUSE_FRAMES = 12


def find_nearest_checkpoints(checkpoints: Sequence[Checkpoint], episodes: Sequence[float] = ()) -> list[int]:
    """Return the distinct indices of the `checkpoints` nearest to `episodes`, or to `DEFAULT_RUN_FRACTIONS`.

    A run without episodes is measured in steps.
    """
    has_episodes = checkpoints[-1].episodes > 0
    positions = [checkpoint.episodes if has_episodes else checkpoint.steps for checkpoint in checkpoints]
    targets = episodes or [fraction * positions[-1] for fraction in DEFAULT_RUN_FRACTIONS]
    indices = (min(range(len(positions)), key=lambda i: abs(positions[i] - target)) for target in targets[:MAX_PANES])
    return list(dict.fromkeys(indices))


class CheckpointGridScreen(BaseScreen[None]):
    """Plays `task` with one of `checkpoints` in each pane, initially those nearest to `episodes`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "toggle_playing"),
        Binding("n", "step_forward"),
        Binding("e", "start_episode"),
        Binding("left,comma", "step_checkpoint(-1)"),
        Binding("right,full_stop", "step_checkpoint(1)"),
        *(Binding(str(number), f"focus_pane({number})") for number in range(1, MAX_PANES + 1)),
        Binding("escape,q", "close_screen"),
    ]

    def __init__(self, task: Task, checkpoints: Sequence[Checkpoint], episodes: Sequence[float] = ()) -> None:
        super().__init__()
        self._env_task, self.checkpoints = task, checkpoints  # Textual uses the name `_task`.
        self.checkpoint_indices = find_nearest_checkpoints(checkpoints, episodes)  # One for each pane.
        self.world_panes = [WorldPane() for _ in self.checkpoint_indices]
        self.is_playing = True
        self._key_bar = KeyBar(self._get_key_items)
        self._playbacks: list[Playback] = []
        self._playback_clock = PlaybackClock(self.render_context.refresh_intervals.world)
        self._seed = self._idle_frame_count = 0

    def compose(self) -> ComposeResult:
        for number, pane in enumerate(self.world_panes, 1):
            pane.number = str(number)
        yield Grid(*self.world_panes)
        yield self.hint_bar
        yield self._key_bar

    def on_mount(self) -> None:
        self.hint_bar.show_message("The same agent at different checkpoints of its training, from the same start.")
        self.action_start_episode()
        self._frame_timer = self.set_interval(self.render_context.refresh_intervals.world, self._advance_frame)

    def on_unmount(self) -> None:
        self._close_playbacks()

    def on_hint_posted(self, hint: HintPosted) -> None:
        hint.prevent_default()  # The focused pane's hint would replace this screen's description.

    def on_playback_advanced(self, message: PlaybackAdvanced) -> None:
        if message.playback in self._playbacks:
            pane_index = self._playbacks.index(message.playback)
            checkpoint, pane = self.checkpoints[self.checkpoint_indices[pane_index]], self.world_panes[pane_index]
            caption = "" if checkpoint.score is None else f"greedy {format_number(checkpoint.score)}"
            pane.heading = checkpoint.label
            pane.show_time_step(self._env_task, checkpoint.policy, message.time_steps[-1], caption)

    def on_playback_failed(self, message: PlaybackFailed) -> None:
        self.hint_bar.show_message(message.error_message, "bad")

    def action_start_episode(self) -> None:
        """Restart every pane with the next seed."""
        self._close_playbacks()
        self._seed, self._idle_frame_count = self._seed + 1, 0
        self._playbacks = [Playback(self._env_task, self.dispatcher, self._seed) for _ in self.world_panes]

    def action_toggle_playing(self) -> None:
        """Play or pause."""
        self.is_playing = not self.is_playing
        (self._frame_timer.resume if self.is_playing else self._frame_timer.pause)()
        self._key_bar.redraw_canvas()

    def action_step_forward(self) -> None:
        """Pause, and take one step in every pane."""
        if self.is_playing:
            self.action_toggle_playing()
        self._advance_steps(1)

    def action_focus_pane(self, number: int) -> None:
        """Focus the pane numbered `number`, or the last pane if there are fewer."""
        self.world_panes[min(number, len(self.world_panes)) - 1].focus()

    def action_step_checkpoint(self, offset: int) -> None:
        """Switch the focused pane to the checkpoint `offset` positions later."""
        pane_index = next((index for index, pane in enumerate(self.world_panes) if pane.has_focus), 0)
        old_index = self.checkpoint_indices[pane_index]
        self.checkpoint_indices[pane_index] = step_through(range(len(self.checkpoints)), old_index, offset)
        self.action_start_episode()

    def _get_key_items(self) -> list[BarItem]:
        return [
            create_key_item("space", "pause" if self.is_playing else "play", "toggle_playing"),
            create_key_item("n", "step", "step_forward"),
            create_key_item(f"1-{len(self.world_panes)}", "pick a pane", priority=1),
            create_key_item("← →", "earlier, later", "step_checkpoint(1)"),
            create_key_item("e", "new episode", "start_episode", 2),
            create_key_item("q", "back", "close_screen"),
        ]

    def _advance_frame(self) -> None:
        rate = self._env_task.definition.steps_per_second
        if not self.render_context.is_congested and (step_count := self._playback_clock.take_due_steps(rate)):
            self._advance_steps(step_count)

    def _advance_steps(self, step_count: int) -> None:
        all_done = True
        for playback, pane, index in zip(self._playbacks, self.world_panes, self.checkpoint_indices, strict=True):
            if not (pane.frame and pane.frame.time_step.done):
                playback.request_steps(self.checkpoints[index].policy, step_count)
                all_done = False
        self._idle_frame_count = self._idle_frame_count + 1 if all_done else 0
        if self._idle_frame_count > EPISODE_END_PAUSE_FRAMES:
            self.action_start_episode()

    def _close_playbacks(self) -> None:
        for playback in self._playbacks:
            playback.close()
