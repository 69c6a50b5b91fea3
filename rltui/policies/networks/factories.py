"""The user's network factories. A saved agent only names one, so loading it needs the user to supply the code."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rltui.core.errors import InputError
from rltui.utils.imports import import_callable


class ObservationSpec(NamedTuple):
    """A network's input without its batch dimension: an encoded observation, followed by an action for a Q(s, a)."""

    shape: tuple[int, ...]
    dtype: str = "float32"


NetworkFactory = Callable[[ObservationSpec, int], Any]  # (observation_spec, output_size) -> torch.nn.Module
NetworkSource = str | NetworkFactory  # Or a reference to one, as `file.py:Name` or `module:Name`.

_sources: dict[str, NetworkSource] = {}


def register_network(source: NetworkSource) -> str:
    """Allow runs and saved agents to use `source`. Returns its name, which is the value of the setting `network`."""
    factory = import_callable(source) if isinstance(source, str) else source
    if not callable(factory) or (hasattr(factory, "parameters") and not isinstance(factory, type)):
        raise InputError(
            "network must be a class or function that takes (observation_spec, output_size), not a module."
        )
    name = source.rpartition(":")[2] if isinstance(source, str) else getattr(source, "__name__", type(source).__name__)
    _sources[name] = source
    return name


def get_network_factory(name: str) -> NetworkFactory:
    """Return the factory that was registered as `name`, or raise InputError."""
    if name not in _sources:
        raise InputError(
            f"This agent uses the network {name!r:.80}, and a file may not run code by itself; "
            f"to allow it, pass --network FILE.py:{name:.80} (network=... in Python)."
        )
    source = _sources[name]
    return import_callable(source) if isinstance(source, str) else source


def get_network_reference(name: str) -> str:
    """Return the reference by which another process can import the network `name`, or "" if it has none."""
    source = _sources.get(name)
    return source if isinstance(source, str) else ""
