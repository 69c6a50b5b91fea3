"""Every use of Gymnasium's private attributes and undocumented behavior.

tests/envs/test_gymnasium_internals.py checks each one against the installed version.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from traceback import walk_tb
from typing import Any

import gymnasium as gym
from gymnasium.utils import seeding


def get_time_limit(env: gym.Env[Any, Any]) -> int | None:
    """Return the step limit of the outermost `TimeLimit` wrapper of `env`, or None if it has none."""
    # The public `env.spec.max_episode_steps` is unavailable unless the environment came from `gymnasium.make`.
    if env.has_wrapper_attr("_max_episode_steps"):
        return int(env.get_wrapper_attr("_max_episode_steps"))
    return None


def get_constructor_error(error: Exception) -> TypeError | None:
    """Return the constructor's original TypeError if `gymnasium.make` re-raised it as `error`, else None."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    raised_by_make = bool(frames) and frames[-1].f_code is gym.make.__code__
    if raised_by_make and isinstance(error, TypeError) and isinstance(error.__cause__, TypeError):
        return error.__cause__
    return None


def set_time_limit(env: gym.Env[Any, Any], max_episode_steps: int) -> gym.Env[Any, Any]:
    """Return `env` with the limit `max_episode_steps`. A new outer `TimeLimit` could not lengthen an existing one."""
    if get_time_limit(env) is None:
        return gym.wrappers.TimeLimit(env, max_episode_steps)
    env.set_wrapper_attr("_max_episode_steps", max_episode_steps)
    return env


@contextmanager
def use_default_seed(seed: int) -> Iterator[None]:
    """Make the generators that Gymnasium creates without a seed in this block follow from `seed`."""
    create_generator, seeds = seeding.np_random, count(seed)
    seeding.np_random = lambda seed=None: create_generator(next(seeds) if seed is None else seed)
    try:
        yield
    finally:
        seeding.np_random = create_generator
