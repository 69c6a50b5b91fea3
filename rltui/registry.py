"""The registry of environments and algorithms, their compatibility and their presets."""

import pkgutil
import sys
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from rltui import algorithms as algorithm_packages
from rltui import envs as env_packages
from rltui.algorithms.base import Algorithm
from rltui.core.errors import FileError, InputError, UnknownNameError
from rltui.core.settings import SettingValues
from rltui.core.tasks.definition import EnvDefinition
from rltui.core.tasks.env_ids import find_env_id
from rltui.core.tasks.env_source import EnvSource as EnvSource
from rltui.core.tasks.env_source import add_wrappers, split_env_source
from rltui.utils import source_tracker, user_modules
from rltui.utils.imports import import_file

DEFAULT_PRESET = "tuned"
HIGH_DIMENSIONAL_ALGORITHM = "sac"
MAX_TABULAR_DIMENSIONS = 4  # With more observation dimensions, the default algorithm is a network.


def _find_declarations(parent: ModuleType, attribute: str) -> Iterator[Any]:
    for module_info in pkgutil.iter_modules(parent.__path__, f"{parent.__name__}."):
        if module_info.ispkg and hasattr(package := import_module(module_info.name), attribute):
            yield getattr(package, attribute)


@cache
def get_env_definitions() -> dict[str, EnvDefinition]:
    """Return the built-in environments by id, in picker order: the `ENVIRONMENTS` of each package in `envs/`."""
    definitions = [entry for entries in _find_declarations(env_packages, "ENVIRONMENTS") for entry in entries]
    return {entry.id: entry for entry in sorted(definitions, key=lambda entry: entry.sort_order)}


@cache
def get_algorithms() -> dict[str, Algorithm]:
    """Return the algorithms by name, in picker order: the `ALGORITHM` of each package in `algorithms/`, and plugins."""
    algorithms = _find_declarations(algorithm_packages, "ALGORITHM")
    return {entry.name: entry for entry in sorted(algorithms, key=lambda entry: entry.sort_order)}


def find_built_in_env(name: str) -> EnvDefinition | None:
    """Return the built-in environment that `name` matches, or None. The version and "rltui/" are optional.

    An environment that the user has registered under a matching id takes precedence.
    """
    definitions = get_env_definitions()
    env_id = find_env_id(name, definitions) or find_env_id(f"rltui/{name}", definitions)
    return definitions[env_id] if env_id and not _is_registered_by_user(name) else None


def _is_registered_by_user(name: str) -> bool:
    specs = getattr(sys.modules.get("gymnasium"), "registry", {})  # Until Gymnasium is imported, there are none.
    env_id = find_env_id(name, specs)
    return env_id is not None and not str(specs[env_id].entry_point).startswith(("gymnasium.envs.", "rltui.envs."))


def get_env_definition(source: EnvSource, env_args: SettingValues | None = None, sampled: bool = True) -> EnvDefinition:
    """Return the built-in definition of `source`, or else infer one by instantiating it with `env_args`.

    If `sampled` is True, inference also takes random steps to estimate ranges. Only training needs those, and they
    are expensive in a slow environment.
    """
    env_args = env_args or {}
    base, wrappers = split_env_source(source)
    built_in = find_built_in_env(base) if isinstance(base, str) else None
    if built_in and (get_missing_dependency(built_in) or not (wrappers or env_args.keys() & built_in.space_arguments)):
        return built_in
    if built_in and wrappers:  # Neither its compiled version nor its presets describe the wrapped task.
        source, built_in = add_wrappers(built_in.id, wrappers), None
    from rltui.envs import inspection

    inferred = inspection.infer_definition(built_in.id if built_in else source, env_args, sampled)
    if built_in and built_in.properties.continuous_actions != inferred.properties.continuous_actions:
        return replace(built_in, properties=inferred.properties, shape_label=inferred.shape_label, action_names=())
    if built_in and built_in.shape_label != inferred.shape_label and built_in.is_high_dimensional:
        return replace(
            built_in,
            axes=inferred.axes,
            shape_label=inferred.shape_label,
            default_axes=inferred.default_axes,
            action_names=(),
        )
    return built_in or replace(inferred, code_version=user_modules.get_code_version() if isinstance(source, str) else 0)


def get_missing_dependency(definition: EnvDefinition) -> str | None:
    """Return installation instructions if `definition` needs a module that is not installed, else None."""
    if definition.extra:
        module_name, extra_name = definition.extra
        if not find_spec(module_name):
            return f'needs the {extra_name} extra: pip install "gymnasium[{extra_name}]"'
    return None


