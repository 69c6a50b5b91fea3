"""Resolution of environment names, and creation of Gymnasium environments with readable errors."""

import inspect
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from rltui.core.errors import InputError, UnknownNameError, format_error
from rltui.core.settings import EnvProperties, SettingValues
from rltui.core.tasks.definition import EnvDefinition
from rltui.core.tasks.env_ids import OBJECT_PREFIX, find_env_id, join_env_name, split_env_name, strip_version
from rltui.core.tasks.env_source import EnvSource, WrappedEnv, get_component_name, split_env_source
from rltui.envs.construction_seed import seed_construction
from rltui.envs.gymnasium_internals import get_constructor_error, set_time_limit
from rltui.envs.registration_rollback import roll_back_on_unload
from rltui.utils import user_modules
from rltui.utils.imports import import_callable, import_user_module

# Lowercase id prefixes, the module whose import registers them, and its distribution.
_REGISTERING_PACKAGES = (
    (("ale/",), "ale_py", "ale-py"),
    (("minigrid-", "babyai-"), "minigrid", "minigrid"),
    (("miniworld-",), "miniworld", "miniworld"),
    (("minatar/",), "minatar", "minatar"),
    (("highway-", "merge-v", "roundabout-", "parking-", "intersection-", "racetrack-"), "highway_env", "highway-env"),
    (
        ("fetch", "handreach", "handmanipulate", "adroithand", "pointmaze", "antmaze"),
        "gymnasium_robotics",
        "gymnasium-robotics",
    ),
    (("pandareach", "pandapush", "pandaslide", "pandapick", "pandastack"), "panda_gym", "panda-gym"),
    (("dm_control/",), "shimmy", "shimmy"),
    (("flappybird-",), "flappy_bird_gymnasium", "flappy-bird-gymnasium"),
)


def find_registered_id(name: str) -> str:
    """Return the id in Gymnasium's registry that `name` matches, or raise InputError."""
    if env_id := find_env_id(name, gym.registry):
        return env_id
    if current_id := find_env_id(strip_version(name), gym.registry):
        raise InputError(f"{name} is not a current version; use {current_id}.")
    error = UnknownNameError("environment", name, gym.registry)
    if error.suggestion:
        raise error
    raise InputError(f"There is no environment {name!r}; `rltui list envs` shows the built-in ones.")


def _import_registering_package(name: str) -> None:
    for prefixes, module_name, distribution in _REGISTERING_PACKAGES:
        if name.lower().startswith(prefixes) and not find_env_id(name, gym.registry):
            if not find_spec(module_name):
                raise InputError(f"{name} needs the package {distribution}: pip install {distribution}")
            module = import_user_module(module_name)
            if module_name == "minatar":  # It does not register on import.
                import_user_module(f"{module.__name__}.gym").register_envs()


def create_definition(source: EnvSource) -> EnvDefinition:
    """Import any code that `source` names, and return a definition that suffices for `make_env`."""
    base, wrappers = split_env_source(source)
    if isinstance(base, str):
        base_name, factory = _resolve_env_name(base)
    elif callable(base):
        base_name, factory = get_component_name(base), base
    else:
        raise InputError(
            "Pass a function that makes the environment, such as `lambda: gym.make(...)`: "
            "rltui needs several instances."
        )
    name = join_env_name(base_name, map(get_component_name, wrappers))
    return EnvDefinition(
        name,
        base_name.rpartition(":")[2],
        "",
        f"Your own environment, {name}.",
        EnvProperties(),
        factory=factory,
        wrappers=tuple(import_callable(wrapper) if isinstance(wrapper, str) else wrapper for wrapper in wrappers),
    )


def _resolve_env_name(name: str) -> tuple[str, Callable[..., Any] | None]:
    """Return the canonical form of an id, `module:Id` or `file.py:ClassOrFactory`, and the factory of the last."""
    source, colon, member = name.rpartition(":")
    if name.endswith(".py"):
        raise InputError(f"Name the class or factory in the file too, as in {name}:MyEnv.")
    if not colon:
        user_modules.install_import_hook()  # The entry point may be a module of the user's.
        _import_registering_package(name)
        return find_registered_id(name), None
    with roll_back_on_unload():
        if source.endswith(".py"):
            return name, import_callable(name)
        import_user_module(source)
    return f"{source}:{find_registered_id(member)}", None


def create_portable_factory(definition: EnvDefinition, env_args: SettingValues) -> Callable[[], gym.Env[Any, Any]]:
    """Return a function that another process can unpickle, and call to create the environment."""
    if definition.built_in:
        return partial(make_env, definition, dict(env_args))
    base_name, wrapper_names = split_env_name(definition.id)
    objects = [definition.factory, *definition.wrappers]
    # Code from a file is imported again by its name, since its module is not on the import path.
    base, *wrappers = (
        component if component and name.startswith(OBJECT_PREFIX) else name
        for name, component in zip([base_name, *wrapper_names], objects, strict=True)
    )
    spec = gym.registry.get(base_name)  # The calling program may have registered it.
    return partial(_make_env_from_source, WrappedEnv(base, tuple(wrappers)), spec, dict(env_args))


def _make_env_from_source(source: EnvSource, spec: EnvSpec | None, env_args: SettingValues) -> gym.Env[Any, Any]:
    if spec:
        gym.registry[spec.id] = spec
    return make_env(create_definition(source), env_args)


def make_env(definition: EnvDefinition, env_args: SettingValues) -> gym.Env[Any, Any]:
    """Create the Gymnasium environment of `definition` with `env_args`. Any failure raises InputError."""
    if definition.extra and definition.extra[0] == "mujoco":
        # By default, MuJoCo appends its warnings to a file in the working directory.
        import_module("mujoco").set_mju_user_warning(warnings.warn)
    try:
        with warnings.catch_warnings(action="ignore"), seed_construction():
            if definition.factory:
                env = _call_factory(definition.factory, env_args)
            else:
                env = gym.make(
                    split_env_name(definition.id)[0].rpartition(":")[2], disable_env_checker=True, **env_args
                )
            for wrapper in definition.wrappers:
                env = wrapper(env)
    except InputError:
        raise
    except Exception as error:
        cause = format_error(error)
        if original := get_constructor_error(error):  # Gymnasium's own message appends every keyword argument.
            cause = " ".join([f"{type(original).__name__}:", *str(original).split()])
        raise InputError(f"{definition.id} could not be made ({cause}).") from error
    if not isinstance(env, gym.Env):
        raise InputError(f"{definition.id} gives a {type(env).__name__}, not an environment; subclass gymnasium.Env.")
    return env


def _call_factory(factory: Callable[..., Any], env_args: SettingValues) -> Any:
    """Apply `max_episode_steps` as `gymnasium.make` does, and also pass it on if `factory` has that parameter."""
    arguments, time_limit = dict(env_args), env_args.get("max_episode_steps")
    if time_limit is None:
        return factory(**arguments)
    if "max_episode_steps" not in inspect.signature(factory).parameters:
        del arguments["max_episode_steps"]
    env = factory(**arguments)
    return set_time_limit(env, time_limit) if isinstance(env, gym.Env) else env
