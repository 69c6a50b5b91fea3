"""Rebuilding a config after an edit to the user's environment or plugin."""

from dataclasses import replace
from pathlib import Path

from rltui import registry
from rltui.run.config import RunConfig, create_config
from rltui.utils import source_tracker, user_modules


def is_code_outdated(config: RunConfig) -> bool:
    """Return whether the user's code in `config`, or a file that it reads, has changed since it was loaded."""
    if not (config.definition.code_version or config.algorithm.code_version):
        return False
    # A file that changes throughout a run is the output of another program, not an edit.
    digests = {path: value for path, value in source_tracker.get_digests().items() if value != source_tracker.MODIFIED}
    return _has_unloaded_code(config) or bool(source_tracker.find_changed_paths(digests))


def reload_config(config: RunConfig) -> RunConfig:
    """Return `config` with the current version of the user's code. Values at their defaults take the new defaults.

    Raises:
        InputError: The edited code cannot be imported, or is incompatible with `config`.
    """
    registry.reload_user_code()
    if not _has_unloaded_code(config):
        return config
    definition, algorithm = config.definition, config.algorithm
    if algorithm.plugin_path:
        algorithm = registry.register_plugin(Path(algorithm.plugin_path))
    if definition.code_version:
        definition = registry.get_env_definition(definition.id, config.env_args)

    old_preset = config.get_preset_config()
    preset = config.preset if config.preset in registry.get_presets(definition, algorithm) else registry.DEFAULT_PRESET
    reloaded = create_config(definition, algorithm, preset=preset, env_args=config.env_args, seed=config.seed)
    scaled_params = replace(reloaded, budget=config.budget).get_preset_config().params
    overrides = {
        setting.name: setting.validate_value(config.params[setting.name])
        for setting in reloaded.settings
        if config.params.get(setting.name) != old_preset.params.get(setting.name)
    }
    return replace(
        reloaded,
        params={**scaled_params, **overrides},
        budget=reloaded.budget if config.budget == old_preset.budget else config.budget,
        reward_threshold=config.reward_threshold,
        jobs=config.jobs,
    )


def _has_unloaded_code(config: RunConfig) -> bool:
    versions = {config.definition.code_version, config.algorithm.code_version}
    return not versions <= {0, user_modules.get_code_version()}
