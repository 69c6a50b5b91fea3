"""What SAC and TD3 share: an actor, and two critics Q(s, a) with slowly moving targets."""

from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from rltui.algorithms.deep.noise import ActionNoise
from rltui.algorithms.deep.off_policy import OffPolicyLearner
from rltui.algorithms.deep.optimizer import FlatAdam
from rltui.algorithms.deep.replay_buffer import ReplayBufferSamples
from rltui.core.jit.rng import Random
from rltui.core.settings import SettingValues
from rltui.core.tasks.task import Task
from rltui.core.vector.monitored_env import MonitoredEnv
from rltui.policies.networks.actors import SquashedGaussianPolicy


class TwinCriticLearner(OffPolicyLearner):
    """An off-policy actor-critic for continuous actions. A subclass defines the next value and the actor loss."""

    state_attributes: Any = (
        *OffPolicyLearner.state_attributes,
        *("noise", "actor", "critics", "target_critics", "actor_optimizer", "critic_optimizer", "update_count"),
    )
    outputs_per_component: ClassVar[int]  # Of the actor.

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        action_size = task.spaces.actions.count
        self.noise = ActionNoise(task.spaces.actions, self.num_envs)
        self.actor = self.create_network(self.outputs_per_component * action_size, last_layer_scale=0.1)
        self.critics = self.create_network(1, action_size, ensemble_size=2)
        self.target_critics = self.critics.clone()
        self.actor_optimizer, self.critic_optimizer = FlatAdam(self.actor), FlatAdam(self.critics)
        self.update_count = 0
        self._policy = SquashedGaussianPolicy(
            task.spaces, self.get_policy_arrays(actor=self.actor, critic=self.critics)
        )

    @property
    def is_actor_update_due(self) -> bool:
        """Whether the critics have taken `policy_delay` steps since the actor's last."""
        return self.update_count % self.settings["policy_delay"] == 0

    def compute_min_target_q(self, inputs: Tensor, actions: Tensor) -> Tensor:
        """Return the lower of the two target critics' values, which counters overestimation, as (batch_size, 1)."""
        return self.target_critics(torch.cat([inputs, actions], 1)).amin(0)

    def update_critics(self, env: MonitoredEnv, batch: ReplayBufferSamples, next_values: Tensor) -> None:
        """Regress both critics onto r + γⁿ `next_values`, and move the target critics towards them."""
        td_targets = torch.addcmul(batch.rewards, batch.discounts, next_values)
        q_values = self.critics(torch.cat([batch.inputs, batch.actions], 1))  # Shape (2, batch_size, 1).
        loss = mse_loss(q_values, td_targets.expand_as(q_values))
        loss_value = self.critic_optimizer.step(loss, self.compute_learning_rate(env))
        self.report_value_loss(env, loss_value, self.replay_buffer.arrays.rewards)
        if self.trace_enabled:
            self.trace_update(batch, q_values[0, 0].item(), td_targets[0].item(), loss_value)
        self.target_critics.vector.lerp_(self.critics.vector, self.settings["tau"])  # Polyak averaging.
        self.update_count += 1

    def policy(self) -> SquashedGaussianPolicy:
        return self._policy
