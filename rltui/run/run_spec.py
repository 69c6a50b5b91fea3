"""Run specs: unvalidated descriptions of a run, from a config file, a lesson's header or the command line."""

from typing import Any

from rltui import registry
from rltui.core.errors import InputError, UnknownNameError
from rltui.core.metrics.history import SettingChange
from rltui.core.settings import SettingValues
from rltui.core.tasks.env_ids import format_code_options, is_code_reference
from rltui.run.config import STEPS, UNLIMITED, Budget, RunConfig, create_config

RUN_SPEC_TYPES: dict[str, type | tuple[type, ...]] = {
    "env": str,
    "algorithm": str,
    "preset": str,
    "seed": int,
    "steps": (int, float),
    "episodes": (int, float),
    "solved_at": (int, float),
    "params": dict,
    "env_args": dict,
    "changes": list,
}
_TYPE_DESCRIPTIONS: dict[object, str] = {str: "text", dict: "a table", list: "a list of tables"}


def validate_run_spec(run_spec: SettingValues) -> None:
    """Raise `InputError` if `run_spec` has an unknown key or a value of the wrong type."""
    for key, value in run_spec.items():
        if key not in RUN_SPEC_TYPES:
            raise UnknownNameError("key", key, RUN_SPEC_TYPES, "settings go under [params]")
        if not isinstance(value, RUN_SPEC_TYPES[key]):
            expected = _TYPE_DESCRIPTIONS.get(RUN_SPEC_TYPES[key], "a number")
            raise InputError(f"{key} must be {expected}, not {value!r}.")


def require_trusted_env(env: str, allowed_env: str | None) -> None:
    """Raise `InputError` if `env`, read from an untrusted file, is or has code that `allowed_env` does not name."""
    if is_code_reference(env, allowed_env):
        raise InputError(f"A file may not run code by itself; to allow it, pass {format_code_options(env)}.")


def build_config(run_spec: SettingValues) -> RunConfig:
    """Build the config for `run_spec`. If it names no algorithm, the environment's default is used."""
    options = {key: value for key, value in run_spec.items() if key != "changes"}
    definition = registry.get_env_definition(options.pop("env"), options.get("env_args"))
    algorithm = options.pop("algorithm", None) or registry.select_default_algorithm(definition).name
    budget = Budget.from_counts(options.pop("steps", None), options.pop("episodes", None))
    return create_config(definition, algorithm, budget=budget, **options)


def build_scheduled_changes(run_spec: SettingValues, config: RunConfig) -> list[SettingChange]:
    """Validate `run_spec["changes"]` against the live settings of `config`, and return them sorted by step.

    Each entry has a `step`, and the values of the settings that change at that step.
    """
    live_settings = {setting.name: setting for setting in config.settings if setting.live}
    changes = []
    for entry in run_spec.get("changes", []):
        if not isinstance(entry, dict) or "step" not in entry:
            raise InputError("Each entry of changes needs a step, and the settings that change at that step.")
        step = 0 if entry["step"] == 0 else STEPS.validate_value(entry["step"])
        for name in [name for name in entry if name != "step"]:
            if name not in live_settings:
                raise UnknownNameError("setting that can change during a run called", name, live_settings)
            implied = {key: value for key, value in live_settings[name].implies.items() if key not in entry}
            for key, value in {**implied, name: entry[name]}.items():
                changes.append(SettingChange(step, 0, key, live_settings[key].validate_value(value)))
    return sorted(changes, key=lambda change: change.steps)


def to_run_spec(config: RunConfig, changes: list[SettingChange] | tuple[SettingChange, ...] = ()) -> dict[str, Any]:
    """Convert `config` and `changes` to a run spec. Every setting is explicit, so later presets cannot alter it."""
    run_spec = {
        "env": config.definition.id,
        "algorithm": config.algorithm.name,
        "preset": config.get_preset_config().preset,
        "seed": config.seed,
        **{unit: count for unit, count in config.budget._asdict().items() if count != UNLIMITED},
        "solved_at": config.reward_threshold,
        "params": config.select_applicable(config.params),
        "env_args": dict(config.env_args),
        "changes": _group_changes_by_step(config, changes),
    }
    return {key: value for key, value in run_spec.items() if value is not None and value not in ({}, [])}


def _group_changes_by_step(
    config: RunConfig, changes: list[SettingChange] | tuple[SettingChange, ...]
) -> list[dict[str, Any]]:
    live_names = {setting.name for setting in config.settings if setting.live}
    values = dict(config.params)
    entries: dict[int, dict[str, Any]] = {}
    for change in changes:
        entry = entries.setdefault(change.steps, {"step": change.steps})
        previously_applicable = config.select_applicable(values).keys()
        entry[change.name] = values[change.name] = change.value
        # Also record the settings that this change makes applicable, and those that the entry would otherwise imply.
        newly_applicable = config.select_applicable(values).keys() - previously_applicable
        entry |= {name: values[name] for name in newly_applicable & live_names}
        implied_names = [name for setting in config.settings if setting.name in entry for name in setting.implies]
        entry |= {name: values[name] for name in implied_names}
    return list(entries.values())
