"""The base class of the policy-gradient learners: an actor and a critic, rollout collection, and advantages.

The losses are in each algorithm's own learner.py.
"""

import math
from abc import abstractmethod
from collections.abc import Iterable
from functools import reduce
from itertools import count
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from rltui.algorithms.deep.distributions import evaluate_categorical, evaluate_gaussian
from rltui.algorithms.deep.learner import DeepLearner
from rltui.algorithms.deep.network import FlatParameters
from rltui.algorithms.deep.noise import ActionNoise
from rltui.algorithms.deep.optimizer import FlatAdam
from rltui.algorithms.deep.rollout_buffer import RolloutBuffer, RolloutBufferSamples
from rltui.algorithms.deep.transition_buffer import MASKED_LOGIT
from rltui.algorithms.update_trace import UpdateTrace, format_action, format_operand, format_state
from rltui.core import limits
from rltui.core.jit.rng import Random
from rltui.core.serialization.state_dict import ValidRange
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.core.vector.buffers import TimeStep
from rltui.core.vector.monitored_env import MonitoredEnv
from rltui.policies.base import Policy
from rltui.policies.networks.actors import ActorPolicy, CategoricalPolicy, VectorPolicy

MEMORY_ADVICE = "use fewer parallel environments (copies), a shorter rollout or an episode_limit"


