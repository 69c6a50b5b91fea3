"""Playing an episode with the keyboard, against the agent on the same seed."""

from typing import ClassVar, NamedTuple

import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from rltui.core.actions import Actions
from rltui.core.spaces import Array, Spaces
from rltui.core.tasks.task import Task
from rltui.policies.base import Policy, PolicyOutput
from rltui.tui.panes.world import WorldPane
from rltui.tui.screens.base import BaseScreen
from rltui.tui.state.playback import Playback, PlaybackAdvanced, PlaybackClock
from rltui.tui.state.stepping import step_through
from rltui.tui.widgets.bars import BarItem, KeyBar, StatusBar, create_key_item
from rltui.utils.formatting import format_number

MAX_TURN_BASED_STEPS_PER_SECOND = 8  # An environment with a display rate up to this steps once per key press.
FRAME_SECONDS = 0.05
SPEED_FACTORS = (0.05, 0.1, 0.2, 0.35, 0.5, 1)
_KEYS_BY_ACTION_NAME = {"left": "left", "right": "right", "up": "up", "down": "down", "main": "up", "idle": "down"}
_KEY_LABELS = {"left": "←", "right": "→", "up": "↑", "down": "↓"}


class NamedAction(NamedTuple):
    """An environment action, and its display name."""

    name: str
    action: Array


def assign_keys(actions: Actions) -> dict[str, NamedAction]:
    """Map key names to `actions`: an arrow key where an action's name suggests one, or else a digit."""
    if actions.is_vector:
        low, high = np.array(actions.low), np.array(actions.high)
        return {
            "left": NamedAction("full back", low),
            "down": NamedAction("none", actions.decode_actions(np.zeros(actions.width))),
            "right": NamedAction("full on", high),
        }
    digits, actions_by_key = iter("1234567890"), {}
    for index, name in enumerate(actions.names):
        if key := _KEYS_BY_ACTION_NAME.get(name) or next(digits, ""):
            actions_by_key[key] = NamedAction(name, np.array([index]))
    return actions_by_key


class KeyboardPolicy(Policy):
    """A constant policy that selects `action`, the one bound to the last key pressed."""

    def __init__(self, spaces: Spaces, action: Array) -> None:
        super().__init__(spaces, {"action": action})

    def select_actions(self, observations: Array, masks: Array | None = None) -> Array:
        return self.arrays["action"][None]

    def compute_outputs(self, observations: Array, masks: Array | None = None) -> PolicyOutput:
        return PolicyOutput(None, np.zeros((len(observations), self.spaces.actions.count)))

    def has_valid_shapes(self) -> bool:
        return True


