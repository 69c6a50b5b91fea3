"""State dicts: the mutable state of an object as a flat mapping from dotted keys to arrays."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rltui.core.spaces import Array

StateDict = Mapping[str, Array]


class ValidRange(NamedTuple):
    """Every element of `values`, a number or an array, must be in [low, high]. `name` is for the error message."""

    name: str
    values: Any
    low: float
    high: float


class Stateful:
    """An object whose state is arrays, numbers and other `Stateful` objects.

    `state_attributes` lists those attributes, with dots for nested ones. The names are keys of the agent file.
    """

    state_attributes: Any = ()

    def state_dict(self) -> dict[str, Array]:
        """Return the state. The arrays are views, so they are valid only until the next step."""
        state: dict[str, Array] = {}
        for key, _, value in self._iterate_state_attributes():
            state |= add_prefix(key, value.state_dict()) if isinstance(value, Stateful) else {key: np.asarray(value)}
        return state

    def load_state_dict(self, state: StateDict) -> None:
        """Copy `state` into the existing arrays, since kernels and tensors share their memory.

        Raises:
            KeyError: A key is missing.
            ValueError: An array has the wrong shape or dtype, or is outside its valid range.
        """
        for key, owner, value in self._iterate_state_attributes():
            if isinstance(value, Stateful):
                value.load_state_dict(select_prefix(key, state))
            elif isinstance(value, np.ndarray):
                copy_into(value, state[key])
            else:
                setattr(owner, key.rpartition(".")[2], state[key].item())
        for name, values, low, high in self.get_valid_ranges():
            if np.size(values) and not low <= np.min(values) <= np.max(values) <= high:
                raise ValueError(f"{name} must be in [{low}, {high}], got [{np.min(values)}, {np.max(values)}]")

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        """List the ranges to check after loading. Kernels do no bounds checks, so list every value used as an index."""
        return ()

    def _iterate_state_attributes(self) -> Iterable[tuple[str, Any, Any]]:
        for key in self.state_attributes:
            owner, value = self, self
            for attribute in key.split("."):
                owner, value = value, getattr(value, attribute)
            yield key, owner, value


def add_prefix(prefix: str, state: StateDict) -> dict[str, Array]:
    """Return `state` with "`prefix`." before each key."""
    return {f"{prefix}.{key}": array for key, array in state.items()}


def select_prefix(prefix: str, state: StateDict) -> dict[str, Array]:
    """Return the entries of `state` whose keys start with "`prefix`.", without that prefix."""
    start = f"{prefix}."
    return {key.removeprefix(start): array for key, array in state.items() if key.startswith(start)}


def copy_into(target: Array, source: Array) -> None:
    """Copy `source` into the first rows of `target`. Buffers are saved without their unused rows."""
    if source.dtype != target.dtype or source.ndim != target.ndim or source.shape[1:] != target.shape[1:]:
        raise ValueError(f"expected {target.dtype} of shape {target.shape}, got {source.dtype} of shape {source.shape}")
    (target[: len(source)] if target.ndim else target)[...] = source