class OnPolicyLearner(DeepLearner):
    """Collects a rollout, then calls `update_networks`."""

    state_attributes: Any = (
        *DeepLearner.state_attributes,
        *("rollout_buffer", "noise", "actor", "critic", "log_std", "optimizer"),
    )
    buffer_class: ClassVar[type[RolloutBuffer]] = RolloutBuffer

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        actions, capacity = task.spaces.actions, settings["rollout"]
        self.has_critic = settings.get("baseline", True)
        self.rollout_buffer = self.buffer_class(task.spaces, capacity, self.num_envs, MEMORY_ADVICE)
        self._require_update_memory(capacity)
        self.noise = ActionNoise(actions, self.num_envs)

        # A small last layer makes the initial policy nearly uniform.
        self.actor = self.create_network(actions.output_size, activation=torch.tanh, last_layer_scale=0.01)
        self.critic = self.create_network(1, activation=torch.tanh)
        std_count = actions.continuous_size or actions.count  # Unused without continuous components.
        self.log_std = FlatParameters((std_count,), initial_value=math.log(settings["initial_spread"]))

        networks = {"actor": self.actor} | ({"critic": self.critic} if self.has_critic else {})
        trained = [*networks.values(), *([self.log_std] if actions.continuous_size else [])]
        self.optimizer = FlatAdam(*trained, max_grad_norm=settings["largest_gradient"])
        policy_class = VectorPolicy if actions.is_vector else CategoricalPolicy
        self._policy = policy_class(task.spaces, self.get_policy_arrays(**networks))

    @abstractmethod
    def update_networks(self, env: MonitoredEnv) -> None:
        """Learn from the rollout buffer, which is cleared afterwards."""

    def is_rollout_complete(self) -> bool:
        """Return whether the rollout buffer holds enough for an update."""
        return self.rollout_buffer.new_row_count >= self.settings["rollout"]

    def tick(self, env: MonitoredEnv) -> None:
        actions, outputs = self.spaces.actions, self._policy.forward("actor", env.observations)
        noise = self.noise.sample_noise(self.repeat_steps_left, self.settings["hold_random"], self.random)
        if size := actions.continuous_size:
            noise = noise.copy()
            noise[:, -size:] *= np.exp(self.log_std.array)
        self.actions[:] = actions.select_head_actions(outputs + noise, env.masks if self.task.masked else None)
        transitions = self.step_env(env)
        self.rollout_buffer.add_transitions(self.actions, transitions, transitions.masks, self.repeat_steps_left)

        if self.is_rollout_complete():
            # Scaling is fixed from a rollout's start to its update's end. The untrained policy barely depends on it.
            if not self.optimizer.step_counts.any():
                self.update_scaling()
            old_policy = self._policy.clone() if self.trace_enabled else None
            try:
                self.update_networks(env)
                self.update_trace = self._trace_update(old_policy) if old_policy else None
            finally:
                self.rollout_buffer.clear_rollout()
            self.update_scaling()

    def prepare_batch(
        self, gae_lambda: float, normalize_advantages: bool, selected: Array | None = None
    ) -> RolloutBufferSamples:
        """Flatten the rollout into tensors, with advantages by GAE(`gae_lambda`) and returns as value targets.

        `selected` is a boolean mask of the steps that the update uses, over which advantages are normalized.
        """
        buffer, gamma = self.rollout_buffer, self.settings["gamma"]
        self._require_update_memory(buffer.num_vector_steps)
        observations, actions, _, next_observations, masks, _ = (
            array[: buffer.num_vector_steps].reshape(buffer.num_vector_steps * self.num_envs, -1)
            for array in buffer.arrays
        )
        observations = observations.astype(np.float64)
        values = self._compute_values(observations)
        next_values = self._compute_values(next_observations.astype(np.float64))
        advantages = buffer.compute_advantages(values, next_values, gamma, gae_lambda, self.reward_scale)
        returns = advantages + values
        raw_advantages = advantages
        if normalize_advantages and len(sample := advantages if selected is None else advantages[selected]) > 1:
            advantages = (advantages - sample.mean()) / (sample.std() + 1e-8)
        self._batch_size = len(advantages) if selected is None else int(selected.sum())
        traced = buffer.get_first_row() * self.num_envs
        self._traced_operands = (float(values[traced]), float(raw_advantages[traced]), float(advantages[traced]))
        self._is_normalized = advantages is not raw_advantages

        inputs = torch.empty(len(observations), self.encoder.output_size, dtype=torch.float32)
        self.encoder.encode_batch(observations, inputs.numpy())
        mask_bias = torch.tensor(np.where(masks, 0, MASKED_LOGIT), dtype=torch.float32) if self.task.masked else None
        return RolloutBufferSamples(
            inputs=inputs,
            mask_bias=mask_bias,
            actions=torch.tensor(actions, dtype=torch.float32 if self.spaces.actions.continuous_size else torch.int64),
            advantages=torch.tensor(advantages[:, None]),
            returns=torch.tensor(returns[:, None]),
        )

    def evaluate_actions(self, batch: RolloutBufferSamples) -> tuple[Tensor, Tensor | None]:
        """Return log π(a | s), of shape (batch_size, 1), and the mean entropy, or None if `entropy_bonus` is 0."""
        actions, outputs = self.spaces.actions, self.actor(batch.inputs)
        outputs = outputs if batch.mask_bias is None else outputs + batch.mask_bias
        needs_entropy = self.settings["entropy_bonus"] > 0
        # The components are independent given the state, so their log-probabilities and entropies add up.
        terms = [
            evaluate_categorical(_select_columns(outputs, head), _select_columns(batch.actions, column), needs_entropy)
            for head, column in zip(actions.heads, map(slice, count(), count(1)), strict=False)
        ]
        if actions.continuous_size:
            columns = slice(-actions.continuous_size, None)
            means, values = _select_columns(outputs, columns), _select_columns(batch.actions, columns)
            terms.append(evaluate_gaussian(means, self.log_std.parameters[0], values, needs_entropy))
        log_probs, entropies = zip(*terms, strict=True)
        return reduce(torch.add, log_probs), reduce(torch.add, entropies) if needs_entropy else None

    def apply_gradient_step(self, env: MonitoredEnv, loss: Tensor, value_loss: Tensor | None) -> None:
        """Take one Adam step on `loss`, and record `value_loss`, the term of it that trains the critic."""
        self.optimizer.step(loss, self.compute_learning_rate(env))
        if value_loss is not None:
            self.report_value_loss(env, value_loss.item(), self.rollout_buffer.arrays.rewards)

    def policy(self) -> ActorPolicy:
        return self._policy

    def discard_active_episodes(self) -> None:
        super().discard_active_episodes()
        self.rollout_buffer.truncate_episodes()

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield from super().get_valid_ranges()
        buffer = self.rollout_buffer
        yield ValidRange("rollout_buffer.num_vector_steps", buffer.num_vector_steps, 0, buffer.capacity - 1)

    def get_no_update_reason(self) -> str:
        steps_left = self.settings["rollout"] - self.rollout_buffer.new_row_count
        return f"the rollout needs {steps_left} more" if steps_left > 0 else "episodes must end first"

    def _trace_update(self, old_policy: Policy) -> UpdateTrace:
        """Describe the rollout's first step, which every subclass learns from, in reward units."""
        arrays, actions = self.rollout_buffer.arrays, self.spaces.actions
        row = self.rollout_buffer.get_first_row()
        time_step = TimeStep(arrays.observations[row, 0].astype(np.float64), mask=arrays.masks[row, 0])
        action = actions.decode_actions(arrays.actions[row, 0])
        state_name, action_name = format_state(self.task, time_step.observation), format_action(self.task, action)
        scaled_value, scaled_advantage, used_advantage = self._traced_operands
        value, advantage = scaled_value / self.reward_scale, scaled_advantage / self.reward_scale
        step_count = self._batch_size

        trace = UpdateTrace(updated_entry=(time_step.observation, 0 if actions.is_vector else int(action[0])))
        trace.add_line(f"One of {step_count} steps: {state_name}, {action_name}.")
        expression = f"return {advantage + value:.4g} - expected {format_operand(value)}"
        trace.add_line(f"advantage = {expression} = {advantage:.3g}", "accent")
        if self._is_normalized or self.reward_scale != 1:
            transformation = "Normalized over the batch" if self._is_normalized else "Times the reward scale"
            trace.add_line(f"{transformation}, the advantage used is {used_advantage:.3g}", "accent")
        spec = ".3g" if actions.is_vector else ".1%"
        old_outputs, new_outputs = (policy.compute_step_outputs(time_step) for policy in (old_policy, self._policy))
        changes = zip(actions.names[:6], old_outputs, new_outputs, strict=False)
        trace.add_line("  ".join(f"{name} {old:{spec}} → {new:{spec}}" for name, old, new in changes), "accent")
        return trace

    def _require_update_memory(self, num_vector_steps: int) -> None:
        activation_count = num_vector_steps * self.num_envs * sum(self.get_layer_sizes(1))
        limits.require_memory(8 * activation_count, "One update", MEMORY_ADVICE)

    def _compute_values(self, observations: Array) -> Array:
        if not self.has_critic:
            return np.zeros(len(observations), np.float32)
        return self._policy.forward("critic", observations).ravel()


def _select_columns(tensor: Tensor, columns: slice) -> Tensor:
    """A slice of every column would add a needless node to the backward pass."""
    return tensor if len(range(tensor.shape[1])[columns]) == tensor.shape[1] else tensor[:, columns]
