"""User-defined environments, passed as a class or as a code reference."""

import sys
from pathlib import Path

import gymnasium as gym
import pytest

import rltui
from rltui import registry
from rltui.core.errors import InputError, RunError

ENV_MODULE_SOURCE = """
import gymnasium
from tests.support.toys import OneState

def make(reward=2.0):
    return OneState(reward, terminal=True)

gymnasium.register("UserEnv-v0", make, reward_threshold=1.5)
"""


@pytest.fixture(autouse=True)
def isolate_user_modules(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    yield
    sys.modules.pop("userenv", None)
    gym.registry.pop("UserEnv-v0", None)


def test_out_of_range_observation_raises_unless_terminal():
    class CounterEnv(gym.Env):
        observation_space, action_space = gym.spaces.Discrete(3), gym.spaces.Discrete(2)

        def __init__(self, final_state):
            self.final_state = final_state

        def reset(self, **_):
            self.state = 0
            return 0, {}

        def step(self, _action):
            self.state += 1
            return self.state, 1.0, self.state == self.final_state, False, {}

    assert rltui.train(CounterEnv, "q-learning", steps=20, env_args={"final_state": 3}).score == 3
    with pytest.raises(RunError, match="observed 3, but its observation_space allows 0 to 2"):
        rltui.train(CounterEnv, "q-learning", steps=20, env_args={"final_state": 4})


@pytest.mark.parametrize("name", ["userenv:UserEnv-v0", "userenv:userenv", "userenv.py:make"])
def test_code_reference_env_must_be_passed_again_to_resume(name):
    Path("userenv.py").write_text(ENV_MODULE_SOURCE)
    agent = rltui.train(name, "q-learning", steps=20, env_args={"reward": 3.0})
    assert agent.score == 3
    agent.save("agent.safetensors")
    with pytest.raises(InputError, match="--env userenv"):
        rltui.load("agent.safetensors").train(steps=1)
    assert rltui.load("agent.safetensors", env=name).train(steps=5).steps == 25


@pytest.mark.parametrize(
    ("name", "message"),
    [("userenv.py", "as in userenv.py:"), ("userenv.py:Make", "'Make'"), ("userenv:UsrEnv-v0", "UserEnv-v0")],
)
def test_invalid_code_reference_error_names_the_cause(name, message):
    Path("userenv.py").write_text(ENV_MODULE_SOURCE)
    with pytest.raises(InputError, match=message):
        registry.get_env_definition(name)
