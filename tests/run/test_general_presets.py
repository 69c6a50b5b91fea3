"""Presets for environments that have none of their own: schedules, parallel environments and evaluation cost."""

import gymnasium as gym
import numpy as np
import pytest

import rltui
from rltui.run.config import Budget, create_config
from tests.support.toys import OneState, RandomObservationEnv


class SharedStateEnv(OneState):
    """Every instance counts its steps in one class attribute."""

    step_count = 0

    def reset(self, *, seed=None, options=None):
        SharedStateEnv.step_count = 0
        return 0, {}

    def step(self, action):
        SharedStateEnv.step_count += 1
        return 0, float(self.step_count), False, False, {}


class GlobalNoiseEnv(OneState):
    def step(self, action):
        return 0, np.random.normal(), False, False, {}


def test_schedules_follow_the_budget_unless_they_are_set():
    default = create_config(OneState, "dqn")
    shorter = create_config(OneState, "dqn", budget=Budget(default.budget.steps // 10), params={"epsilon_span": 7})
    assert shorter.params["learning_rate_half_life"] == default.params["learning_rate_half_life"] // 10
    assert shorter.params["epsilon_span"] == 7
    assert shorter.get_preset_config().params["epsilon_span"] == default.params["epsilon_span"] // 10
    assert create_config("CartPole", "dqn", budget=Budget(10)).params == create_config("CartPole", "dqn").params


@pytest.mark.parametrize("algorithm", ["dqn", "sac"])
def test_default_buffer_fits_wide_observations(algorithm):
    action_space = gym.spaces.Box(-1, 1, (2,)) if algorithm == "sac" else None
    agent = rltui.train(lambda: RandomObservationEnv(gym.spaces.Box(0, 1, (5000,)), action_space), algorithm, steps=1)
    assert agent.params["buffer_size"] == 5000


def test_only_independent_instances_train_in_parallel():
    parallel, single = (create_config(env, "ppo").params for env in (GlobalNoiseEnv, SharedStateEnv))
    assert parallel["copies"] > single["copies"] == 1
    assert single["rollout"] == parallel["rollout"] * parallel["copies"]


@pytest.mark.parametrize(("time_limit", "solved_at"), [(10, None), (700, None), (200, 0), (None, None)])
def test_evaluation_takes_under_a_fifth_of_the_training_steps(time_limit, solved_at):
    step_counts, steps = [], 25_000

    class CountedEnv(OneState):
        def step(self, action):
            step_counts.append(1)
            return super().step(action)

    def make_env():
        return gym.wrappers.TimeLimit(CountedEnv(), time_limit) if time_limit else CountedEnv()

    agent = rltui.train(make_env, "q-learning", steps=steps, solved_at=solved_at)
    assert agent.history.evaluations
    assert len(step_counts) - steps < steps / 5


def test_explicit_interval_is_kept():
    agent = rltui.train(
        lambda: gym.wrappers.TimeLimit(OneState(), 50), "sarsa", steps=60, params={"evaluate_every": 20}
    )
    assert [result.steps for result in agent.history.evaluations] == [20, 40, 60]


def test_until_solved_stops_after_a_full_evaluation():
    agent = rltui.train(
        lambda: gym.wrappers.TimeLimit(OneState(), 50), "sarsa", steps=9000, solved_at=50, until_solved=True
    )
    assert (agent.steps, agent._source.latest_evaluation.episode_count) == (agent.params["evaluate_every"], 100)
