"""Twin delayed deep deterministic policy gradient (Fujimoto et al., 2018)."""

import numpy as np
import torch
from torch import Tensor

from rltui.algorithms.deep.twin_critic import TwinCriticLearner
from rltui.core.jit.rng import Random
from rltui.core.settings import SettingValues
from rltui.core.tasks.task import Task
from rltui.core.vector.monitored_env import MonitoredEnv

NOISE_CLIP = 0.5
SATURATION_PENALTY = 1e-4  # On the squared input of tanh. Without it, a saturated action gets no gradient again.


class TD3(TwinCriticLearner):
    """Ascends Q(s, μ(s)), with clipped double Q-learning, target policy smoothing and delayed actor updates."""

    state_attributes = (*TwinCriticLearner.state_attributes, "target_actor")
    outputs_per_component = 1

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        self.target_actor = self.actor.clone()

    def update_networks(self, env: MonitoredEnv) -> None:
        batch = self.replay_buffer.sample_batch(self.settings, self.reward_scale, self.random)
        noise = torch.tensor(self.random.normal(*batch.actions.shape), dtype=torch.float32)
        self.update_critics(env, batch, self.compute_next_values(batch.next_inputs, noise))

        if self.is_actor_update_due:
            pre_tanh = self.actor(batch.inputs)
            q_values = self.critics(torch.cat([batch.inputs, pre_tanh.tanh()], 1))[0]
            actor_loss = -q_values.mean() + SATURATION_PENALTY * pre_tanh.square().mean()
            self.actor_optimizer.step(actor_loss, self.compute_learning_rate(env))
        self.target_actor.vector.lerp_(self.actor.vector, self.settings["tau"])

    def compute_next_values(self, next_inputs: Tensor, noise: Tensor) -> Tensor:
        """Return min Q_target(s', μ_target(s') + clipped noise), as (batch_size, 1). `noise` is standard normal."""
        with torch.no_grad():
            clipped_noise = (self.settings["target_noise"] * noise).clamp(-NOISE_CLIP, NOISE_CLIP)
            next_actions = (self.target_actor(next_inputs).tanh() + clipped_noise).clamp(-1, 1)
            return self.compute_min_target_q(next_inputs, next_actions)

    def select_actions(self, env: MonitoredEnv) -> None:
        noise = self.noise.sample_noise(self.repeat_steps_left, self.settings["hold_random"], self.random)
        std = 1.0 if self.is_warming_up else self.settings["exploration_noise"]
        self.actions[:] = (np.tanh(self._policy.forward("actor", env.observations)) + std * noise).clip(-1, 1)
