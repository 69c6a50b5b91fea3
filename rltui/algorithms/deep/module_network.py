"""The user's torch modules, behind the interface of `FlatMLP`."""

import torch
from torch import Tensor

from rltui.algorithms.deep.network import Network
from rltui.algorithms.torch_state import ModuleState
from rltui.core.serialization.state_dict import add_prefix
from rltui.core.spaces import Array
from rltui.policies.networks.factories import NetworkFactory
from rltui.policies.networks.modules import create_module


class ModuleNetwork(Network):
    """A module from `factory` whose trainable parameters are moved into one vector.

    The other tensors of a module follow from `seed`, which the run's seed determines, and never change.
    """

    def __init__(
        self, factory: NetworkFactory, input_size: int, output_size: int, ensemble_size: int, seed: int
    ) -> None:
        self._arguments = (factory, input_size, output_size, ensemble_size, seed)
        self._sizes, self._is_ensemble = torch.tensor([input_size, output_size]).numpy(), ensemble_size > 0
        self._modules = [
            create_module(factory, input_size, output_size, seed + index) for index in range(max(ensemble_size, 1))
        ]
        trained = [
            parameter for module in self._modules for parameter in module.parameters() if parameter.requires_grad
        ]
        super().__init__(*(tuple(parameter.shape) for parameter in trained))
        for parameter, view in zip(trained, self.parameters, strict=True):
            parameter.data = view.detach().copy_(parameter.detach())
        self.parameters = list(trained)

    def __call__(self, inputs: Tensor) -> Tensor:
        if self._is_ensemble:
            return torch.stack([module(inputs) for module in self._modules])
        return self._modules[0](inputs)

    def clone(self) -> "ModuleNetwork":
        network = ModuleNetwork(*self._arguments)
        network.vector.copy_(self.vector)
        return network

    def get_policy_arrays(self, name: str) -> dict[str, Array]:
        return {f"{name}.sizes": self._sizes} | add_prefix(f"{name}.module", ModuleState(self._modules[0]).state_dict())
