"""Adapters that store torch objects in a state dict of NumPy arrays."""

from collections import defaultdict
from typing import Any

import torch

from rltui.core.serialization.state_dict import StateDict, Stateful
from rltui.core.spaces import Array


class ModuleState(Stateful):
    """The parameters and buffers of `module`, under torch's own keys."""

    def __init__(self, module: torch.nn.Module) -> None:
        self._module = module

    def state_dict(self) -> dict[str, Array]:
        return {key: tensor.numpy(force=True) for key, tensor in self._module.state_dict().items()}

    def load_state_dict(self, state: StateDict) -> None:
        try:
            self._module.load_state_dict({key: torch.tensor(array) for key, array in state.items()})
        except RuntimeError as error:  # torch's type for a missing key or a wrong shape.
            raise ValueError(str(error)) from error


class OptimizerState(Stateful):
    """The per-parameter state of `optimizer`, under keys such as "0.exp_avg". Hyperparameters come from settings."""

    def __init__(self, optimizer: torch.optim.Optimizer) -> None:
        self._optimizer = optimizer

    def state_dict(self) -> dict[str, Array]:
        return {
            f"{parameter_index}.{name}": torch.as_tensor(value).numpy(force=True)
            for parameter_index, values in self._optimizer.state_dict()["state"].items()
            for name, value in values.items()
            if value is not None
        }

    def load_state_dict(self, state: StateDict) -> None:
        values: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, array in state.items():
            parameter_index, _, name = key.partition(".")
            values[int(parameter_index)][name] = torch.tensor(array)
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": values})


class TensorState(Stateful):
    """The values of `tensor`, such as a parameter that belongs to no module."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self._tensor = tensor

    def state_dict(self) -> dict[str, Array]:
        return {"values": self._tensor.numpy(force=True)}

    def load_state_dict(self, state: StateDict) -> None:
        self._tensor.data = torch.tensor(state["values"])


class GeneratorState(Stateful):
    """The state of a torch `generator`."""

    def __init__(self, generator: torch.Generator) -> None:
        self._generator = generator

    def state_dict(self) -> dict[str, Array]:
        return {"state": self._generator.get_state().numpy()}

    def load_state_dict(self, state: StateDict) -> None:
        self._generator.set_state(torch.tensor(state["state"]))


_ADAPTERS: tuple[tuple[type, Any], ...] = (
    (torch.nn.Module, ModuleState),
    (torch.optim.Optimizer, OptimizerState),
    (torch.Tensor, TensorState),
    (torch.Generator, GeneratorState),
)


def wrap_torch_object(value: Any) -> Any:
    """Return a `Stateful` adapter if `value` is a torch object with state, and otherwise `value` itself."""
    return next((adapter(value) for cls, adapter in _ADAPTERS if isinstance(value, cls)), value)
