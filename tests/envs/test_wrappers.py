"""The user's wrappers, and the running statistics of Gymnasium's."""

import json
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import NormalizeObservation, NormalizeReward

import rltui
from rltui.run.config import Budget, create_config
from rltui.run.episode_runner import EpisodeRunner
from rltui.run.training_loop import TrainingLoop
from tests.support.commands import run_in_process
from tests.support.runs import compute_fingerprint, save_and_resume, train_run

WRAPPER_SOURCE = """
import gymnasium as gym

def double(env):
    return gym.wrappers.TransformReward(env, lambda reward: 2 * reward)

def add_one(env):
    return gym.wrappers.TransformReward(env, lambda reward: reward + 1)
"""


class CounterEnv(gym.Env):
    """Observes the step index. Action 1 pays in the second half of the episode, and action 0 in the first."""

    observation_space, action_space = gym.spaces.Box(0, 10, (1,), np.float32), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.index = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.index += 1
        return np.float32([self.index]), float(action == (self.index > 5)), self.index == 10, False, {}


def test_wrappers_apply_in_order_and_a_file_needs_them_named(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("wrap.py").write_text(WRAPPER_SOURCE)
    wrappers = ("--wrapper", "wrap.py:double", "--wrapper", "wrap.py:add_one")
    options = ("--env-arg", "max_episode_steps=5", "--steps", 10, "--save", "agent", "--json")
    assert json.loads(run_in_process("train", "MountainCar", "q-learning", *wrappers, *options)[1])["score"] == -5
    for arguments in ((), ("--env", "MountainCar-v0")):
        status, _, errors = run_in_process("eval", "agent", *arguments)
        assert (status, " ".join(wrappers) in errors) == (2, True)
    assert json.loads(run_in_process("eval", "agent", *wrappers, "--json")[1])["score"] == -5
    assert json.loads(run_in_process("train", "--resume", "agent", *wrappers, "--steps", 5, "--json")[1])["steps"] == 15


def test_normalization_statistics_are_restored_everywhere():
    agent = rltui.train(CounterEnv, "q-learning", steps=2200, wrappers=[NormalizeObservation], params={"gamma": 0.0})
    path = agent.save("agent.safetensors")
    for loaded in (agent, rltui.load(path, env=CounterEnv), rltui.load(path, "best", env=CounterEnv)):
        assert loaded.evaluate(episodes=1) == 10
        assert EpisodeRunner(loaded.get_evaluator().task).run_steps(loaded.policy, 10)[-1].episode_return == 10
        env = loaded.make_env()
        assert (env.obs_rms.mean.item(), env.update_running_mean) == (pytest.approx(5, abs=0.05), False)
        observation, total_reward = env.reset()[0], 0
        for _ in range(10):
            observation, reward, *_ = env.step(loaded.act(observation))
            total_reward += reward
        assert total_reward == 10


def test_run_with_normalization_wrappers_resumes_exactly():
    def make_env():
        return NormalizeReward(NormalizeObservation(gym.wrappers.TimeLimit(CounterEnv(), 7)))

    config = create_config(make_env, "q-learning", budget=Budget(200))
    resumed = save_and_resume(train_run(config, 53), make_env)
    TrainingLoop(resumed).run_to_end()
    assert compute_fingerprint(resumed) == compute_fingerprint(train_run(config))


def test_gymnasium_wrapper_loads_without_being_named():
    agent = rltui.train("CartPole", "q-learning", steps=50, wrappers=[NormalizeObservation])
    assert isinstance(rltui.load(agent.save("agent.safetensors")).make_env(), NormalizeObservation)


@pytest.mark.parametrize(
    ("wrappers", "message"),
    [
        (NormalizeObservation, "must be a list"),
        (["Noise"], "FILE.py:NAME"),
        (["gymnasium.wrappers:Missing"], "no class or function called 'Missing'"),
        ([gym.wrappers.TimeLimit], "max_episode_steps"),
        ([lambda env: None], "not an environment"),
    ],
)
def test_invalid_wrapper_is_named(wrappers, message):
    with pytest.raises(rltui.InputError, match=message):
        rltui.train("CartPole", "q-learning", wrappers=wrappers)


def test_id_of_a_missing_package_names_it(monkeypatch):
    monkeypatch.setattr("rltui.envs.lookup.find_spec", lambda name: None)
    with pytest.raises(rltui.InputError, match="pip install highway-env"):
        rltui.train("highway-fast-v0", "dqn")


def test_id_imports_its_package(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("highway_env.py").write_text(
        'import gymnasium as gym\ngym.register("highway-test-v0", "gymnasium.envs.toy_text:FrozenLakeEnv")'
    )
    monkeypatch.delitem(sys.modules, "highway_env", raising=False)
    try:
        assert rltui.train("highway-test-v0", "q-learning", steps=5).steps == 5
    finally:
        gym.registry.pop("highway-test-v0", None)
