"""MLP policies. Inference uses NumPy, since torch is needed only for gradients and is slow to import."""

from collections.abc import Callable
from itertools import count, takewhile
from typing import Any, Self

import numpy as np

from rltui.core.serialization.state_dict import StateDict, select_prefix
from rltui.core.spaces import Array, Spaces
from rltui.policies.base import Policy, PolicyOutput, ValuePolicy
from rltui.policies.features.encoder import Encoder
from rltui.policies.networks.factories import NetworkFactory, get_network_factory

MAX_CHUNK_ELEMENTS = 2**18  # A large batch is processed in chunks, to bound memory use.


def combine_dueling_outputs(outputs: Any) -> Any:
    """Compute Q = V + A - mean(A) (Wang et al., 2016), with shape (batch_size, action_count).

    `outputs` is an array or tensor of shape (batch_size, 1 + action_count): V, followed by the advantages A.
    """
    value, advantages = outputs[:, :1], outputs[:, 1:]
    return value + advantages - advantages.mean(1)[:, None]


class NetworkPolicy(Policy):
    """Its arrays are the fields of `Encoder`, and `NAME.weight.N` and `NAME.bias.N` for layer N of network NAME.

    With the user's own networks, "factory" is the name of their factory, and `NAME.module.` prefixes a state dict.
    """

    def __init__(self, spaces: Spaces, arrays: StateDict, factory: NetworkFactory | None = None) -> None:
        super().__init__(spaces, arrays)
        self.encoder = Encoder(*(arrays[name] for name in Encoder._fields))
        self._input_size = self.encoder.output_size
        names = {name.partition(".")[0] for name in arrays if "." in name}
        self.networks = {name: _collect_layers(arrays, name) for name in names}
        if factory is None and "factory" in arrays:
            factory = get_network_factory(arrays["factory"].tobytes().decode())
        self.factory = factory
        self._modules: dict[str, Callable[[Array], Array]] = {}

    def forward(self, network_name: str, observations: Array, actions: Array | None = None) -> Array:
        """Run the network `network_name` on `observations`, and return shape (batch_size, output_size).

        `actions`, of shape (batch_size, action_count), is appended to the input of a critic Q(s, a).
        """
        layers = self.networks[network_name]
        chunk_size = max(MAX_CHUNK_ELEMENTS // (max(layers[0][0].shape) if layers else self._input_size), 1)
        if len(observations) > chunk_size:
            outputs = []
            for start in range(0, len(observations), chunk_size):
                rows = slice(start, start + chunk_size)
                outputs.append(
                    self.forward(network_name, observations[rows], None if actions is None else actions[rows])
                )
            return np.concatenate(outputs)
        hidden = self.encoder.encode_batch(observations, np.empty((len(observations), self._input_size), np.float32))
        hidden = hidden if actions is None else np.hstack([hidden, actions])
        if self.factory:
            return self._get_module(self.factory, network_name)(hidden)
        for index, (weight, bias) in enumerate(layers):
            hidden = np.dot(self.apply_activation(hidden) if index else hidden, weight)
            hidden += bias
        return hidden

    @staticmethod
    def apply_activation(hidden: Array) -> Array:
        """Apply the hidden layers' activation function to `hidden` in place. The default is ReLU."""
        return np.maximum(hidden, 0, out=hidden)

    def _copy_with_arrays(self, arrays: StateDict) -> Self:
        return type(self)(self.spaces, arrays, self.factory)  # Another factory may have taken the name since.

    def _get_module(self, factory: NetworkFactory, name: str) -> Callable[[Array], Array]:
        if name not in self._modules:
            from rltui.policies.networks.modules import ModuleInference  # Imports torch.

            self._modules[name] = ModuleInference(factory, select_prefix(name, self.arrays))
        return self._modules[name]

    def has_valid_shapes(self) -> bool:
        axes, levels = self.spaces.axes, self.encoder.levels
        input_sizes = (
            self.arrays[f"{name}.sizes"][0] if self.factory else len(layers[0][0])
            for name, layers in self.networks.items()
        )
        return (
            all(array.shape == (len(axes),) for array in self.encoder)
            and levels.dtype == np.int64
            and levels.tolist() == [axis.levels for axis in axes]
            and min(input_sizes) == self._input_size
            and self.compute_outputs(np.zeros((1, len(axes)))).action_outputs.shape == (1, self.spaces.actions.count)
        )


class ScaledQPolicy(NetworkPolicy):
    """Has one network, "q", with a plain or dueling output layer."""

    def compute_scaled_values(self, observations: Array) -> Array:
        """Compute Q × reward_scale, the training units, for `observations`, with shape (batch_size, output_size)."""
        outputs = self.forward("q", observations)
        is_dueling = outputs.shape[1] > self.spaces.actions.output_size
        return combine_dueling_outputs(outputs) if is_dueling else outputs

    def select_actions(self, observations: Array, masks: Array | None = None) -> Array:
        actions = self.spaces.actions
        return actions.decode_actions(actions.select_head_actions(self.compute_scaled_values(observations), masks))


class QNetworkPolicy(ScaledQPolicy, ValuePolicy):
    """DQN's policy."""

    kind = "q-network"

    def compute_action_values(self, observations: Array) -> Array:
        return self.compute_scaled_values(observations) / self.arrays["reward_scale"]


class FactoredQPolicy(ScaledQPolicy):
    """DQN's policy for factored actions: Q(s, a) is the sum of one output for each component of a."""

    kind, output_type = "factored-q", "action"

    def compute_outputs(self, observations: Array, masks: Array | None = None) -> PolicyOutput:
        q_values = np.where(True if masks is None else masks, self.compute_scaled_values(observations), -np.inf)
        scaled_values = sum(q_values[:, head].max(1) for head in self.spaces.actions.heads)
        return PolicyOutput(scaled_values / self.arrays["reward_scale"], self.select_actions(observations, masks))


def _collect_layers(arrays: StateDict, name: str) -> list[tuple[Array, Array]]:
    indices = takewhile(lambda index: f"{name}.weight.{index}" in arrays, count())
    return [(arrays[f"{name}.weight.{index}"], arrays[f"{name}.bias.{index}"]) for index in indices]
