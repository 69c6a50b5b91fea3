"""The rows of the settings pane, derived from the `Setting` declarations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rltui import registry
from rltui.core.settings import Setting
from rltui.run.config import EPISODES, SEED, STEPS, UNLIMITED, Budget, RunConfig
from rltui.tui.state.playground_state import PlaygroundState
from rltui.tui.state.session_client import SessionClient


@dataclass(frozen=True)
class Control:
    """A setting, its displayed value, and the functions that change it."""

    setting: Setting
    value: Any
    set_value: Callable[[Any], None]  # Raises InputError for an invalid value.
    reset_value: Callable[[], None]
    needs_restart: bool = False  # The value differs from the run's, and takes effect on a restart.
    is_scheduled: bool = False  # The value follows a schedule.
    suffix: str = ""  # Displayed after the value.


def create_controls(state: PlaygroundState, client: SessionClient) -> list[Control]:
    """Create the controls for the pending config of `state`, main settings first. They submit changes to `client`."""
    config, snapshot = state.pending_config, state.trained_snapshot
    running_config = replace(snapshot.config, params=snapshot.settings) if snapshot else config
    controls = [
        _create_preset_control(state, client, running_config),
        *_create_hyperparameter_controls(state, client, running_config),
        *_create_env_option_controls(state, client, running_config),
        _create_seed_control(state, client, running_config),
        _create_budget_control(state, client, snapshot.budget if snapshot else config.budget),
    ]
    return sorted(controls, key=lambda control: not control.setting.main)


def _create_preset_control(state: PlaygroundState, client: SessionClient, running_config: RunConfig) -> Control:
    config = state.pending_config
    setting = Setting(
        "preset",
        "preset",
        registry.DEFAULT_PRESET,
        "Sets everything; Backspace undoes your changes. tuned is quick; tutorial, if there is one, is as published.",
        choices=tuple(registry.get_presets(config.definition, config.algorithm)),
        live=False,
        main=True,
    )

    def set_preset(name: str) -> None:
        preset_config = replace(config, preset=name).get_preset_config()
        client.update_config(replace(config, preset=name, params=preset_config.params, budget=preset_config.budget))

    return Control(
        setting,
        config.preset,
        set_preset,
        partial(set_preset, config.preset),
        needs_restart=config.preset != running_config.preset,
        suffix="" if config.params == config.get_preset_config().params else ", changed",
    )


def _create_hyperparameter_controls(
    state: PlaygroundState, client: SessionClient, running_config: RunConfig
) -> Iterator[Control]:
    config, snapshot = state.pending_config, state.current_snapshot
    properties = config.definition.properties
    scheduled_values = snapshot.scheduled_values if snapshot else {}
    is_preset_pending = (config.preset, config.env_args) != (running_config.preset, running_config.env_args)

    def apply_changes(setting: Setting, changes: dict[str, Any]) -> None:
        latest_config = state.pending_config  # Newer than `config` if a dialog was open in between.
        params = latest_config.apply_changes(latest_config.params, changes)
        client.update_config(replace(latest_config, params=params), changes if setting.live else {})

    def set_value(setting: Setting, value: Any) -> None:
        apply_changes(setting, {setting.name: value})

    def reset_value(setting: Setting) -> None:
        preset_params = config.get_preset_config().params
        changes = {name: preset_params[name] for name in setting.implies}
        if setting.is_applicable({**config.params, **changes}, properties):
            changes[setting.name] = preset_params[setting.name]
        apply_changes(setting, changes)

    for setting in config.settings:
        if not setting.is_applicable({**config.params, **setting.implies}, properties):
            continue
        value = config.params[setting.name]
        needs_restart = value != running_config.params[setting.name] and (not setting.live or is_preset_pending)
        # Such a setting applies only with its implied values, as `epsilon` does with a constant schedule.
        is_scheduled = not setting.is_applicable(config.params, properties)
        if is_scheduled:
            value = round(scheduled_values.get(setting.name, value), 3)
        yield Control(
            setting, value, partial(set_value, setting), partial(reset_value, setting), needs_restart, is_scheduled
        )


def _create_env_option_controls(
    state: PlaygroundState, client: SessionClient, running_config: RunConfig
) -> Iterator[Control]:
    config = state.pending_config
    options, properties = config.definition.options, config.definition.properties
    values = {**{option.name: option.default for option in options}, **config.env_args}

    def set_value(changed_option: Setting, value: Any) -> None:
        new_values = {**values, changed_option.name: changed_option.validate_value(value)}
        for option in options:
            if not option.is_applicable(new_values, properties):
                new_values[option.name] = option.default
        client.update_config(config.with_env_args(new_values))

    for option in options:
        if option.is_applicable(values, properties):
            yield Control(
                replace(option, live=False),
                values[option.name],
                partial(set_value, option),
                partial(set_value, option, option.default),
                needs_restart=config.env_args.get(option.name) != running_config.env_args.get(option.name),
            )


def _create_seed_control(state: PlaygroundState, client: SessionClient, running_config: RunConfig) -> Control:
    def set_seed(seed: Any) -> None:
        client.update_config(replace(state.pending_config, seed=SEED.validate_value(seed)))

    seed = state.pending_config.seed
    return Control(SEED, seed, set_seed, lambda: set_seed(0), needs_restart=seed != running_config.seed)


def _create_budget_control(state: PlaygroundState, client: SessionClient, budget: Budget) -> Control:
    is_in_episodes = budget.steps == UNLIMITED
    setting = EPISODES if is_in_episodes else STEPS

    def set_limit(value: Any) -> None:
        limit = setting.validate_value(value)
        client.set_budget(Budget(episodes=limit) if is_in_episodes else Budget(steps=limit))

    return Control(
        setting,
        budget.episodes if is_in_episodes else budget.steps,
        set_limit,
        lambda: client.set_budget(state.pending_config.get_preset_config().budget),
    )