def register_plugin(path: Path) -> Algorithm:
    """Import the file at `path`, then register and return its `ALGORITHM`."""
    algorithm = getattr(import_file(path), "ALGORITHM", None)
    if not isinstance(algorithm, Algorithm):
        raise FileError(path, "declares no algorithm; define ALGORITHM = Algorithm(name, title, learner)")
    name, algorithms = _normalize_name(algorithm.name), get_algorithms()
    if name in algorithms and not algorithms[name].plugin_path:
        raise FileError(path, f"declares {name}, which is the name of a built-in algorithm; choose another name")
    if missing_methods := getattr(algorithm.learner, "__abstractmethods__", None):
        raise InputError(f"The learner in {path} needs a {min(missing_methods)} method.")
    for presets_path in algorithm.presets:
        source_tracker.track_path(presets_path)
    plugin_path, code_version = str(path.expanduser().resolve()), user_modules.get_code_version()
    algorithms[name] = replace(algorithm, name=name, plugin_path=plugin_path, code_version=code_version)
    return algorithms[name]


def reload_user_code(algorithm_name: str = "") -> None:
    """If a file that the user's code depends on has changed, unload that code and register the plugins again.

    Raises:
        InputError: `algorithm_name` is a plugin that can no longer be imported. Other plugins' errors are deferred.
    """
    user_modules.unload_if_changed()
    for name, algorithm in list(get_algorithms().items()):
        if algorithm.plugin_path and algorithm.code_version != user_modules.get_code_version():
            with nullcontext() if name == _normalize_name(algorithm_name) else suppress(InputError):
                register_plugin(Path(algorithm.plugin_path))


def _normalize_name(name: str) -> str:
    return name.lower().replace("_", "-")


def get_algorithm(name: str) -> Algorithm:
    """Return the algorithm called `name`. Case is ignored, and "_" matches "-"."""
    key = _normalize_name(name)
    if key not in get_algorithms():
        raise UnknownNameError("algorithm", name, get_algorithms())
    return get_algorithms()[key]


def get_incompatibility(definition: EnvDefinition, algorithm: Algorithm) -> str | None:
    """Return why `algorithm` cannot train on `definition`, such as "needs discrete actions", or None if it can."""
    return algorithm.get_incompatibility(definition.properties)


def select_default_algorithm(definition: EnvDefinition) -> Algorithm:
    """Return the default of `definition`, or else the first compatible algorithm: a network if a table is too large."""
    if definition.default_algorithm or definition.is_high_dimensional:
        return get_algorithm(definition.default_algorithm or HIGH_DIMENSIONAL_ALGORITHM)
    compatible = [
        algorithm for algorithm in get_algorithms().values() if not get_incompatibility(definition, algorithm)
    ]
    if not compatible:
        raise InputError(f"No algorithm is compatible with {definition.id}.")
    if len(definition.axes) > MAX_TABULAR_DIMENSIONS:
        return next((algorithm for algorithm in compatible if algorithm.family == "network"), compatible[0])
    return compatible[0]


def get_presets(definition: EnvDefinition, algorithm: Algorithm) -> dict[str, SettingValues]:
    """Return the values of each preset that `algorithm` has for `definition`, by preset name.

    A preset is merged from layers, each overriding the previous: the general sections of the algorithm's preset
    files, the environment's defaults, and the sections named by the environment's id.
    """
    section_applies = {
        "any": True,
        "general": definition.uses_general_presets,
        "general-discrete": definition.uses_general_presets and not definition.properties.continuous_observations,
        "discrete-states": not definition.properties.continuous_observations,
        "continuous-actions": definition.properties.continuous_actions,
        "built-in": not definition.uses_general_presets,
        "high-dimensional": definition.is_high_dimensional,
    }
    general_sections = [section for section, applies in section_applies.items() if applies]
    files = [_read_presets_file(path, algorithm.code_version) for path in algorithm.presets]

    def get_layers(name: str, sections: Iterable[str]) -> list[SettingValues]:
        return [file[name][section] for section in sections for file in files if section in file.get(name, {})]

    presets: dict[str, SettingValues] = {}
    for name in dict.fromkeys([DEFAULT_PRESET, *(name for file in files for name in file)]):
        general_layers = get_layers(name, general_sections)
        env_layers = get_layers(name, [definition.id]) if definition.built_in else []  # A user may reuse an id.
        if general_layers or env_layers or name == DEFAULT_PRESET:
            # Other presets reproduce published settings, which the environment's defaults must not alter.
            env_defaults = definition.defaults if name == DEFAULT_PRESET else {}
            layers = (*general_layers, env_defaults, *env_layers)
            presets[name] = {key: value for layer in layers for key, value in layer.items()}
    return presets


def get_preset(definition: EnvDefinition, algorithm: Algorithm, name: str) -> SettingValues:
    """Return the values of the preset `name` for `algorithm` on `definition`."""
    presets = get_presets(definition, algorithm)
    if name not in presets:
        raise InputError(f"{algorithm.name} on {definition.id} has no preset {name!r}; it has {', '.join(presets)}.")
    return presets[name]


@cache
def _read_presets_file(path: Path, _code_version: int) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