class ManualPlayScreen(BaseScreen[None]):
    """Lets the user play `task`, and compares each episode's return with that of `policy`."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space,enter", "start_round"),
        Binding("plus,equals_sign", "change_speed(1)"),
        Binding("minus", "change_speed(-1)"),
        Binding("escape,q", "close_screen"),
    ]

    def __init__(self, task: Task, policy: Policy) -> None:
        super().__init__()
        self._env_task, self._agent_policy = task, policy  # Textual uses the name `_task`.
        self.world = WorldPane(show_actions=False)
        self.world.number, self.world.heading, self.world.can_focus = "", "Your turn", False
        self.episode_returns: dict[str, dict[int, float]] = {"you": {}, "agent": {}}  # By player and round.
        self.round_number = 0  # Also the seed of both players' environments.
        self.speed_factor = 0.2
        self._actions_by_key = assign_keys(task.spaces.actions)
        self._is_real_time = task.definition.steps_per_second > MAX_TURN_BASED_STEPS_PER_SECOND
        self._keyboard_policy: KeyboardPolicy | None = None
        self._playbacks: dict[str, Playback] = {}  # By player.
        self._playback_clock = PlaybackClock(FRAME_SECONDS)
        self._status_bar = StatusBar(self._get_status_items)

    def compose(self) -> ComposeResult:
        yield self._status_bar
        yield self.world
        yield self.hint_bar
        yield KeyBar(self._get_key_items)

    def on_mount(self) -> None:
        self.action_start_round()
        if self._is_real_time:
            self.set_interval(FRAME_SECONDS, self._advance_frame)

    def on_unmount(self) -> None:
        self._close_playbacks()

    def on_key(self, event: events.Key) -> None:
        if event.key in self._actions_by_key and not self._has_finished("you"):
            self._keyboard_policy = KeyboardPolicy(self._env_task.spaces, self._actions_by_key[event.key].action)
            if not self._is_real_time:
                self._playbacks["you"].request_steps(self._keyboard_policy, queue_if_busy=True)

    def on_playback_advanced(self, message: PlaybackAdvanced) -> None:
        player = next((player for player, playback in self._playbacks.items() if playback is message.playback), None)
        if player is None or self._has_finished(player):
            return
        time_step = message.time_steps[-1]
        if player == "you":
            self.world.show_time_step(self._env_task, self._agent_policy, time_step, "")
        elif not time_step.step:  # The agent plays its whole episode at once, off screen.
            message.playback.request_steps(self._agent_policy, self._env_task.max_episode_steps)
        if time_step.done:
            self.episode_returns[player][self.round_number] = time_step.episode_return
            if self._has_finished("you") and self._has_finished("agent"):
                self._show_round_result()

    def action_start_round(self) -> None:
        """Restart both players with the next seed."""
        self._close_playbacks()
        self.round_number, self._keyboard_policy = self.round_number + 1, None
        self._playbacks = {
            player: Playback(self._env_task, self.dispatcher, self.round_number) for player in self.episode_returns
        }
        instructions = "Time starts with your first key, and each holds until the next. " if self._is_real_time else ""
        self.hint_bar.show_message(instructions + self._env_task.definition.description)
        self._status_bar.redraw_canvas()

    def action_change_speed(self, offset: int) -> None:
        """Move `offset` positions through `SPEED_FACTORS`."""
        self.speed_factor = step_through(SPEED_FACTORS, self.speed_factor, offset)
        self._status_bar.redraw_canvas()

    def _has_finished(self, player: str) -> bool:
        return self.round_number in self.episode_returns[player]

    def _get_status_items(self) -> list[BarItem]:
        items = [BarItem("", self._env_task.definition.title), BarItem("round", str(self.round_number))]
        if self._is_real_time:
            items.append(BarItem("speed", f"{self.speed_factor:g}×", priority=1))
        if completed_rounds := self.episode_returns["you"].keys() & self.episode_returns["agent"].keys():
            for player, returns in self.episode_returns.items():
                mean_return = sum(returns[number] for number in completed_rounds) / len(completed_rounds)
                items.append(BarItem(f"{player}, mean", format_number(mean_return)))
        return items

    def _get_key_items(self) -> list[BarItem]:
        items = [create_key_item(_KEY_LABELS.get(key, key), name) for key, (name, _) in self._actions_by_key.items()]
        if len(items) >= 7:
            items = [create_key_item("1-9 0", "choose")]
        if self._is_real_time:
            items.append(create_key_item("+/-", "speed", "change_speed(1)", 1))
        return [
            *items,
            create_key_item("space", "again", "start_round", 2),
            create_key_item("q", "back", "close_screen"),
        ]

    def _advance_frame(self) -> None:
        if self._keyboard_policy is None or self._has_finished("you"):
            return
        rate = self._env_task.definition.steps_per_second * self.speed_factor
        if step_count := self._playback_clock.take_due_steps(rate):
            self._playbacks["you"].request_steps(self._keyboard_policy, step_count)

    def _show_round_result(self) -> None:
        user_return, agent_return = (self.episode_returns[player][self.round_number] for player in ("you", "agent"))
        self.hint_bar.show_message(
            f"You scored {format_number(user_return, 4)}. "
            f"From the same start, the agent scored {format_number(agent_return, 4)}. Space plays again.",
            "good" if user_return >= agent_return else "warn",
        )
        self._status_bar.redraw_canvas()

    def _close_playbacks(self) -> None:
        for playback in self._playbacks.values():
            playback.close()
