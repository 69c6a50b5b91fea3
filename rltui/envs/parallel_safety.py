"""A test of whether several instances of an environment can be trained on at once."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
from gymnasium import Env

from rltui.core.spaces import Spaces
from rltui.envs.construction_seed import seed_construction

TEST_STEPS = 8
ActionSampler = Callable[[Env[Any, Any], Any, dict[str, Any]], Any]  # (env, observation, info) -> a valid action


def are_instances_independent(
    env: Env[Any, Any], make_env: Callable[[], Env[Any, Any]], spaces: Spaces, sample_action: ActionSampler
) -> bool:
    """Return whether a seeded episode of `env` stays the same while a second instance is stepped in between.

    It differs if instances share state, such as a class attribute, a file or a device, or if it cannot be repeated.
    """
    try:
        expected = _record_episode(env, None, spaces, sample_action)
        with closing(make_env()) as other_env:
            return np.array_equal(_record_episode(env, other_env, spaces, sample_action), expected, equal_nan=True)
    except Exception:
        return False


def _record_episode(
    env: Env[Any, Any], other_env: Env[Any, Any] | None, spaces: Spaces, sample_action: ActionSampler
) -> list[float]:
    envs = [env] if other_env is None else [env, other_env]
    values: list[float] = []
    results: list[Any] = [None] * len(envs)
    for step in range(TEST_STEPS):
        for index, instance in enumerate(envs):
            with seed_construction():  # Drawing from a global generator is not shared state that matters.
                if results[index] is None or any(results[index][2:4]):
                    observation, info = instance.reset(seed=index)
                    results[index] = (observation, 0.0, False, False, info)
                else:
                    instance.action_space.seed(2 * step + index)  # Instances often share their spaces.
                    results[index] = instance.step(sample_action(instance, results[index][0], results[index][4]))
            if index == 0:
                values += [*np.ravel(spaces.flatten_observation(results[0][0])), np.asarray(results[0][1]).item()]
    return values
