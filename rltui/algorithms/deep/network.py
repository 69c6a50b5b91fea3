"""Networks whose parameters are views of one vector."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from rltui.core import limits
from rltui.core.jit.rng import Random
from rltui.core.serialization.state_dict import Stateful
from rltui.core.spaces import Array


class FlatParameters(Stateful):
    """Tensors of the given `shapes` in one `vector`, so that a copy or an optimizer step is a single operation.

    Attributes:
        array: A NumPy view of `vector`.
        parameters: Views of `vector` that require gradients, one for each shape.
    """

    state_attributes = ("array",)

    def __init__(self, *shapes: tuple[int, ...], initial_value: float = 0) -> None:
        sizes = [math.prod(shape) for shape in shapes]
        limits.require_memory(20 * sum(sizes), f"A network of {sum(sizes):,} weights", "use a smaller width")
        self.vector = torch.full([sum(sizes)], initial_value, dtype=torch.float32)
        self.array = self.vector.numpy()
        segments = zip(self.vector.split(sizes), shapes, strict=True)
        self.parameters = [segment.view(shape).detach().requires_grad_() for segment, shape in segments]


class Network(FlatParameters, ABC):
    """What a loss needs of a network. An ensemble is several independent networks of the same shape."""

    @abstractmethod
    def __call__(self, inputs: Tensor) -> Tensor:
        """Map (batch_size, input_size) to (batch_size, output_size). An ensemble adds a leading dimension."""

    @abstractmethod
    def clone(self) -> "Network":
        """Return an independent network with the same parameters."""

    @abstractmethod
    def get_policy_arrays(self, name: str) -> dict[str, Array]:
        """Return NumPy views of the parameters, keyed for a `NetworkPolicy`. An ensemble gives its first member."""


class FlatMLP(Network):
    """An MLP with `layer_sizes` from input to output, and `activation` between the layers.

    With a nonzero `ensemble_size`, it is that many independent networks, evaluated in batched matrix products.
    """

    def __init__(
        self, layer_sizes: Sequence[int], activation: Callable[[Tensor], Tensor] = torch.relu_, ensemble_size: int = 0
    ) -> None:
        self.layer_sizes, self.activation, self.ensemble_size = layer_sizes, activation, ensemble_size
        shapes: list[tuple[int, ...]] = []
        for input_size, output_size in pairwise(layer_sizes):
            if ensemble_size:
                shapes += [(ensemble_size, input_size, output_size), (ensemble_size, 1, output_size)]
            else:
                shapes += [(input_size, output_size), (output_size,)]
        super().__init__(*shapes)
        self.layers = list(zip(self.parameters[::2], self.parameters[1::2], strict=True))  # Weights and biases.

    def __call__(self, inputs: Tensor) -> Tensor:
        linear = torch.baddbmm if self.ensemble_size else torch.addmm
        hidden = inputs.expand(self.ensemble_size, *inputs.shape) if self.ensemble_size else inputs
        for index, (weight, bias) in enumerate(self.layers):
            hidden = linear(bias, self.activation(hidden) if index else hidden, weight)
        return hidden

    def reset_parameters(self, random: Random, last_layer_scale: float = 1) -> "FlatMLP":
        """Initialize uniformly in ±1/√input_size, as `torch.nn.Linear` does, but from `random`. Returns self."""
        for layer in self.layers:
            input_size = layer[0].shape[-2]
            bound = (last_layer_scale if layer is self.layers[-1] else 1) / math.sqrt(input_size)
            for parameter in layer:
                parameter.detach().numpy()[:] = bound * (2 * random.uniform(*parameter.shape) - 1)
        return self

    def clone(self) -> "FlatMLP":
        network = FlatMLP(self.layer_sizes, self.activation, self.ensemble_size)
        network.vector.copy_(self.vector)
        return network

    def get_policy_arrays(self, name: str) -> dict[str, Array]:
        return {
            f"{name}.{role}.{index}": (parameter[0] if self.ensemble_size else parameter).detach().numpy()
            for index, layer in enumerate(self.layers)
            for role, parameter in zip(("weight", "bias"), layer, strict=True)
        }
