"""A reinforcement-learning playground for the terminal.

agent = rltui.train("CartPole-v1", "dqn")
agent.save("pole.safetensors")
rltui.load("pole.safetensors").act(observation)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rltui.core.errors import InputError, RunError
from rltui.utils.import_hook import call_after_import

if TYPE_CHECKING:
    from rltui.api import Agent, load, train

__all__ = ["Agent", "InputError", "RunError", "load", "train"]


def _register_environments() -> None:
    for definition in import_module("rltui.registry").get_env_definitions().values():
        if definition.registration:
            import_module("gymnasium").register(definition.id, **definition.registration)


# `gymnasium.make("rltui/Canteen-v0")` then works in either import order, and rltui starts without importing Gymnasium.
call_after_import("gymnasium", _register_environments)


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without numba.
    if name in __all__:
        return getattr(import_module("rltui.api"), name)
    raise AttributeError(f"module 'rltui' has no attribute {name!r}")
