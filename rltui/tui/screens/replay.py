"""The replay screen: an agent's episodes, with the policy's output for each action."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from rltui.charts import actions
from rltui.core.rendering.canvas import Canvas
from rltui.core.vector.buffers import TimeStep
from rltui.policies.base import Policy
from rltui.tui.panes.heatmap import HeatmapPane
from rltui.tui.panes.world import WorldPane
from rltui.tui.screens.base import BaseScreen
from rltui.tui.screens.checkpoint_grid import CheckpointGridScreen
from rltui.tui.state.playback import Playback, PlaybackAdvanced, PlaybackClock, PlaybackFailed
from rltui.tui.state.replay_agent import ReplayAgent
from rltui.tui.state.stepping import step_through
from rltui.tui.widgets.bars import BarItem, KeyBar, StatusBar, create_key_item
from rltui.tui.widgets.pane import Pane
from rltui.utils.formatting import format_number

SPEED_FACTORS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
EPISODE_END_PAUSE_SECONDS = 1.0
MAX_STORED_TIME_STEPS = 2_000  # How far back the user can step.
_HEADINGS_BY_OUTPUT_TYPE = {"Q": "Q of each action", "π": "Probability of each action", "action": "Action"}


class ActionsPane(Pane, can_focus=False):
    """A bar chart of the outputs of `policy` at `time_step`."""

    def __init__(self, policy: Policy) -> None:
        super().__init__("actions")
        self.policy = policy
        self.heading = _HEADINGS_BY_OUTPUT_TYPE[policy.output_type]
        self.time_step: TimeStep | None = None
        self.styles.height = min(policy.spaces.actions.count, 8) + 2

    def draw_content(self, canvas: Canvas) -> None:
        if self.time_step and self.time_step.terminated:
            canvas.write_centered((canvas.height - 1) // 2, "a terminal state: no more actions", "muted")
        elif self.time_step:
            actions.draw_action_bars(canvas, self.policy, self.policy.compute_step_outputs(self.time_step))


class ReplayScreen(BaseScreen[None]):
    """Plays `agent` greedily. The user can pause it, and step forward or back within an episode."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "toggle_playing"),
        Binding("n,right", "step_forward"),
        Binding("b,left", "step_back"),
        Binding("plus,equals_sign", "change_speed(1)"),
        Binding("minus,underscore", "change_speed(-1)"),
        Binding("e", "start_episode"),
        Binding("h", "cycle_heatmap_tab"),
        Binding("T", "show_checkpoint_grid"),
        Binding("escape,q", "close_screen"),
    ]

    def __init__(self, agent: ReplayAgent) -> None:
        super().__init__()
        self.agent = agent
        self.is_playing = True
        self.speed_factor: float = 1
        self.time_steps: list[TimeStep] = []  # Of the current episode.
        self.rewound_steps = 0  # How far the displayed time step is behind the latest.
        self.episode_returns: list[float] = []
        self.world, self.heatmap = WorldPane(show_actions=False), HeatmapPane()
        self.world.number = self.heatmap.number = ""
        self.world.can_focus = self.heatmap.can_focus = False
        self.actions_pane = ActionsPane(agent.policy)
        self._status_bar, self._key_bar = StatusBar(self._get_status_items), KeyBar(self._get_key_items)
        self._frame_seconds = self.render_context.refresh_intervals.world / 2
        self._playback_clock = PlaybackClock(self._frame_seconds)

    def compose(self) -> ComposeResult:
        yield self._status_bar
        with Horizontal():
            yield self.world
            with Vertical(id="right"):
                yield self.actions_pane
                yield self.heatmap
        yield self.hint_bar
        yield self._key_bar

    def on_mount(self) -> None:
        agent = self.agent
        self.heatmap.show_policy(agent.task, agent.policy, lambda: agent.visit_counts)
        self.hint_bar.show_message(agent.task.definition.description)
        self._playback = Playback(agent.task, self.dispatcher)
        self._frame_timer = self.set_interval(self._frame_seconds, self._advance_frame)

    def on_unmount(self) -> None:
        self._playback.close()

    def on_playback_advanced(self, message: PlaybackAdvanced) -> None:
        earlier_steps = self.time_steps if message.time_steps[0].step else []
        self.time_steps = [*earlier_steps, *message.time_steps][-MAX_STORED_TIME_STEPS:]
        self.rewound_steps = 0
        if self.time_steps[-1].done:
            self.episode_returns.append(self.time_steps[-1].episode_return)
            self._playback_clock.delay_next_step(EPISODE_END_PAUSE_SECONDS / max(self.speed_factor, 1))
        self._redraw_widgets()

    def on_playback_failed(self, message: PlaybackFailed) -> None:
        self.hint_bar.show_message(message.error_message, "bad")

    def action_toggle_playing(self) -> None:
        """Play or pause."""
        self._set_playing(not self.is_playing)

    def action_step_forward(self) -> None:
        """Pause, and display the next time step."""
        self._advance_steps(1)
        self._set_playing(False)

    def action_step_back(self) -> None:
        """Pause, and display the previous time step."""
        self.rewound_steps = max(min(self.rewound_steps + 1, len(self.time_steps) - 1), 0)
        self._set_playing(False)

    def action_change_speed(self, offset: int) -> None:
        """Move `offset` positions through `SPEED_FACTORS`."""
        self.speed_factor = step_through(SPEED_FACTORS, self.speed_factor, offset)
        self._playback_clock.delay_next_step(0)
        self._redraw_widgets()

    def action_start_episode(self) -> None:
        """Reset the environment."""
        self._playback.request_new_episode(self.agent.policy)

    def action_cycle_heatmap_tab(self) -> None:
        """Select the heatmap's next tab."""
        self.heatmap.cycle_tab()

    def action_show_checkpoint_grid(self) -> None:
        """Pause, and play the agent's checkpoints side by side."""
        if self.agent.checkpoints:
            self._set_playing(False)
            self.app.push_screen(CheckpointGridScreen(self.agent.task, self.agent.checkpoints))

    @property
    def _displayed_time_step(self) -> TimeStep | None:
        return self.time_steps[-1 - self.rewound_steps] if self.time_steps else None

    def _get_status_items(self) -> list[BarItem]:
        time_step, returns = self._displayed_time_step, self.episode_returns
        is_episode_done = bool(self.time_steps) and self.time_steps[-1].done
        items = [
            BarItem("replay", self.agent.name, priority=2),
            BarItem("", "● playing", "good") if self.is_playing else BarItem("", "‖ paused", "warn"),
            BarItem("episode", str(len(returns) if is_episode_done else len(returns) + 1)),
            BarItem("step", f"{time_step.step if time_step else 0:,}"),
            BarItem("speed", f"{self.speed_factor:g}×", priority=1),
        ]
        if returns:
            items.append(BarItem("mean return", format_number(sum(returns) / len(returns)), priority=3))
        return items

    def _get_key_items(self) -> list[BarItem]:
        return [
            create_key_item("space", "pause" if self.is_playing else "play", "toggle_playing"),
            create_key_item("← →", "step", "step_forward"),
            create_key_item("+/-", "speed", "change_speed(1)"),
            create_key_item("e", "new episode", "start_episode"),
            create_key_item("h", "view", "cycle_heatmap_tab"),
            create_key_item("T", "time-lapse", "show_checkpoint_grid", 1),
            create_key_item("q", "back", "close_screen"),
        ]

    def _advance_frame(self) -> None:
        rate = self.agent.task.definition.steps_per_second * self.speed_factor
        if not self.render_context.is_congested and (step_count := self._playback_clock.take_due_steps(rate)):
            self._advance_steps(step_count)

    def _advance_steps(self, step_count: int) -> None:
        if self.rewound_steps:
            self.rewound_steps = max(self.rewound_steps - step_count, 0)
            self._redraw_widgets()
        else:
            self._playback.request_steps(self.agent.policy, step_count)

    def _set_playing(self, is_playing: bool) -> None:
        self.is_playing = is_playing
        (self._frame_timer.resume if is_playing else self._frame_timer.pause)()
        self._redraw_widgets()

    def _redraw_widgets(self) -> None:
        if time_step := self._displayed_time_step:
            self.world.show_time_step(self.agent.task, self.agent.policy, time_step, "greedy policy")
            self.heatmap.mark_agent(time_step.observation)
            self.actions_pane.time_step = time_step
            self.actions_pane.redraw_canvas()
        self._status_bar.redraw_canvas()
        self._key_bar.redraw_canvas()
