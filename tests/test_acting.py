"""An agent, its saved file and its exported network act as the agent was evaluated."""

import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces

import rltui
from rltui.storage.agent_file import AgentFile
from rltui.storage.exports import export_run
from tests.support.toys import OneState

MANUAL = (Path(__file__).parents[1] / "docs/experiments.md").read_text(encoding="utf-8")
NETWORK_PARAMS = {"width": 4, "copies": 1}


class HiddenMaskEnv(OneState):
    """The valid action alternates, which the observation does not show."""

    def reset(self, *, seed=None, options=None):
        self.valid_action = 0
        return super().reset(seed=seed)[0], {"action_mask": np.array([1, 0], np.int8)}

    def step(self, action):
        self.valid_action = 1 - self.valid_action
        return *super().step(action)[:4], {"action_mask": np.eye(2, dtype=np.int8)[self.valid_action]}


def export_and_load(agent, env=None):
    """Return the documented loader's `act`, bound to the agent's exported network."""
    export_run(AgentFile(agent.save("agent.safetensors")).resume_run(env), Path.cwd())
    namespace, network = {}, torch.load("network.pt")
    exec(re.search(r'title="loader.py"\n(.*?)```', MANUAL, re.DOTALL)[1], namespace)
    return lambda *arguments: namespace["act"](network, *arguments)


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
def test_taxi_network_applies_the_mask_that_it_was_evaluated_with(algorithm):
    agent, taxi = rltui.train("Taxi-v4", algorithm, steps=10, params=NETWORK_PARAMS), gym.make("Taxi-v4").unwrapped
    exported_act, loaded = export_and_load(agent), rltui.load("agent.safetensors")
    states = range(0, 500, 7)
    expected = [agent.act(state, mask=taxi.action_mask(state)) for state in states]

    assert expected != [agent.act(state, mask=np.ones(6)) for state in states]
    for act in (agent.act, loaded.act, exported_act):
        assert [act(state) for state in states] == expected


@pytest.mark.parametrize("algorithm", ["q-learning", "dqn"])
def test_agent_requires_a_mask_that_the_observation_does_not_determine(algorithm):
    agent = rltui.train(HiddenMaskEnv, algorithm, steps=10)
    actors = [export_and_load(agent, HiddenMaskEnv)] if algorithm == "dqn" else []
    for act in (*actors, agent.act, rltui.load(agent.save("copy.safetensors")).act):
        assert [act(0, mask) for mask in ([1, 0], [0, 1])] == [0, 1]
        with pytest.raises(ValueError, match="pass mask="):
            act(0)


@pytest.mark.parametrize(
    "action_space",
    [
        spaces.MultiDiscrete([2, 3], start=[1, -1]),
        spaces.MultiBinary(3),
        spaces.Discrete(3, start=-1),
        spaces.Box(np.array([[0.1, -0.7]]), np.array([[0.7, 0.3]]), dtype=np.float64),
        spaces.Box(0.1, 0.7, (2,), np.float32),
    ],
    ids=repr,
)
def test_actions_lie_in_the_space_and_match_the_export(action_space):
    def make_env():
        env = OneState(terminal=True)
        env.observation_space, env.action_space = spaces.Box(-1, 1, (1,)), action_space
        return env

    agent = rltui.train(make_env, "a2c", steps=1, params=NETWORK_PARAMS | {"layers": 0})
    exported_act = export_and_load(agent, make_env)
    for observation in ([-1e6], [0.3], [1e6]):  # The extremes saturate a continuous action.
        actions = agent.act(observation), exported_act(observation)
        assert all(action_space.contains(action) for action in actions)
        np.testing.assert_allclose(*actions, atol=1e-6)
