"""Checks that the installed Gymnasium still has the internals that rltui depends on."""

import gymnasium as gym
import pytest

from rltui.envs.gymnasium_internals import get_constructor_error, get_time_limit
from tests.support import toys

UPDATE_HINT = (
    f"in Gymnasium {gym.__version__}; update rltui/envs/gymnasium_internals.py and the version bound in pyproject.toml"
)


def test_time_limit_is_read_with_and_without_a_spec():
    unregistered_env = gym.Wrapper(gym.wrappers.TimeLimit(toys.OneState(), 7))
    time_limits = [get_time_limit(env) for env in (gym.make("CartPole-v1"), unregistered_env, toys.OneState())]
    assert time_limits == [500, 7, None], f"TimeLimit._max_episode_steps changed {UPDATE_HINT}"


def test_constructor_error_is_recovered_from_gymnasium_make():
    with pytest.raises(TypeError) as raised:
        gym.make("CartPole-v1", wind=3)
    original = get_constructor_error(raised.value)
    assert str(original).endswith("'wind'"), f"gymnasium.make re-raises a TypeError differently {UPDATE_HINT}"


def test_error_chained_outside_gymnasium_make_is_not_unwrapped():
    with pytest.raises(TypeError) as raised:
        raise TypeError("outer") from TypeError("inner")
    assert get_constructor_error(raised.value) is None
