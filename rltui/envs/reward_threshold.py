"""Reward thresholds. A published threshold holds only for the task that it was published for."""

import inspect
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from rltui.core.settings import SettingValues
from rltui.core.tasks.definition import EnvDefinition
from rltui.core.tasks.mdp import TabularMDP
from rltui.envs.gymnasium_internals import get_time_limit
from rltui.envs.wrappers import list_reward_wrappers

# Where no threshold is published, it is the optimal return less this fraction of its magnitude.
OPTIMALITY_TOLERANCE = 0.07
TERMINATION_PENALTY = -1e12


class RewardThreshold(NamedTuple):
    """A task's threshold, or None, in which case `missing_reason` may say why, as a clause."""

    value: float | None
    missing_reason: str = ""


def compute_reward_threshold(
    definition: EnvDefinition, env_args: SettingValues, env: gym.Env[Any, Any], mdp: TabularMDP | None, time_limit: int
) -> RewardThreshold:
    """Return the threshold of `env`, which was made from `definition` and `env_args`.

    With an `mdp`, a changed or unpublished threshold is derived from the optimal return within `time_limit` steps.
    """
    if mdp and (env_args or definition.reward_threshold is None):
        distance = compute_goal_distance(definition, env, mdp)
        if distance is None:
            return RewardThreshold(None, "no goal can be reached")
        if distance > time_limit:
            return RewardThreshold(None, f"no goal can be reached within {time_limit:,} steps")
        return _derive_reward_threshold(mdp, time_limit)
    if definition.reward_threshold is not None and (change := find_task_change(definition, env_args, env)):
        return RewardThreshold(None, f"{change} changes the task that {definition.reward_threshold:g} was set for")
    return RewardThreshold(definition.reward_threshold)


def _derive_reward_threshold(mdp: TabularMDP, time_limit: int) -> RewardThreshold:
    """Return a threshold near the optimal return, which a policy cannot reach by waiting for the time limit."""
    optimal_return = mdp.compute_optimal_return(time_limit)
    threshold = float(f"{optimal_return - OPTIMALITY_TOLERANCE * abs(optimal_return):.3g}")
    # A positive reward makes staying in the episode part of the task. The lower bound saves a second solution.
    max_step_reward = mdp.rewards[~mdp.terminated].max(initial=-np.inf)
    if not (mdp.terminated.any() and threshold <= time_limit * max_step_reward <= 0):
        return RewardThreshold(threshold)
    penalized_mdp = replace(mdp, rewards=np.where(mdp.terminated, TERMINATION_PENALTY, mdp.rewards))
    waiting_return = penalized_mdp.compute_optimal_return(time_limit)
    if optimal_return <= waiting_return + 1e-6:
        return RewardThreshold(None, f"reaching a goal scores no more than waiting for {time_limit:,} steps")
    return RewardThreshold(threshold if threshold > waiting_return + 1e-6 else (optimal_return + waiting_return) / 2)


def compute_goal_distance(definition: EnvDefinition, env: gym.Env[Any, Any], mdp: TabularMDP) -> int | None:
    """Return the fewest steps to a goal, or None if none is reachable. A continuing task needs none, and gets 0."""
    if definition.get_goal_states:
        return mdp.compute_distance(np.isin(mdp.next_states, definition.get_goal_states(env.unwrapped)))
    return mdp.compute_distance(mdp.terminated) if mdp.terminated.any() else 0


def find_task_change(definition: EnvDefinition, env_args: SettingValues, env: gym.Env[Any, Any]) -> str | None:
    """Name an argument or wrapper that makes `env` differ from its registered task, such as "the argument g"."""
    spec = env.unwrapped.spec or env.spec
    if spec is None:
        return None
    registered = gym.registry.get(spec.id, spec)
    has_user_wrappers = definition.factory or definition.wrappers
    if has_user_wrappers:  # Otherwise every wrapper is part of the registration.
        registered_wrappers = {wrapper.name for wrapper in registered.additional_wrappers}
        for name in list_reward_wrappers(env):
            if name not in registered_wrappers:
                return f"the wrapper {name}"
        for name in sorted(env_args.keys() - spec.kwargs.keys() - {"render_mode", "max_episode_steps"}):
            return f"the argument {name}"
    # A variant, such as LunarLander with continuous=True, may itself be registered with the same threshold.
    variants = [
        other
        for other in gym.registry.values()
        if (other.entry_point, other.reward_threshold) == (registered.entry_point, registered.reward_threshold)
    ]
    changes = [_find_changed_argument(env, spec, other) for other in (registered, *variants)]
    if all(changes):
        return f"the argument {changes[0]}"
    attribute = _find_changed_attribute(env.unwrapped, spec) if has_user_wrappers else None
    return attribute and f"the attribute {attribute}"


def _find_changed_attribute(env: gym.Env[Any, Any], spec: EnvSpec) -> str | None:
    """Name a number or transition table that was changed after the construction of one of Gymnasium's environments."""
    if not type(env).__module__.startswith("gymnasium."):  # A second instance of any other could have side effects.
        return None
    with closing(type(env)(**spec.kwargs | {"render_mode": None})) as reference:
        initial_values = {name: getattr(reference, name, None) for name in vars(env)}
        reference.reset(seed=0)  # What this changes is the episode's state, not a parameter.
        changed = (
            name
            for name, value in initial_values.items()
            if (isinstance(value, int | float) or name == "P")
            and value == getattr(reference, name, None)
            and not np.all(value == getattr(env, name))
        )
        return next(changed, None)


def _find_changed_argument(env: gym.Env[Any, Any], spec: EnvSpec, registered: EnvSpec) -> str | None:
    if get_time_limit(env) != registered.max_episode_steps:
        return "max_episode_steps"
    parameters = inspect.signature(type(env.unwrapped).__init__).parameters
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    actual, expected = defaults | spec.kwargs, defaults | registered.kwargs
    # `gymnasium.make` deep-copies the registered arguments, so only plain values can be compared.
    changed = (
        name
        for name, value in actual.items()
        if name != "render_mode" and _is_plain_value(value) and not _is_equal(value, expected.get(name))
    )
    return next(changed, None)


def _is_plain_value(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float | list | tuple | dict | np.ndarray | np.generic)


def _is_equal(first: Any, second: Any) -> bool:
    return (
        first == second
        if isinstance(first, int | float) and isinstance(second, int | float)
        else repr(first) == repr(second)
    )
