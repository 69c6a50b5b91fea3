"""Policies defined by an actor network, with an optional critic."""

import numpy as np

from rltui.core.spaces import Array
from rltui.policies.base import PolicyOutput
from rltui.policies.networks.mlp import NetworkPolicy


class ActorPolicy(NetworkPolicy):
    """Has an "actor" network and optionally a "critic" network, both with tanh activations."""

    @staticmethod
    def apply_activation(hidden: Array) -> Array:
        return np.tanh(hidden, out=hidden)

    def compute_state_values(self, observations: Array, actions: Array | None = None) -> Array | None:
        """Compute the critic's values, with shape (batch_size,), in unscaled reward units; None without a critic.

        `actions` is required if the critic is a Q-function.
        """
        if "critic" not in self.networks:
            return None
        return self.forward("critic", observations, actions)[:, 0] / self.arrays["reward_scale"]


class CategoricalPolicy(ActorPolicy):
    """The actor outputs one logit per action."""

    kind, output_type = "categorical", "π"

    def select_actions(self, observations: Array, masks: Array | None = None) -> Array:
        return self.select_greedy_actions(self.forward("actor", observations), masks)

    def compute_outputs(self, observations: Array, masks: Array | None = None) -> PolicyOutput:
        logits = np.where(True if masks is None else masks, self.forward("actor", observations), -np.inf)
        exp_logits = np.exp(logits - logits.max(axis=1, keepdims=True))
        return PolicyOutput(self.compute_state_values(observations), exp_logits / exp_logits.sum(axis=1, keepdims=True))


class VectorPolicy(ActorPolicy):
    """For vector actions. The actor outputs logits for each discrete component, and a mean for each continuous one."""

    kind, output_type = "gaussian", "action"

    def select_actions(self, observations: Array, masks: Array | None = None) -> Array:
        actions = self.spaces.actions
        return actions.decode_actions(actions.select_head_actions(self.forward("actor", observations), masks))

    def compute_outputs(self, observations: Array, masks: Array | None = None) -> PolicyOutput:
        return PolicyOutput(self.compute_state_values(observations), self.select_actions(observations, masks))


class SquashedGaussianPolicy(ActorPolicy):
    """The actor outputs means that tanh squashes, followed in SAC by log stds. The critic is Q(s, a)."""

    kind, output_type = "squashed", "action"
    apply_activation = staticmethod(NetworkPolicy.apply_activation)

    def select_actions(self, observations: Array, masks: Array | None = None) -> Array:
        return self.spaces.actions.decode_actions(self._compute_unit_actions(observations))

    def compute_outputs(self, observations: Array, masks: Array | None = None) -> PolicyOutput:
        unit_actions = self._compute_unit_actions(observations)
        state_values = self.compute_state_values(observations, unit_actions)
        return PolicyOutput(state_values, self.spaces.actions.decode_actions(unit_actions))

    def _compute_unit_actions(self, observations: Array) -> Array:
        return np.tanh(self.forward("actor", observations)[:, : self.spaces.actions.count])
