"""A flat action space, independent of Gymnasium's. Field names are keys in saved files."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, product
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rltui.core import limits
from rltui.core.errors import InputError

Array = NDArray[Any]
KeyPath = tuple[str | int, ...]  # Dict keys and Tuple indices.


class ActionPart(NamedTuple):
    """One leaf of a Tuple or Dict action space."""

    path: KeyPath
    shape: tuple[int, ...]
    dtype: str


@dataclass(frozen=True)
class Actions:
    """An action space of one or more components. An environment's action is stored as a row of `width` numbers.

    | kind | the row | one name for each |
    | --- | --- | --- |
    | discrete | a zero-based index | action |
    | multi-discrete | the index of a joint action, in row-major order | joint action |
    | continuous | each component's value | component |
    | factored | each component's value, the discrete components first | component |
    """

    kind: Literal["discrete", "multi-discrete", "continuous", "factored"]
    names: tuple[str, ...]
    low: tuple[float, ...]  # Of each component.
    high: tuple[float, ...]
    shape: tuple[int, ...] = ()
    dtype: str = "int64"
    parts: tuple[ActionPart, ...] = ()  # In component order. Empty unless the space is a Tuple or a Dict.

    @property
    def continuous(self) -> bool:
        """Whether actions are real-valued vectors."""
        return self.kind == "continuous"

    @property
    def is_vector(self) -> bool:
        """Whether a row has a value for each component, rather than one index."""
        return self.kind in ("continuous", "factored")

    @property
    def count(self) -> int:
        """The number of components if `is_vector`, else of actions."""
        return len(self.names)

    @property
    def width(self) -> int:
        """The number of array elements that one action occupies."""
        return self.count if self.is_vector else 1

    @cached_property
    def levels(self) -> tuple[int, ...]:
        """The number of values of each discrete component."""
        parts = self.parts or (ActionPart((), self.shape, self.dtype),)
        discrete_count = sum(math.prod(part.shape) for part in parts if np.dtype(part.dtype).kind != "f")
        return tuple(round(high - low) + 1 for low, high in zip(self.low[:discrete_count], self.high, strict=False))

    @cached_property
    def heads(self) -> tuple[slice, ...]:
        """The columns of each categorical distribution, in a mask and in an actor's output."""
        sizes = self.levels if self.is_vector else (self.count,)
        return tuple(slice(end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True))

    @cached_property
    def continuous_size(self) -> int:
        """The number of continuous components. Their columns follow those of `heads`."""
        return len(self.low) - len(self.levels)

    @cached_property
    def output_size(self) -> int:
        """The number of columns of a mask and of an actor's output."""
        return (self.heads[-1].stop if self.heads else 0) + self.continuous_size

    def join_components(self) -> "Actions":
        """Convert a factored space whose components are all discrete to their product."""
        ranges = (range(int(low), int(high) + 1) for low, high in zip(self.low, self.high, strict=True))
        return replace(self, kind="multi-discrete", names=tuple(",".join(map(str, row)) for row in product(*ranges)))

    def select_head_actions(self, outputs: Array, masks: Array | None) -> Array:
        """Return the masked argmax of each head of `outputs`, followed by its continuous columns.

        `outputs` and `masks` have shape (batch_size, output_size), and the result (batch_size, width).
        """
        if not self.heads:
            return outputs
        outputs = outputs if masks is None else np.where(masks, outputs, -np.inf)
        if not self.is_vector:
            return outputs.argmax(1)[:, None]
        indices = [outputs[:, head].argmax(1) for head in self.heads]
        return np.column_stack([*indices, outputs[:, self.heads[-1].stop :]])

    def decode_actions(self, actions: Array) -> Array:
        """Convert a learner's `actions`, of shape (..., width), to rows.

        A learner has a zero-based index for each head, and continuous components for which the bounds are [-1, 1].
        """
        if not self.is_vector:
            return actions
        offset, scale, max_magnitude = self._decoding
        return offset + scale * np.minimum(np.maximum(actions, -max_magnitude), max_magnitude)

    def to_gymnasium(self, row: Array) -> Any:
        """Convert `row`, of shape (width,), to an element of the Gymnasium action space."""
        if self.kind == "discrete":
            return int(row[0] + self.low[0])
        if self.kind == "multi-discrete":
            row = np.add(np.unravel_index(int(row[0]), self.levels), self.low)
        else:  # Rescaling can round past a float64 bound.
            row = np.minimum(np.maximum(row, self._bounds[0]), self._bounds[1])
        if not self.parts:
            return row.astype(self.dtype).reshape(self.shape)
        segments = np.split(row, list(accumulate(math.prod(part.shape) for part in self.parts))[:-1])
        pairs = zip(self.parts, segments, strict=True)
        return _nest_leaves({path: values.astype(dtype).reshape(shape)[()] for (path, shape, dtype), values in pairs})

    @classmethod
    def from_json(cls, data: Any) -> "Actions":
        """Invert `dataclasses.asdict` on untrusted `data`. Raises LookupError, TypeError or ValueError if invalid."""
        low, high = (tuple(map(float, data[bound])) for bound in ("low", "high"))
        parts = tuple(
            ActionPart(tuple(path), tuple(map(int, shape)), np.dtype(dtype).name)
            for path, shape, dtype in data.get("parts", ())
        )
        names, shape = tuple(map(str, data["names"])), tuple(map(int, data["shape"]))
        actions = cls(data["kind"], names, low, high, shape, np.dtype(data["dtype"]).name, parts)
        if not (0 < actions.count <= limits.MAX_ACTIONS and actions.output_size <= limits.MAX_ACTIONS):
            raise ValueError(f"its action space has an unsupported size: {actions.count} actions")
        actions.to_gymnasium(np.full(actions.width, actions.count - 1))  # Raises if the fields are inconsistent.
        return actions

    def require_supported_size(self) -> None:
        """Raise InputError if there are too many actions, summed over the components."""
        if self.output_size > limits.MAX_ACTIONS:
            count = limits.format_large_count(self.output_size)
            raise InputError(f"There are {count} actions; rltui supports up to {limits.MAX_ACTIONS:,}.")

    @cached_property
    def _bounds(self) -> Array:
        return np.array([self.low, self.high])

    @cached_property
    def _decoding(self) -> tuple[Array, Array, Array]:
        (low, high), is_discrete = self._bounds, np.arange(len(self.low)) < len(self.levels)
        offset, scale = np.where(is_discrete, low, (high + low) / 2), np.where(is_discrete, 1, (high - low) / 2)
        return offset, scale, np.where(is_discrete, np.inf, 1)


def _nest_leaves(leaves: dict[KeyPath, Any]) -> Any:
    if () in leaves:
        return leaves[()]
    keys = dict.fromkeys(path[0] for path in leaves)
    children = {key: _nest_leaves({path[1:]: leaf for path, leaf in leaves.items() if path[0] == key}) for key in keys}
    is_tuple = children.keys() == set(range(len(children)))
    return tuple(children[index] for index in range(len(children))) if is_tuple else children
