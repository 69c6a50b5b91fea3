"""Each convention for action masks, in training, scoring, acting and replay."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import rltui
from rltui.run.episode_runner import EpisodeRunner


class PricedEnv(gym.Env):
    """Three steps. An action pays the sum of its components, the highest of which is masked in odd states."""

    def __init__(self, convention, sizes):
        self.convention, self.sizes = convention, sizes
        self.action_space = spaces.MultiDiscrete(sizes) if len(sizes) > 1 else spaces.Discrete(sizes[0])
        self.observation_space = spaces.Discrete(4)
        if convention == "observation":
            self.observation_space = spaces.Dict(action_mask=spaces.MultiBinary(sum(sizes)), state=spaces.Discrete(4))
        if convention == "method":
            self.action_masks = lambda: np.concatenate(self.get_masks())

    def get_masks(self):
        if self.state == 3 and self.convention == "method":
            raise IndexError("the episode has ended")
        return tuple(np.int8([1] * (size - 1) + [self.state % 2 == 0]) for size in self.sizes)

    def get_result(self):
        if self.convention == "observation":
            return {"action_mask": np.concatenate(self.get_masks()), "state": self.state}, {}
        return self.state, {"action_mask": self.get_masks()} if self.convention == "info" else {}

    def reset(self, *, seed=None, options=None):
        self.state = 0
        return self.get_result()

    def step(self, action):
        assert all(mask[index] for mask, index in zip(self.get_masks(), np.ravel(action), strict=True))
        self.state += 1
        observation, info = self.get_result()
        return observation, float(np.sum(action)), self.state == 3, False, info


@pytest.mark.parametrize("algorithm", ["q-learning", "dqn", "ppo"])
@pytest.mark.parametrize(
    ("convention", "sizes"), [("method", [3]), ("observation", [3]), ("info", [2, 3]), ("method", [2, 3])]
)
def test_masked_action_is_never_taken(convention, sizes, algorithm):
    def make_env():
        return gym.wrappers.RecordEpisodeStatistics(PricedEnv(convention, sizes))

    params = {
        "ppo": {"rollout": 8, "epochs": 2, "learning_rate": 0.02},
        "dqn": {"batch_size": 32, "learning_rate": 0.03},
    }.get(algorithm, {})
    agent = rltui.train(make_env, algorithm, steps=1200, params=params | {"gamma": 0.0})
    optimal_return = 3 * sum(size - 1 for size in sizes) - len(sizes)
    assert agent.evaluate(episodes=1) == optimal_return
    assert EpisodeRunner(agent.get_evaluator().task).run_steps(agent.policy, 3)[-1].episode_return == optimal_return

    loaded, env = rltui.load(agent.save("agent.safetensors")), make_env()
    env.reset()
    observation = env.step(np.zeros(len(sizes), int))[0]
    mask = None if convention == "observation" else env.unwrapped.get_masks()
    assert np.ravel(loaded.act(observation, mask=mask)).tolist() == [size - 2 for size in sizes]


def test_mask_of_the_wrong_size_is_reported_and_can_be_ignored():
    def make_env():
        env = gym.make("FrozenLake-v1")
        env.action_masks = lambda: np.ones(3)
        return env

    with pytest.raises(rltui.RunError, match=r"needs 4 entries.*action_mask=false"):
        rltui.train(make_env, "q-learning", steps=10)
    assert rltui.train(make_env, "q-learning", steps=10, params={"action_mask": False}).steps == 10
