"""An environment's flat spaces, independent of Gymnasium's. Field names are keys in saved files."""

import math
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np

from rltui.core import limits
from rltui.core.actions import Actions
from rltui.core.actions import Array as Array
from rltui.core.errors import InputError


@dataclass(frozen=True)
class Axis:
    """One element of an observation. For a continuous one, `low` and `high` are a typical range, not bounds."""

    name: str
    low: float
    high: float
    discrete: bool = False

    @property
    def levels(self) -> int:
        """The number of values of a discrete axis; 0 for a continuous one."""
        return round(self.high - self.low) + 1 if self.discrete else 0


@dataclass(frozen=True)
class Spaces:
    """An environment's observation axes and action space."""

    axes: tuple[Axis, ...]
    actions: Actions
    paths: tuple[tuple[str | int, ...], ...] = ((),)  # The key path of each leaf of a nested observation.

    @property
    def continuous(self) -> bool:
        """Whether any observation axis is continuous."""
        return not all(axis.discrete for axis in self.axes)

    @property
    def state_count(self) -> int:
        """The number of distinct observations; 0 if any axis is continuous."""
        return math.prod(axis.levels for axis in self.axes)

    def flatten_observation(self, observation: Any) -> Any:
        """Flatten a Gymnasium `observation` to `len(axes)` numbers, without validation."""
        if self.paths == ((),):
            return observation.ravel() if isinstance(observation, np.ndarray) else observation
        return np.concatenate([np.ravel(reduce(getitem, path, observation)) for path in self.paths])

    def validate_observation(self, observation: Any) -> Array:
        """Convert a user's `observation` to shape (1, len(axes)), or raise InputError if it is invalid."""
        try:
            row = np.array(self.flatten_observation(observation), dtype=np.float64).reshape(1, len(self.axes))
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"An observation must contain {len(self.axes)} number(s) for this agent, got {observation!r:.80}."
            ) from None
        for axis, value in zip(self.axes, row[0].tolist(), strict=True):
            if not math.isfinite(value) or (axis.discrete and (value % 1 or not axis.low <= value <= axis.high)):
                raise InputError(f"The observation's {axis.name} cannot be {value:g}.")
        return row

    @classmethod
    def from_json(cls, data: Any) -> "Spaces":
        """Invert `dataclasses.asdict` on untrusted `data`. Raises LookupError, TypeError or ValueError if invalid."""
        actions = Actions.from_json(data["actions"])
        axes = tuple(
            Axis(str(axis["name"]), float(axis["low"]), float(axis["high"]), bool(axis["discrete"]))
            for axis in data["axes"]
        )
        if not 0 < len(axes) <= limits.MAX_OBSERVATION_SIZE:
            raise ValueError(f"its observations have an unsupported size: {len(axes)} axes")
        if not all(-math.inf < axis.low < axis.high + axis.discrete < math.inf for axis in axes):
            raise ValueError("an axis has an empty or infinite range")
        return cls(axes, actions, tuple(map(tuple, data["paths"])))

    def has_same_shape(self, other: "Spaces") -> bool:
        """Return whether an agent for these spaces can act in `other`. Axis ranges and names may differ."""

        def get_shape(spaces: Spaces) -> object:
            return (
                [axis.levels for axis in spaces.axes],
                spaces.paths,
                replace(spaces.actions, names=()),
                spaces.actions.count,
            )

        return get_shape(self) == get_shape(other)
