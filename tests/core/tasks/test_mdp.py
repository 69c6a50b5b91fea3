"""Exact evaluation, against dynamic programming on Gymnasium's transition tables."""

from dataclasses import replace
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui import registry
from rltui.core.jit.rng import create_rng_state
from rltui.core.tasks.mdp import TabularMDP
from rltui.envs.task_factory import make_task
from rltui.run.evaluation import Evaluator, run_to_completion
from tests.support.runs import make_default_config, train_run


@cache
def get_mdp(name):
    return make_task(registry.get_env_definition(name), {}, True).mdp


def compute_reference_return(name, actions=None):
    """Compute the expected return of the policy `actions[state]`, or of the optimal policy if `actions` is None."""
    env = gym.make(name)
    table, num_states = env.unwrapped.P, env.observation_space.n
    transitions, rewards = np.zeros((num_states, 4, num_states)), np.zeros((num_states, 4))
    for state, action in np.ndindex(num_states, 4):
        for probability, next_state, reward, terminated in table[state][action]:
            rewards[state, action] += probability * reward
            transitions[state, action, next_state] += 0 if terminated else probability
    values = np.zeros(num_states)
    for _ in range(env.spec.max_episode_steps):
        q = rewards + transitions @ values
        values = q.max(axis=1) if actions is None else q[np.arange(num_states), actions]
    return env.unwrapped.initial_state_distrib @ values


@pytest.mark.parametrize(
    ("name", "max_episode_steps", "expected"), [("FrozenLake-v1", 100, 0.7442), ("FrozenLake8x8-v1", 200, 0.9132)]
)
def test_optimal_return_matches_known_value(name, max_episode_steps, expected):
    optimal_return = get_mdp(name).compute_optimal_return(max_episode_steps)
    assert optimal_return == pytest.approx(expected, abs=5e-5)
    assert optimal_return == pytest.approx(compute_reference_return(name), abs=1e-12)


@given(st.lists(st.integers(0, 3), min_size=16, max_size=16))
def test_any_policy_is_evaluated_exactly(actions):
    expected = compute_reference_return("FrozenLake-v1", actions)
    actual, _ = run_to_completion(get_mdp("FrozenLake-v1").compute_expected_return(np.array(actions), 100))
    assert actual == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", ["FrozenLake-v1", "FrozenLake8x8-v1"])
def test_run_evaluation_is_exact_and_matches_sampled_returns(name):
    settings = {"initial_q": 1.0, "learning_rate_decay": 0.001, "epsilon_span": 500_000, "evaluate_every": 10**6}
    run = train_run(make_default_config(name, "q-learning", steps=10**6, **settings))
    evaluation, actions = run.evaluate_policy(), run.get_policy().arrays["q"].argmax(axis=1)
    evaluator = Evaluator(replace(run.task, mdp=None))
    sampled = run_to_completion(evaluator.evaluate_policy(run.get_policy(), 10_000, create_rng_state(0, "test")))
    assert evaluation.episode_count == 0
    assert evaluation.value > 0.5
    assert evaluation.value == pytest.approx(compute_reference_return(name, actions), abs=1e-12)
    assert sampled.value == pytest.approx(evaluation.value, abs=0.02)


def test_backup_does_not_bootstrap_after_termination():
    outcomes = [[(0.25, 1, 4.0, True), (0.75, 1, 0.0, False)], [(1.0, 1, 1.0, False)]]
    mdp = TabularMDP.from_outcomes(outcomes, np.array([1.0, 0.0]))
    assert mdp.compute_action_values(np.array([0.0, 8.0]), 0.5).tolist() == [
        [0.25 * 4 + 0.75 * 0.5 * 8],
        [1 + 0.5 * 8],
    ]
    assert run_to_completion(mdp.compute_expected_return(np.zeros(2, int), 3)) == (0.25 * 4 + 0.75 * 2, 0.75)
