"""Errors that are detected while sampling a user's environment."""

import gymnasium as gym
import pytest

from rltui import registry
from rltui.core.errors import InputError
from tests.support import toys


class FourValueStep(toys.OneState):
    def step(self, action):
        return 0, 1.0, False, {}


class FourValueFinalStep(toys.OneState):
    step_count = 0

    def step(self, action):
        self.step_count += 1
        return (0, 1.0, True, {}) if self.step_count >= 4 else (0, 1.0, False, False, {})


class BareReset(toys.OneState):
    def reset(self, *, seed=None, options=None):
        return 0


class SeedlessReset(toys.OneState):
    def reset(self):
        return 0


@pytest.mark.parametrize(
    "env",
    [
        FourValueStep,
        BareReset,
        SeedlessReset,
        lambda: gym.wrappers.TimeLimit(FourValueStep(), 5),
        lambda: gym.wrappers.TimeLimit(gym.wrappers.OrderEnforcing(FourValueStep()), 5),
        lambda: gym.wrappers.TimeLimit(FourValueFinalStep(), 5),
        lambda: gym.wrappers.TimeLimit(SeedlessReset(), 5),
    ],
)
def test_old_gym_api_error_describes_the_fix(env):
    with pytest.raises(InputError, match=r"old Gym API.*terminated, truncated"):
        registry.get_env_definition(env)


@pytest.mark.parametrize("method", ["reset", "step"])
@pytest.mark.parametrize("error_type", [TypeError, ValueError])
def test_unrelated_error_is_not_attributed_to_the_old_api(method, error_type):
    def raise_error(self, *args, **kwargs):
        raise error_type("sensor offline")

    env_class = type("FailingEnv", (toys.OneState,), {method: raise_error})
    with pytest.raises(InputError, match=r"failed on its first step.*sensor offline"):
        registry.get_env_definition(lambda: gym.wrappers.TimeLimit(env_class(), 5))
