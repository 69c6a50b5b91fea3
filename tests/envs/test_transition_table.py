"""A transition table is used only where it describes the environment as it is stepped."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import CliffWalkingEnv

import rltui
from rltui.run.config import create_config
from rltui.run.run import Run
from tests.support.toys import OneState


class CliffWithBonus(CliffWalkingEnv):
    def step(self, action):
        observation, reward, terminated, truncated, info = super().step(action)
        return observation, reward + 50 * terminated, terminated, truncated, info


def make_env_with_table(table):
    env = OneState(terminal=True)
    env.P, env.initial_state_distrib = table, [1.0]
    return env


def make_rotated_cliff():
    return wrappers.TransformAction(gym.make("CliffWalking-v1"), lambda action: (action + 1) % 4, None)


@pytest.mark.parametrize(
    ("make_env", "cause"),
    [
        (make_rotated_cliff, "the wrapper TransformAction"),
        (lambda: wrappers.ClipReward(gym.make("CliffWalking-v1"), -5, 0), "the wrapper ClipReward"),
        (lambda: gym.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (CliffWithBonus, "what CliffWithBonus overrides"),
        (lambda: make_env_with_table([[[(1.0, 0, 5.0, True)]] * 2]), "step does not follow P"),
        (lambda: make_env_with_table([[[(1.0, 7, 1.0, False)]] * 2]), "not a transition table"),
        (lambda: make_env_with_table(np.ones((1, 2, 1))), "not a transition table"),
        (lambda: make_env_with_table(0.3), "not a transition table"),
    ],
)
def test_planners_refuse_a_table_that_does_not_apply_but_q_learning_trains(make_env, cause):
    with pytest.raises(rltui.InputError, match=cause):
        rltui.train(make_env, "value-iteration")
    assert Run(create_config(make_env, "q-learning")).task.mdp is None
    assert rltui.train(make_env, "q-learning", steps=20).steps == 20


def test_passive_wrappers_keep_the_table():
    def make_env():
        return wrappers.RecordEpisodeStatistics(gym.make("CliffWalking-v1", max_episode_steps=30))

    assert rltui.train(make_env, "value-iteration", steps=20).evaluate(episodes=1) == -13
