"""State dicts for learners that declare no `state_attributes`, such as plugins: every plain-data attribute is saved.

Loading must not run code from the file, so containers are stored as tagged JSON instead of being pickled.
"""

import json
import pickle
import random
import zlib
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from rltui.core.serialization.state_dict import StateDict, Stateful, add_prefix, select_prefix
from rltui.core.spaces import Array

JSON_SUFFIX, CHECKSUM_SUFFIX = ":json", ":crc"  # Key suffixes of attributes that are not numeric arrays.
_TYPES_BY_NAME: dict[str, Any] = {
    cls.__name__: cls for cls in (list, tuple, set, frozenset, dict, Counter, OrderedDict, int, float)
}
_RNG_TYPES = (random.Random, np.random.Generator, np.random.RandomState)  # Skipped: they hold nothing learned.
_NUMERIC_DTYPE_KINDS = "biuf"


class AttributeNotSavedError(Exception):
    """The value of the learner's `attribute` cannot be restored from the file."""

    def __init__(self, attribute: str) -> None:
        super().__init__(attribute)
        self.attribute = attribute


def serialize_attributes(attributes: dict[str, Any]) -> dict[str, Array]:
    """Convert `attributes` to a state dict. An attribute that is not plain data is stored only as a checksum."""
    state: dict[str, Array] = {}
    for name, value in attributes.items():
        if isinstance(value, Stateful):
            state |= add_prefix(name, value.state_dict())
        elif _is_numeric(value):
            state[name] = np.asarray(value)
        elif not isinstance(value, _RNG_TYPES):
            try:
                state[name + JSON_SUFFIX] = np.frombuffer(json.dumps(_encode_value(value)).encode(), np.uint8)
            except (TypeError, RecursionError):
                # The checksum shows on loading whether the value changed during training. Nothing is unpickled.
                with suppress(Exception):
                    state[name + CHECKSUM_SUFFIX] = np.array(zlib.crc32(pickle.dumps(value)))
    return state


def deserialize_attributes(attributes: dict[str, Any], state: StateDict, classes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the saved values that differ from `attributes`, those of a newly constructed learner.

    `classes` is the namespace in which to look up named tuple types.

    Raises:
        AttributeNotSavedError: An attribute changed during training, and its value cannot be restored.
    """
    values, initial_state = {}, serialize_attributes(attributes)
    for name, initial in attributes.items():
        if isinstance(initial, Stateful):
            try:
                initial.load_state_dict(select_prefix(name, state))
            except (LookupError, ValueError):  # The file predates the attribute, or its shape.
                raise AttributeNotSavedError(name) from None
    for key, array in state.items():
        name = key.partition(":")[0]
        initial = attributes.get(name)
        if "." in name or (key in initial_state and np.array_equal(initial_state[key], array)):
            continue
        if key.endswith(CHECKSUM_SUFFIX):
            raise AttributeNotSavedError(name)
        try:
            if key.endswith(JSON_SUFFIX):
                values[name] = _decode_value(json.loads(array.tobytes()), initial, classes)
            elif array.ndim or isinstance(initial, np.ndarray):
                values[name] = _copy_if_compatible(initial, array)
            else:
                values[name] = array.item()
        except LookupError:
            raise AttributeNotSavedError(name) from None
    return values


def _encode_value(value: Any) -> Any:
    """Encode a container as [type name, items, type parameter]. Raises TypeError if `value` is not plain data."""
    value_type = type(value)
    if value is None or value_type in (str, bool, int, float):
        return value
    if isinstance(value, np.ndarray | np.generic) and _is_numeric(value):
        return ["array", value.tolist(), value.dtype.name]
    if value_type in (dict, Counter, OrderedDict, defaultdict):
        pairs = [[_encode_value(key), _encode_value(item)] for key, item in value.items()]
        return [value_type.__name__, pairs, getattr(getattr(value, "default_factory", None), "__name__", None)]
    if value_type in (list, tuple, set, frozenset, deque):
        return [value_type.__name__, [_encode_value(item) for item in value], getattr(value, "maxlen", None)]
    if _is_named_tuple(value_type):
        return ["namedtuple", [_encode_value(item) for item in value], value_type.__name__]
    raise TypeError(f"{value_type.__name__} is not plain data")


def _decode_value(data: Any, initial: Any, classes: Mapping[str, Any]) -> Any:
    """`initial` is the corresponding value in a new learner. Raises LookupError for an unknown type."""
    if not isinstance(data, list):
        return data
    type_name, encoded_items, parameter = data
    if type_name == "array":
        return _copy_if_compatible(initial, np.array(encoded_items, np.dtype(parameter).name)[()])
    if type_name == "defaultdict" or issubclass(_TYPES_BY_NAME.get(type_name, object), dict):
        return _decode_dict(data, initial, classes)
    same_length = isinstance(initial, list | tuple) and len(initial) == len(encoded_items)
    initial_items = initial if same_length else [None] * len(encoded_items)
    items = [_decode_value(*pair, classes) for pair in zip(encoded_items, initial_items, strict=True)]
    if type_name == "namedtuple":
        named_tuples = {cls.__name__: cls for cls in (*classes.values(), type(initial)) if _is_named_tuple(cls)}
        return named_tuples[parameter](*items)
    return deque(items, parameter) if type_name == "deque" else _TYPES_BY_NAME[type_name](items)


def _decode_dict(data: Any, initial: Any, classes: Mapping[str, Any]) -> Any:
    type_name, pairs, factory_name = data
    factory = (getattr(initial, "default_factory", None) or _TYPES_BY_NAME[factory_name]) if factory_name else None
    result = defaultdict(factory) if type_name == "defaultdict" else _TYPES_BY_NAME[type_name]()
    for encoded_key, encoded_item in pairs:
        key = _decode_value(encoded_key, None, classes)
        initial_item = factory() if factory else initial.get(key) if isinstance(initial, dict) else None
        result[key] = _decode_value(encoded_item, initial_item, classes)
    return result


def _copy_if_compatible(initial: Any, saved: Any) -> Any:
    """Copy in place where shape and dtype match, since another object may share the memory of `initial`."""
    if isinstance(initial, np.ndarray) and (initial.shape, initial.dtype) == (saved.shape, saved.dtype):
        initial[...] = saved
        return initial
    return saved


def _is_numeric(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray | np.generic | int | float)
        and np.asarray(value).dtype.kind in _NUMERIC_DTYPE_KINDS
    )


def _is_named_tuple(cls: Any) -> bool:
    return isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")
