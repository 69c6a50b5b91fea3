"""Conversion of Gymnasium's spaces to flat axes and actions."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import Env, spaces

from rltui.core import limits
from rltui.core.actions import ActionPart, Actions, KeyPath
from rltui.core.errors import InputError
from rltui.core.spaces import Array, Axis, Spaces

_NUMERIC_SPACES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
UNBOUNDED_MAGNITUDE = 1e30  # Many environments use float32's maximum instead of infinity.
MIN_SAMPLED_FRACTION = 0.01  # Bounds are placeholders if a sample covers less of them.
MAX_DISCRETE_LEVELS = 32  # An integer Box with at most this many values per element is treated as discrete.


def convert_spaces(env: Env[Any, Any], factored: bool = True) -> Spaces:
    """Convert the spaces of `env`. An axis whose range must be estimated gets infinite bounds.

    Without `factored`, an action of several discrete components becomes one index of their product, if that is small.

    Raises:
        InputError: A space is missing, unsupported or too large.
    """
    for name in ("observation_space", "action_space"):
        if not isinstance(getattr(env, name, None), spaces.Space):
            raise InputError(f"The environment has no {name}; set one from gymnasium.spaces.")
    all_leaves = list(_iterate_leaves(env.observation_space, ()))
    leaves: list[Any] = [(path, space) for path, space in all_leaves if isinstance(space, _NUMERIC_SPACES)]
    if all_leaves and not leaves:
        raise _make_unsupported_space_error(*all_leaves[0])
    size = sum(math.prod(space.shape) for _, space in leaves)
    if not 0 < size <= limits.MAX_OBSERVATION_SIZE:
        raise InputError(
            f"An observation contains {size:,} numbers; rltui supports 1 to {limits.MAX_OBSERVATION_SIZE:,}."
        )
    axes = tuple(axis for path, space in leaves for axis in _iterate_axes(path, space))
    actions = _convert_action_space(env.action_space)
    is_joinable = actions.kind == "factored" and not actions.continuous_size
    if not factored and is_joinable and math.prod(actions.levels) <= limits.MAX_ACTIONS:
        actions = actions.join_components()
    return Spaces(axes, actions, tuple(path for path, _ in leaves))


def estimate_ranges(env_spaces: Spaces, observations: Array) -> Spaces:
    """Replace the bounds in `env_spaces` that are infinite, or that `observations` (n, observation_size) contradict.

    The sampled range is widened, because a trained agent reaches further than a random one.
    """
    axes = []
    for axis, samples in zip(env_spaces.axes, observations.T, strict=True):
        low, high = float(samples.min()), float(samples.max())
        margin = 0.1 * (high - low) or 1.0
        width = axis.high - axis.low
        is_too_wide = math.isfinite(width) and 0 < high - low < MIN_SAMPLED_FRACTION * width
        is_exceeded = low < axis.low - margin or high > axis.high + margin
        is_trusted = axis.discrete or not (is_too_wide or is_exceeded)
        low = axis.low if is_trusted and math.isfinite(axis.low) else low - margin
        high = axis.high if is_trusted and math.isfinite(axis.high) else high + margin
        axes.append(replace(axis, low=low, high=max(high, low + margin * (not axis.discrete))))
    return replace(env_spaces, axes=tuple(axes))


def require_supported_observations(space: spaces.Space[Any]) -> None:
    """Raise InputError if `convert_spaces` leaves out any part of `space` but text, such as MiniGrid's mission."""
    for path, leaf in _iterate_leaves(space, ()):
        is_text = isinstance(leaf, spaces.Text) or (leaf.dtype is not None and leaf.dtype.kind == "U")
        if not (isinstance(leaf, _NUMERIC_SPACES) or is_text):
            raise _make_unsupported_space_error(path, leaf)


def _make_unsupported_space_error(path: KeyPath, space: spaces.Space[Any]) -> InputError:
    location = f", at observation{''.join(f'[{key!r}]' for key in path)}" if path else ""
    return InputError(
        f"rltui cannot learn from a {type(space).__name__} observation space{location}; "
        "convert it to a Box or remove it with an observation wrapper."
    )


def _iterate_leaves(space: spaces.Space[Any], path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        subspaces: Any = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, subspace in subspaces:
            yield from _iterate_leaves(subspace, (*path, key))
    else:
        yield path, space


def _get_bounds(space: Any) -> tuple[list[float], list[float]]:
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    else:
        low = space.start
        high = low + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1
    return np.ravel(low).astype(float).tolist(), np.ravel(high).astype(float).tolist()


def _iterate_axes(path: KeyPath, space: Any, symbol: str = "x") -> Iterator[Axis]:
    lows, highs = _get_bounds(space)
    has_dict_key = any(isinstance(key, str) for key in path)
    prefix = ".".join(map(str, path)) if has_dict_key else "".join(f"{symbol}{key}" for key in path)
    for index, (low, high) in enumerate(zip(lows, highs, strict=True)):
        name = (prefix or "state") if len(lows) == 1 else f"{prefix or symbol}[{index}]"
        is_integer = space.dtype.kind != "f"
        if not isinstance(space, spaces.Box) or (is_integer and high - low < MAX_DISCRETE_LEVELS):
            yield Axis(name, low, high, discrete=True)
        elif is_integer or low == high:  # Often uint8, with only a few of its values in use.
            yield Axis(name, -math.inf, math.inf)
        else:
            yield Axis(
                name, low if low > -UNBOUNDED_MAGNITUDE else -math.inf, high if high < UNBOUNDED_MAGNITUDE else math.inf
            )


def _convert_action_space(space: spaces.Space[Any]) -> Actions:
    leaves = sorted(_iterate_leaves(space, ()), key=lambda leaf: getattr(leaf[1].dtype, "kind", "") == "f")
    for _, leaf in leaves or [((), space)]:
        if not isinstance(leaf, _NUMERIC_SPACES):
            raise InputError(f"rltui cannot act in a {type(leaf).__name__} action space.")
    low, high = (tuple(value for _, leaf in leaves for value in _get_bounds(leaf)[side]) for side in (0, 1))
    if max(map(abs, low + high), default=math.inf) >= UNBOUNDED_MAGNITUDE:
        raise InputError("The action space has no bounds; give its Box a finite low and high.")
    parts = tuple(ActionPart(path, tuple(map(int, leaf.shape)), str(leaf.dtype)) for path, leaf in leaves)
    if parts[0].path:
        names = tuple(axis.name for path, leaf in leaves for axis in _iterate_axes(path, leaf, "a"))
        actions = Actions("factored", names, low, high, parts=parts)
    else:
        names = tuple(f"a{index}" for index in range(len(low)))
        actions = Actions("factored", names, low, high, parts[0].shape, parts[0].dtype)
    actions.require_supported_size()
    if not actions.levels:
        return replace(actions, kind="continuous")
    if len(low) > 1:
        return actions
    return replace(
        actions.join_components(), kind="discrete" if isinstance(space, spaces.Discrete) else "multi-discrete"
    )
