"""Proximal policy optimization (Schulman et al., 2017), with the clipped surrogate objective."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from rltui.algorithms.deep.on_policy import OnPolicyLearner
from rltui.algorithms.deep.rollout_buffer import RolloutBufferSamples
from rltui.core.vector.monitored_env import MonitoredEnv


def compute_clipped_policy_loss(
    log_probs: Tensor, old_log_probs: Tensor, advantages: Tensor, clip_coef: float
) -> Tensor:
    """Return -mean(min(ratio * A, clip(ratio, 1 ± `clip_coef`) * A)). The tensors have shape (batch_size, 1)."""
    ratio = (log_probs - old_log_probs).exp()
    # Once the ratio has moved by clip_coef in the direction that the advantage favors, the gradient is zero.
    surrogate = ratio * advantages
    clipped_surrogate = ratio.clamp(1 - clip_coef, 1 + clip_coef) * advantages
    return -torch.minimum(surrogate, clipped_surrogate).mean()


class PPO(OnPolicyLearner):
    """Takes `epochs` passes over each rollout, in `minibatches` gradient steps each."""

    def update_networks(self, env: MonitoredEnv) -> None:
        clip_coef, ent_coef = self.settings["clip"], self.settings["entropy_bonus"]
        rollout = self.prepare_batch(self.settings["gae_lambda"], self.settings["normalise_advantages"])
        with torch.no_grad():
            rollout_log_probs, _ = self.evaluate_actions(rollout)

        for _ in range(self.settings["epochs"]):
            for batch, old_log_probs in self._iterate_minibatches(rollout, rollout_log_probs):
                log_probs, entropy = self.evaluate_actions(batch)
                policy_loss = compute_clipped_policy_loss(log_probs, old_log_probs, batch.advantages, clip_coef)
                value_loss = mse_loss(self.critic(batch.inputs), batch.returns)
                loss = policy_loss + value_loss  # vf_coef is 1: the actor and the critic share no layers.
                if entropy is not None:
                    loss = loss - ent_coef * entropy
                self.apply_gradient_step(env, loss, value_loss)

    def _iterate_minibatches(
        self, rollout: RolloutBufferSamples, log_probs: Tensor
    ) -> Iterator[tuple[RolloutBufferSamples, Tensor]]:
        if self.settings["minibatches"] == 1:
            yield rollout, log_probs
            return
        permutation = torch.tensor(self.random.uniform(len(log_probs)).argsort())
        for rows in permutation.chunk(self.settings["minibatches"]):
            yield rollout.select_rows(rows), log_probs[rows]
