"""Conversion of the action masks that environments publish to the columns of `Actions.heads`."""

import math
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from rltui.core.actions import Actions, Array
from rltui.core.errors import InputError

MASK_KEY = "action_mask"  # In `info`, or in a Dict observation.


def find_observation_mask(observation: Any) -> Any:
    """Return the mask that a Dict `observation` contains, or None."""
    return observation.get(MASK_KEY) if isinstance(observation, Mapping) else None


def convert_mask(actions: Actions, mask: Any) -> Array:
    """Convert `mask` to booleans of shape (actions.output_size,). A head that allows no action stays all False.

    With several components, `mask` is nested as for `Space.sample`, or concatenated as in sb3-contrib.

    Raises:
        InputError: `mask` does not fit `actions`.
    """
    try:
        values = _flatten_mask(_order_parts(actions, mask))
    except (LookupError, TypeError, ValueError):
        values = np.zeros(0)
    levels = actions.levels
    if len(values) == len(levels) and set(levels) == {2}:  # As for MultiBinary.sample: 0 or 1 fixes a bit, 2 frees it.
        values = np.column_stack([values != 1, values != 0]).ravel()
    is_valid = values != 0
    if levels and len(values) == sum(levels):
        if actions.kind == "multi-discrete":
            return reduce(np.logical_and.outer, np.split(is_valid, np.cumsum(levels)[:-1])).ravel()
        return np.append(is_valid, np.ones(actions.continuous_size, bool)) if actions.continuous_size else is_valid
    if levels and len(values) == math.prod(levels):
        if actions.kind == "multi-discrete":
            return is_valid
        raise InputError(
            f"The action mask has {len(values)} entries, one for each joint action, but this algorithm selects each "
            f"component separately; give it {sum(levels)} entries, one for each value of each component, or use dqn."
        )
    unit = "value of each discrete component" if len(levels) > 1 else "discrete action"
    raise InputError(f"A mask needs {sum(levels)} entries, one for each {unit}, not {len(values)}.")


def _order_parts(actions: Actions, mask: Any) -> Any:
    is_nested = isinstance(mask, Mapping | tuple)
    if not (actions.parts and is_nested):
        return mask
    discrete_parts = (part for part in actions.parts if np.dtype(part.dtype).kind != "f")
    return [reduce(lambda node, key: node[key], part.path, mask) for part in discrete_parts]


def _flatten_mask(mask: Any) -> Array:
    if isinstance(mask, list | tuple) and not np.isscalar(mask[0]):
        return np.concatenate([_flatten_mask(item) for item in mask])
    return np.ravel(np.asarray(mask, float))
