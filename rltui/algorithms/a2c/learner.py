"""Advantage actor-critic (Mnih et al., 2016)."""

from torch.nn.functional import mse_loss

from rltui.algorithms.deep.on_policy import OnPolicyLearner
from rltui.core.vector.monitored_env import MonitoredEnv


class A2C(OnPolicyLearner):
    """Takes one policy-gradient step on each short rollout."""

    def update_networks(self, env: MonitoredEnv) -> None:
        batch = self.prepare_batch(self.settings["gae_lambda"], self.settings["normalise_advantages"])
        log_probs, entropy = self.evaluate_actions(batch)
        policy_loss = -(log_probs * batch.advantages).mean()
        value_loss = mse_loss(self.critic(batch.inputs), batch.returns)
        loss = policy_loss + value_loss
        if entropy is not None:
            loss = loss - self.settings["entropy_bonus"] * entropy
        self.apply_gradient_step(env, loss, value_loss)
