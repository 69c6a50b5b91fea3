"""DQN (Mnih et al., 2015), with double Q-learning (van Hasselt et al., 2016) and n-step returns."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from rltui.algorithms.deep.network import Network
from rltui.algorithms.deep.off_policy import OffPolicyLearner
from rltui.algorithms.deep.optimizer import FlatAdam
from rltui.algorithms.deep.replay_buffer import ReplayBufferSamples
from rltui.algorithms.exploration import Exploration, select_actions_with_repeats
from rltui.core.jit.rng import Random
from rltui.core.serialization.state_dict import StateDict
from rltui.core.settings import SettingValues
from rltui.core.tasks.task import Task
from rltui.core.vector.monitored_env import MonitoredEnv
from rltui.policies.networks.mlp import FactoredQPolicy, QNetworkPolicy, ScaledQPolicy, combine_dueling_outputs


class DQN(OffPolicyLearner):
    """Regresses `q_network` onto TD targets from `target_network`, a periodic copy of it.

    If there are too many joint actions, each component has a head, and Q is their sum (Sunehag et al., 2018).
    """

    state_attributes = (
        *OffPolicyLearner.state_attributes,
        *("q_network", "target_network", "optimizer", "update_count", "last_target_sync"),
    )

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        output_size = task.spaces.actions.output_size + settings["dueling"]  # A dueling network also outputs V(s).
        self.q_network = self.create_network(output_size)
        self.target_network = self.q_network.clone()
        self.optimizer = FlatAdam(self.q_network)
        self.exploration = Exploration.from_settings(settings)
        self.update_count = 0
        self.last_target_sync = 0  # In updates or episodes, as `target_per` says.
        self._head_starts = torch.tensor([head.start for head in task.spaces.actions.heads])
        policy_class = FactoredQPolicy if task.spaces.actions.is_vector else QNetworkPolicy
        self._policy = policy_class(task.spaces, self.get_policy_arrays(q=self.q_network))

    def update_networks(self, env: MonitoredEnv) -> None:
        batch = self.replay_buffer.sample_batch(
            self.settings, self.reward_scale, self.random, latest_only=not self.settings["replay"]
        )
        td_targets = self.compute_td_targets(batch)
        q_values = self._select_values(self.compute_q_values(self.q_network, batch.inputs), batch.actions)
        loss = self.optimizer.step(mse_loss(q_values, td_targets), self.compute_learning_rate(env))
        self.report_value_loss(env, loss, self.replay_buffer.arrays.rewards)
        if self.trace_enabled:
            self.trace_update(batch, q_values[0].item(), td_targets[0].item(), loss)
        self.update_count += 1
        self._sync_target_if_due(env)

    def compute_td_targets(self, batch: ReplayBufferSamples) -> Tensor:
        """Return r + γⁿ Q_target(s', a'), of shape (batch_size, 1), where a' is the greedy valid action."""
        with torch.no_grad():
            has_target_network = self.settings["target_network"]
            target_network = self.target_network if has_target_network else self.q_network
            next_q_values = self.compute_q_values(target_network, batch.next_inputs)
            if has_target_network and self.settings["double"]:
                # The online network selects a' and the target network evaluates it, which reduces overestimation.
                selection_values = self.compute_q_values(self.q_network, batch.next_inputs)
            else:
                selection_values = next_q_values
            masked_values = (selection_values + batch.next_mask_bias).numpy()
            next_actions = torch.from_numpy(self.spaces.actions.select_head_actions(masked_values, None)).long()
            return batch.rewards + batch.discounts * self._select_values(next_q_values, next_actions)

    def compute_q_values(self, network: Network, inputs: Tensor) -> Tensor:
        """Return `network`'s scaled Q-values for the encoded observations `inputs`, as (batch_size, action_count)."""
        return combine_dueling_outputs(network(inputs)) if self.settings["dueling"] else network(inputs)

    def select_actions(self, env: MonitoredEnv) -> None:
        q_values, heads = self._policy.compute_scaled_values(env.observations), self.spaces.actions.heads
        max_repeat = self.settings["hold_random"] if len(heads) == 1 else 1
        for column, head in enumerate(heads):  # Each head explores independently.
            select_actions_with_repeats(
                self.exploration,
                env.metrics.statistics,
                q_values[:, head],
                env.masks[:, head],
                max_repeat,
                self.repeat_steps_left,
                self.random.rng_state,
                self.actions[:, column : column + 1],
            )

    def policy(self) -> ScaledQPolicy:
        return self._policy

    def load_policy_state(self, state: StateDict) -> None:
        super().load_policy_state(state)
        self.target_network.vector.copy_(self.q_network.vector)

    def apply_settings(self, settings: SettingValues) -> None:
        super().apply_settings(settings)
        self.exploration = Exploration.from_settings(settings)

    def get_scheduled_values(self, env: MonitoredEnv) -> SettingValues:
        return self.exploration.get_scheduled_values(env.metrics.statistics)

    def _select_values(self, q_values: Tensor, actions: Tensor) -> Tensor:
        """Return Q(s, a), of shape (batch_size, 1), for `actions` with one index for each head."""
        if not self.spaces.actions.is_vector:
            return q_values.gather(1, actions)
        return q_values.gather(1, actions + self._head_starts).sum(1, keepdim=True)

    def _sync_target_if_due(self, env: MonitoredEnv) -> None:
        now = env.episodes if self.settings["target_per"] == "episode" else self.update_count
        elapsed = now - self.last_target_sync  # Negative if `target_per` has just changed.
        if not self.settings["target_network"] or not 0 <= elapsed < self.settings["target_every"]:
            self.target_network.vector.copy_(self.q_network.vector)
            self.last_target_sync = now
