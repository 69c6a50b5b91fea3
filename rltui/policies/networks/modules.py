"""Construction of the user's torch modules, and inference with them."""

import threading

import torch

from rltui.core.errors import InputError, format_error
from rltui.core.serialization.state_dict import StateDict
from rltui.core.spaces import Array
from rltui.policies.networks.factories import NetworkFactory, ObservationSpec

_lock = threading.Lock()  # Modules are initialized from torch's global generator.


def create_module(factory: NetworkFactory, input_size: int, output_size: int, seed: int = 0) -> torch.nn.Module:
    """Call `factory` under `seed`, and check its module. It stays in eval mode, so that its outputs are repeatable."""
    name = getattr(factory, "__name__", "The network factory")
    with _lock, torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(seed)
        try:
            module = factory(ObservationSpec((input_size,)), output_size)
            if not isinstance(module, torch.nn.Module):
                raise TypeError(f"it returned a {type(module).__name__}, not a torch.nn.Module")
            output_shape = tuple(module.float().eval()(torch.zeros(2, input_size, dtype=torch.float32)).shape)
        except Exception as error:
            raise InputError(f"{name}(observation_spec, output_size) failed ({format_error(error)}).") from error
    if output_shape != (2, output_size):
        raise InputError(f"{name} must map shape (2, {input_size}) to (2, {output_size}), not to {output_shape}.")
    if not any(parameter.requires_grad for parameter in module.parameters()):
        raise InputError(f"{name} has no trainable parameters.")
    return module


class ModuleInference:
    """Runs a module from `factory` on the memory of `arrays`: its state dict, and "sizes" of its input and output."""

    def __init__(self, factory: NetworkFactory, arrays: StateDict) -> None:
        self._module = create_module(factory, *arrays["sizes"].tolist())
        state = {
            key.removeprefix("module."): torch.from_numpy(array) for key, array in arrays.items() if key != "sizes"
        }
        try:
            self._module.load_state_dict(state, assign=True)
        except RuntimeError as error:
            raise InputError(f"The network is not the one that was trained ({format_error(error):.300}).") from error

    def __call__(self, inputs: Array) -> Array:
        """Map `inputs` (batch_size, input_size) to shape (batch_size, output_size)."""
        with torch.no_grad():
            return self._module(torch.from_numpy(inputs).float()).numpy()
