"""Running normalization, against Gymnasium's."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers.utils import RunningMeanStd

import rltui
from rltui.core.vector.monitored_env import Transitions
from rltui.policies.features.encoder import Encoder
from rltui.policies.features.normalizer import MAX_NORMALIZED_MAGNITUDE, Normalizer


def add_steps(observations, rewards, step_statuses, gamma=0.9):
    normalizer, size = Normalizer(observations.shape[2], observations.shape[1]), observations.shape[2]
    for step in zip(observations, rewards, step_statuses.astype(np.uint8), strict=True):
        masks = np.ones((len(step[0]), 1), np.uint8)
        normalizer.add_transitions(Transitions(step[0], masks, step[1], step[0], masks, step[2]), gamma)
    encoder = Encoder(np.zeros(size), np.ones(size), np.zeros(size, np.int64))
    normalizer.update_encoder(encoder)
    return encoder, normalizer.compute_reward_scale()


def test_statistics_equal_gymnasiums():
    rng = np.random.default_rng(0)
    observations, rewards = rng.normal([1e7, 0], [3e3, 1e-6], (60, 4, 2)), rng.normal(1e6, 2e6, (60, 4))
    dones = rng.random((60, 4)) < 0.1
    observation_statistics, return_statistics = RunningMeanStd(1e-30, (2,)), RunningMeanStd(1e-30)
    returns = np.zeros(4)
    for batch, reward, done in zip(observations, rewards, dones, strict=True):
        returns = 0.9 * returns + reward
        observation_statistics.update(batch)
        return_statistics.update(returns)
        returns[done] = 0
    encoder, reward_scale = add_steps(observations, rewards, dones)
    np.testing.assert_allclose(encoder.offsets, observation_statistics.mean)
    np.testing.assert_allclose(encoder.scales, observation_statistics.var**-0.5)
    assert reward_scale == pytest.approx(return_statistics.var**-0.5)


def test_rare_value_stays_bounded_and_a_constant_is_ignored():
    observations, rewards = np.full((1000, 1, 2), [0.0, 5.0]), np.zeros((1000, 1))
    observations[-1, 0, 0] = rewards[-1] = 3
    encoder, reward_scale = add_steps(observations, rewards, np.zeros((1000, 1)))
    assert ((observations[-1, 0] - encoder.offsets) * encoder.scales).tolist() == pytest.approx(
        [MAX_NORMALIZED_MAGNITUDE, 0]
    )
    assert 3 * reward_scale == pytest.approx(MAX_NORMALIZED_MAGNITUDE)


class ScaledSignEnv(gym.Env):
    """One step, whose reward is `reward_unit` if the action says on which side of its center the observation is."""

    observation_space, action_space = gym.spaces.Box(0, 1, (1,), np.float64), gym.spaces.Discrete(2)

    def __init__(self, center=0.0, spread=1.0, reward_unit=1.0):
        self.center, self.spread, self.reward_unit = center, spread, reward_unit

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.offset = self.np_random.choice([-1, -0.5, 0.5, 1])
        return np.array([self.center + self.spread * self.offset]), {}

    def step(self, action):
        return np.array([self.center]), self.reward_unit * (action == (self.offset > 0)), True, False, {}


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
@pytest.mark.parametrize(("center", "spread", "reward_unit"), [(1e6, 1e3, 1e6), (0.5, 1e-4, 1e-6)])
def test_learning_and_values_do_not_depend_on_units(algorithm, center, spread, reward_unit):
    env_args = {"center": center, "spread": spread, "reward_unit": reward_unit}
    params = {"rollout": 16} if algorithm == "ppo" else {}
    agent = rltui.train(ScaledSignEnv, algorithm, steps=1500, env_args=env_args, params=params)
    loaded = rltui.load(agent.save("agent.safetensors"))
    assert [loaded.act([center + spread * offset]) for offset in (-1, -0.5, 0.5, 1)] == [0, 0, 1, 1]
    value = loaded.policy.compute_outputs(np.array([[center + spread]])).state_values[0]
    assert value == pytest.approx(reward_unit, rel=0.3)
