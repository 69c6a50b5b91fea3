"""Whether the transition table `P` of a user's environment describes that environment as it is stepped."""

import math
from collections.abc import Iterable
from typing import Any

import gymnasium as gym

from rltui.core.errors import InputError
from rltui.core.tasks.mdp import TabularMDP
from rltui.envs import tabular_backend
from rltui.envs.wrappers import find_dynamics_wrapper

SampledTransition = tuple[Any, Any, Any, float, bool]  # (state, action, next_state, reward, terminated)


def has_transition_table(env: gym.Env[Any, Any]) -> bool:
    """Return whether `env` has the attributes in which Gymnasium's toy-text environments publish their MDP."""
    return hasattr(env.unwrapped, "P") and hasattr(env.unwrapped, "initial_state_distrib")


def find_table_mismatch(env: gym.Env[Any, Any], transitions: Iterable[SampledTransition]) -> str | None:
    """Return a clause that says why the table of `env` cannot be used, or None. `transitions` were sampled from it."""
    unwrapped = env.unwrapped
    if wrapper_name := find_dynamics_wrapper(env):
        return f"P does not include the wrapper {wrapper_name}"
    if (env.observation_space, env.action_space) != (unwrapped.observation_space, unwrapped.action_space):
        return "P does not include a wrapper's spaces"
    if _overrides_library_dynamics(type(unwrapped)):
        return f"P does not include what {type(unwrapped).__name__} overrides"
    if getattr(unwrapped, "fickle_passenger", False):  # Gymnasium's Taxi applies it in `step`, and only now and then.
        return "P does not include fickle_passenger"
    try:
        mdp = tabular_backend.create_mdp(unwrapped)
    except InputError:
        return "P is not a transition table"
    return None if all(_is_possible(mdp, *transition) for transition in transitions) else "step does not follow P"


def _overrides_library_dynamics(env_type: type) -> bool:
    """A subclass that changes only a rare transition, such as the goal's reward, would pass the sampled check."""
    library_bases = [base for base in env_type.__mro__ if base.__module__.startswith(("gymnasium.envs.", "rltui."))]
    return bool(library_bases) and any(
        getattr(env_type, method) is not getattr(library_bases[0], method) for method in ("step", "reset")
    )


def _is_possible(mdp: TabularMDP, state: Any, action: Any, next_state: Any, reward: float, terminated: bool) -> bool:
    if not 0 <= state < len(mdp.initial_distribution):
        return False
    return any(
        (outcome[0], outcome[2]) == (next_state, terminated) and math.isclose(outcome[1], reward, rel_tol=1e-6)
        for outcome in mdp.get_outcomes(int(state), int(action))
    )
