"""Classification of a Gymnasium environment's wrappers by what they can change."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
from gymnasium import wrappers

# These override `step`, but pass its results through. A time limit is checked separately.
_PASSIVE_WRAPPERS = (
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.HumanRendering,
)
# These change observations or actions, but neither rewards nor the ends of episodes.
_INTERFACE_WRAPPERS = (
    gym.ObservationWrapper,
    gym.ActionWrapper,
    wrappers.FrameStackObservation,
    wrappers.TimeAwareObservation,
)


def find_dynamics_wrapper(env: gym.Env[Any, Any]) -> str | None:
    """Return the name of a wrapper of `env` that may make it differ from the unwrapped transition table."""
    return next(_iterate_other_wrappers(env, _PASSIVE_WRAPPERS), None)


def list_reward_wrappers(env: gym.Env[Any, Any]) -> list[str]:
    """Return the names of the wrappers of `env` that may change the return of an episode, outermost first."""
    return list(_iterate_other_wrappers(env, (*_PASSIVE_WRAPPERS, *_INTERFACE_WRAPPERS)))


def _iterate_other_wrappers(env: gym.Env[Any, Any], known_types: tuple[Any, ...]) -> Iterator[str]:
    """A subclass of one of `known_types` is known too, unless it overrides `step` or `reset`."""
    known_types = (gym.Wrapper, *known_types)
    while isinstance(env, gym.Wrapper):
        wrapper_type = type(env)
        if not any(wrapper_type.step is known.step and wrapper_type.reset is known.reset for known in known_types):
            yield wrapper_type.__name__
        env = env.env
