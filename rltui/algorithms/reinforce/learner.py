"""REINFORCE (Williams, 1992): θ ← θ + α (G - b(s)) ∇ log π(a | s)."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from rltui.algorithms.deep.on_policy import OnPolicyLearner
from rltui.algorithms.deep.rollout_buffer import RolloutBufferSamples
from rltui.algorithms.reinforce.episode_buffer import EpisodeRolloutBuffer
from rltui.core.vector.monitored_env import MonitoredEnv

MAX_IMPORTANCE_WEIGHT = 10


class Reinforce(OnPolicyLearner):
    """Takes one policy-gradient step on complete episodes. The critic, if any, is only the baseline b(s)."""

    buffer_class = EpisodeRolloutBuffer
    rollout_buffer: EpisodeRolloutBuffer

    def is_rollout_complete(self) -> bool:
        return super().is_rollout_complete() and self.rollout_buffer.has_episode_in_every_env()

    def update_networks(self, env: MonitoredEnv) -> None:
        # With λ = 1 the advantage is G - b(s). Normalizing subtracts a mean, which would itself be a baseline.
        complete_steps = self.rollout_buffer.get_complete_episode_mask()
        rollout = self.prepare_batch(gae_lambda=1.0, normalize_advantages=self.has_critic, selected=complete_steps)
        rows = torch.tensor(complete_steps)
        batch, weights = rollout.select_rows(rows), self._compute_importance_weights(rollout)[rows]

        log_probs, entropy = self.evaluate_actions(batch)
        policy_loss = -(weights * log_probs * batch.advantages).mean()
        baseline_loss = mse_loss(self.critic(batch.inputs), batch.returns) if self.has_critic else None
        loss = policy_loss if baseline_loss is None else policy_loss + baseline_loss
        if entropy is not None:
            loss = loss - self.settings["entropy_bonus"] * entropy
        # The gradient is a sum over steps. Their mean would give the steps of long episodes less weight.
        loss = loss * (len(log_probs) / (self.settings["rollout"] * self.num_envs))
        self.apply_gradient_step(env, loss, baseline_loss)

    def _compute_importance_weights(self, rollout: RolloutBufferSamples) -> Tensor:
        """Return π(a | s) / π_old(a | s) for steps that were carried over from before the last update, else 1."""
        buffer = self.rollout_buffer
        with torch.no_grad():
            log_probs, _ = self.evaluate_actions(rollout)
        old_log_probs = torch.tensor(buffer.log_probs).reshape(-1, 1)
        weights = torch.ones_like(log_probs)
        weights[: len(old_log_probs)] = (log_probs[: len(old_log_probs)] - old_log_probs).exp()
        buffer.log_probs = log_probs.numpy().reshape(-1, self.num_envs)
        return weights.clamp(max=MAX_IMPORTANCE_WEIGHT)
