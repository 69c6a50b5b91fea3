"""Soft actor-critic (Haarnoja et al., 2018), with two critics and automatic tuning of the entropy coefficient α."""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from rltui.algorithms.deep.twin_critic import TwinCriticLearner
from rltui.core.serialization.state_dict import ValidRange
from rltui.core.vector.monitored_env import MonitoredEnv

LOG_STD_RANGE = (-5.0, 1.0)
LOG_PROB_CONSTANT = 0.5 * math.log(2 * math.pi) + math.log(4)  # From the Gaussian density and the tanh correction.
MAX_LOG_ALPHA_SCALE = 12.0


def sample_squashed_gaussian(actor_outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Return the reparameterized actions tanh(μ + σ `noise`) and their log-probabilities, of shape (batch_size, 1).

    `actor_outputs` is μ and log σ concatenated, of shape (batch_size, 2 * action_size).
    """
    mean, log_std = actor_outputs.chunk(2, dim=1)
    log_std = log_std.clamp(*LOG_STD_RANGE)
    pre_tanh = torch.addcmul(mean, log_std.exp(), noise)
    # The change of variables subtracts log(1 - tanh² x) = log 4 + 2x - 2 softplus(2x), a form that cannot overflow.
    doubled = 2 * pre_tanh
    log_probs = (-0.5 * noise.square() - LOG_PROB_CONSTANT) - log_std - doubled + 2 * softplus(doubled)
    return pre_tanh.tanh(), log_probs.sum(1, keepdim=True)


class SAC(TwinCriticLearner):
    """Maximizes the return plus α times the policy's entropy."""

    state_attributes = (*TwinCriticLearner.state_attributes, "log_alpha_scale")
    outputs_per_component = 2
    log_alpha_scale = 0.0  # α = entropy_bonus * exp(log_alpha_scale), so the slider still applies.

    def update_networks(self, env: MonitoredEnv) -> None:
        settings, learning_rate = self.settings, self.compute_learning_rate(env)
        batch = self.replay_buffer.sample_batch(settings, self.reward_scale, self.random)
        alpha = settings["entropy_bonus"] * math.exp(self.log_alpha_scale if settings["tune_entropy"] else 0)
        noise, next_noise = torch.tensor(self.random.normal(2, *batch.actions.shape), dtype=torch.float32)

        # Critic target: r + γⁿ (min Q_target(s', a') - α log π(a' | s')).
        with torch.no_grad():
            next_actions, next_log_probs = sample_squashed_gaussian(self.actor(batch.next_inputs), next_noise)
            next_values = self.compute_min_target_q(batch.next_inputs, next_actions) - alpha * next_log_probs
        self.update_critics(env, batch, next_values)
        if not self.is_actor_update_due:
            return

        actions, log_probs = sample_squashed_gaussian(self.actor(batch.inputs), noise)
        min_q = self.critics(torch.cat([batch.inputs, actions], 1)).min(0).values
        mean_log_prob = log_probs.mean()
        actor_loss = alpha * mean_log_prob - min_q.mean()
        self.actor_optimizer.step(actor_loss, learning_rate)

        if settings["tune_entropy"]:
            # A clipped gradient step on -log α (log π + target entropy): α grows while the entropy is too low.
            entropy_deficit = mean_log_prob.item() + settings["target_entropy"] * self.spaces.actions.count
            step = settings["policy_delay"] * learning_rate * min(max(entropy_deficit, -1), 1)
            self.log_alpha_scale = min(self.log_alpha_scale + step, MAX_LOG_ALPHA_SCALE)

    def select_actions(self, env: MonitoredEnv) -> None:
        outputs, action_size = self._policy.forward("actor", env.observations), self.spaces.actions.count
        mean, log_std = outputs[:, :action_size], outputs[:, action_size:].clip(*LOG_STD_RANGE)
        noise = self.noise.sample_noise(self.repeat_steps_left, self.settings["hold_random"], self.random)
        self.actions[:] = np.tanh(mean + np.exp(log_std) * noise)

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield from super().get_valid_ranges()
        yield ValidRange("log_alpha_scale", self.log_alpha_scale, -math.inf, MAX_LOG_ALPHA_SCALE)
