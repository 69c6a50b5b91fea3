"""Removal of the Gymnasium ids that the user's code registered, when that code is unloaded."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from rltui.utils import user_modules


@contextmanager
def roll_back_on_unload() -> Iterator[None]:
    """Undo the registrations made within this context at the next unload, since they refer to the old classes."""
    previous_specs, previous_modules = dict(gym.registry), set(sys.modules)
    try:
        yield
    finally:
        # An installed package is not imported again, so the ids that it registered must remain.
        library_names = sys.modules.keys() - previous_modules - user_modules.get_module_files().keys()
        new_specs = {
            env_id: spec
            for env_id, spec in gym.registry.items()
            if spec is not previous_specs.get(env_id) and _get_package_name(spec) not in library_names
        }

        def restore_specs() -> None:
            for env_id, spec in new_specs.items():
                if gym.registry.get(env_id) is spec:
                    del gym.registry[env_id]
                    if env_id in previous_specs:
                        gym.registry[env_id] = previous_specs[env_id]

        if new_specs and user_modules.get_module_files().keys() - previous_modules:
            user_modules.add_unload_callback(restore_specs)


def _get_package_name(spec: EnvSpec) -> str:
    entry_point = spec.entry_point or spec.vector_entry_point
    module_name = entry_point if isinstance(entry_point, str) else getattr(entry_point, "__module__", "")
    return module_name.partition(":")[0].partition(".")[0]
