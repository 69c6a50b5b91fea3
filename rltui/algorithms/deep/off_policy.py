"""The base class of the off-policy learners: act, store the transitions, and update from the replay buffer."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from rltui.algorithms.deep.learner import DeepLearner
from rltui.algorithms.deep.replay_buffer import ReplayBuffer, ReplayBufferSamples
from rltui.algorithms.deep.settings import MAX_GRADIENT_STEPS
from rltui.algorithms.update_trace import UpdateTrace, format_action, format_operand, format_state
from rltui.core.jit.rng import Random
from rltui.core.serialization.state_dict import ValidRange
from rltui.core.settings import SettingValues
from rltui.core.tasks.task import Task
from rltui.core.vector.monitored_env import MonitoredEnv


class OffPolicyLearner(DeepLearner):
    """A learner with a replay buffer. A subclass implements `select_actions` and `update_networks`."""

    state_attributes: Any = (*DeepLearner.state_attributes, "replay_buffer", "pending_gradient_steps")

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        self.replay_buffer = ReplayBuffer(task.spaces, self.encoder, settings["buffer_size"], self.num_envs)
        self.pending_gradient_steps = 0.0  # Accumulates a fractional `updates_per_tick`.

    @abstractmethod
    def select_actions(self, env: MonitoredEnv) -> None:
        """Fill `self.actions`, of shape (num_envs, action_width)."""

    @abstractmethod
    def update_networks(self, env: MonitoredEnv) -> None:
        """Take one gradient step on a batch from the replay buffer."""

    def tick(self, env: MonitoredEnv) -> None:
        self.select_actions(env)
        if self.settings["overlap_updates"]:
            env.start_step(self.spaces.actions.decode_actions(self.actions))
            self._run_pending_updates(env)
        transitions = self.step_env(env)
        self.update_scaling()
        self.replay_buffer.add_transitions(self.actions, transitions, transitions.next_masks, self.repeat_steps_left)
        if not self.is_warming_up:
            self.pending_gradient_steps += self.settings["updates_per_tick"]
        if not self.settings["overlap_updates"]:
            self._run_pending_updates(env)

    @property
    def is_warming_up(self) -> bool:
        """Whether the buffer is too empty to learn from, as it is again if a run was saved without it."""
        return self.replay_buffer.num_vector_steps * self.num_envs < max(self.settings["warmup"], 1)

    def _run_pending_updates(self, env: MonitoredEnv) -> None:
        while self.pending_gradient_steps >= 1 and not self.is_warming_up:
            self.pending_gradient_steps -= 1
            self.update_networks(env)

    def trace_update(self, batch: ReplayBufferSamples, q_value: float, td_target: float, loss: float) -> None:
        """Describe the first transition of `batch`. The arguments are scaled, and the trace is in reward units."""
        arrays, index = self.replay_buffer.arrays, tuple(self.replay_buffer.first_sample_index)
        actions, scale = self.spaces.actions, self.reward_scale
        observation, action = arrays.observations[index].astype(np.float64), arrays.actions[index]
        state_name = format_state(self.task, observation)
        action_name = format_action(self.task, actions.decode_actions(action))
        reward, discount = batch.rewards[0].item() / scale, batch.discounts[0].item()
        next_value = (td_target / scale - reward) / discount if discount else 0
        td_error = (td_target - q_value) / scale

        trace = self.update_trace = UpdateTrace(updated_entry=(observation, 0 if actions.is_vector else int(action[0])))
        trace.add_line(f"One of {len(batch.inputs)} sampled transitions: {state_name}, {action_name}.")
        target_expression = f"{reward:.4g} + {discount:.3g} × {format_operand(next_value)}"
        trace.add_line(f"target = {target_expression} = {td_target / scale:.4g}", "accent")
        trace.add_line(f"Q was {q_value / scale:.4g}; TD error {td_error:.3g}; loss {loss / scale**2:.3g}", "accent")

    def get_no_update_reason(self) -> str:
        return "it is gathering experience"

    def discard_active_episodes(self) -> None:
        self.replay_buffer.truncate_episodes()
        super().discard_active_episodes()

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield from super().get_valid_ranges()
        yield ValidRange("pending_gradient_steps", self.pending_gradient_steps, 0, 2 * MAX_GRADIENT_STEPS + 1)
