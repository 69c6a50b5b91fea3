"""The backend interface: an environment is two C functions, so one compiled loop can step any of them.

    reset(constants, rng_state, state, observation, mask) -> RUNNING or FAILED
    step(constants, rng_state, state, observation, mask, action, reward) -> a step status

The backend defines the contents of `state`. It writes `observation`, `reward` and, if it has action masks, `mask`.
"""

import math
from typing import Any

import numpy as np

from rltui.core.errors import RunError
from rltui.core.jit.decorators import jit_c_function
from rltui.core.rendering.frame import RenderedFrame
from rltui.core.serialization.state_dict import StateDict, Stateful
from rltui.core.spaces import Array
from rltui.core.vector.buffers import EnvBuffers

_POINTER_TYPES = ("float64", "uint64", "float64", "float64", "uint8")
jit_reset_function = jit_c_function(*_POINTER_TYPES)
jit_step_function = jit_c_function(*_POINTER_TYPES, "float64", "float64")


class EnvBackend(Stateful):
    """The addresses of the two C functions. Compiled environments use this class directly.

    Args:
        state_size: The number of float64 values in one environment's `state`.
        constants: Read-only parameters that both functions receive.
    """

    state_range = (-math.inf, math.inf)  # Checked on loading, for backends that index with `state`.
    episodes_restored = True  # False if `load_state_dict` could not reproduce the episodes in progress.

    def __init__(self, reset_address: int, step_address: int, state_size: int, constants: Any = ()) -> None:
        self.reset_address = reset_address
        self.step_address = step_address
        self.state_size = state_size
        self.constants: Array = np.asarray(constants, dtype=np.float64)

    def attach_buffers(self, buffers: EnvBuffers) -> None:
        """Receive the `buffers` whose rows the C functions will be called with. Called once."""

    def start_step(self, is_active: Array | None = None) -> None:
        """Begin applying the buffers' actions in parallel, if possible. The step function then collects the results.

        `is_active`, of shape (num_envs,), selects the environments that will be stepped. By default, all will.
        """

    def get_wrapper_state(self) -> dict[str, Array]:
        """Copy the running statistics of the wrappers of environment 0."""
        return {}

    def freeze_wrapper_state(self, state: StateDict) -> None:
        """Give every environment's wrappers the statistics in `state`, and stop updating them."""

    def take_error(self) -> BaseException:
        """Return the cause of the last FAILED status, and clear it."""
        return RunError("The environment returned None, NaN or infinity as an observation or a reward.")

    def render_frame(self) -> RenderedFrame | None:
        """Render environment 0 as ANSI text or pixels of shape (height, width, 3), if it can render itself."""
        return None

    def close(self) -> None:
        """Release the environments' resources."""
