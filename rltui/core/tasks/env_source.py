"""What a user passes as an environment: a name or a factory, with wrappers that are names or callables."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from rltui.core.errors import InputError
from rltui.core.tasks.env_ids import GYMNASIUM_WRAPPERS, OBJECT_PREFIX, join_env_name, split_env_name

Component = str | Callable[..., Any]


class WrappedEnv(NamedTuple):
    """An environment and its wrappers, if any of them is an object. An empty `base` stands for a saved agent's."""

    base: Component
    wrappers: tuple[Component, ...]


EnvSource = Component | WrappedEnv


def split_env_source(source: EnvSource) -> WrappedEnv:
    """Separate the wrappers of `source`."""
    if isinstance(source, str):
        base_name, wrapper_names = split_env_name(source)
        return WrappedEnv(base_name, tuple(wrapper_names))
    return source if isinstance(source, WrappedEnv) else WrappedEnv(source, ())


def add_wrappers(source: EnvSource, wrappers: Iterable[Component]) -> EnvSource:
    """Return `source` with `wrappers` applied last. The result is a name if every component has one."""
    if isinstance(wrappers, str) or not isinstance(wrappers, Iterable):
        raise InputError(f"wrappers must be a list, not {wrappers!r:.80}.")
    base, all_wrappers = split_env_source(source)
    all_wrappers += tuple(map(_name_gymnasium_wrapper, wrappers))
    if isinstance(base, str) and all(isinstance(wrapper, str) for wrapper in all_wrappers):
        return join_env_name(base, map(str, all_wrappers))
    return WrappedEnv(base, all_wrappers) if all_wrappers else base


def get_component_name(component: Component) -> str:
    """Return the name by which a saved agent refers to `component`."""
    if isinstance(component, str):
        return component
    return OBJECT_PREFIX + getattr(component, "__name__", type(component).__name__)


def _name_gymnasium_wrapper(wrapper: Component) -> Component:
    """Gymnasium's own wrappers are saved by name, so that loading needs no code from the user."""
    if not (isinstance(wrapper, str) or callable(wrapper)):
        raise InputError(f"A wrapper must be a class, a function or FILE.py:NAME, not {wrapper!r:.80}.")
    if isinstance(wrapper, type) and wrapper.__module__.startswith(f"{GYMNASIUM_WRAPPERS}."):
        return f"{GYMNASIUM_WRAPPERS}:{wrapper.__name__}"
    return wrapper
