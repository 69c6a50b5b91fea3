"""The tabular backend, against Gymnasium's FrozenLake, CliffWalking and Taxi."""

from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest

from rltui.core.errors import InputError
from rltui.core.vector.step_status import RUNNING, TERMINATED, TRUNCATED
from rltui.run.config import create_config
from tests.support.envs import iterate_outcomes, make_compiled_env, make_task_by_name

FROZEN_LAKE_CASES = [
    ("FrozenLake-v1", {}),
    ("FrozenLake-v1", {"is_slippery": False}),
    ("FrozenLake-v1", {"success_rate": 0.8, "reward_schedule": [5, -3, -0.5]}),
    ("FrozenLake-v1", {"desc": ["SFH", "FSF", "HFG"]}),
    ("FrozenLake-v1", {"map_name": "8x8"}),
    ("FrozenLake8x8-v1", {}),
    ("FrozenLake8x8-v1", {"success_rate": 1.0}),
]


def merge_outcomes(outcomes):
    probabilities = defaultdict(float)
    for probability, *outcome in outcomes:
        if probability:
            probabilities[tuple(outcome)] += probability
    return dict(probabilities)


@pytest.mark.parametrize(("name", "env_args"), FROZEN_LAKE_CASES)
def test_frozen_lake_transition_frequencies_match_gymnasium(name, env_args):
    batched_env, table, sample_count = make_compiled_env(name, env_args), gym.make(name, **env_args).unwrapped.P, 120
    buffers, chi_squared, degrees_of_freedom = batched_env.buffers, 0.0, 0
    for state, outcomes_by_action in table.items():
        for action, outcomes in outcomes_by_action.items():
            expected = {}
            for probability, *outcome in outcomes:
                if probability > 0:
                    expected[tuple(outcome)] = expected.get(tuple(outcome), 0) + probability * sample_count
            observed = []
            for _ in range(sample_count):
                buffers.states[0], buffers.episode_lengths[0] = state, 0
                step_status = batched_env.step_first_env(action)
                observed.append((buffers.observations[0, 0], buffers.rewards[0], step_status == TERMINATED))
            assert set(observed) == set(expected)
            chi_squared += sum((observed.count(outcome) - count) ** 2 / count for outcome, count in expected.items())
            degrees_of_freedom += len(expected) - 1
    assert (
        chi_squared <= degrees_of_freedom + 4 * (2 * degrees_of_freedom) ** 0.5 + 1e-9
    )  # Pearson's χ², within four standard deviations.


@pytest.mark.parametrize(("name", "env_args"), FROZEN_LAKE_CASES)
def test_frozen_lake_initial_distribution_matches_gymnasium(name, env_args):
    probabilities = gym.make(name, **env_args).unwrapped.initial_state_distrib
    starts = make_compiled_env(name, env_args, 2000).buffers.observations[:, 0].astype(int)
    assert set(starts) == set(np.flatnonzero(probabilities))
    np.testing.assert_allclose(np.bincount(starts, minlength=len(probabilities)) / 2000, probabilities, atol=0.04)


@pytest.mark.parametrize("name", ["FrozenLake-v1", "FrozenLake8x8-v1"])
@pytest.mark.parametrize("env_args", [{}, {"max_episode_steps": 9}])
def test_frozen_lake_time_limit_matches_gymnasium(name, env_args):
    batched_env, gym_env, up = make_compiled_env(name, env_args), gym.make(name, **env_args), 3
    gym_env.reset(seed=0)
    truncated = False
    while not truncated:  # Pushing up never leaves the top row, which has no holes.
        truncated = gym_env.step(up)[3]
        assert batched_env.step_first_env(up) == (TRUNCATED if truncated else RUNNING)


@pytest.mark.parametrize(
    ("name", "env_args"),
    [
        ("CliffWalking-v1", {}),
        ("CliffWalking-v1", {"is_slippery": True}),
        ("Taxi-v4", {}),
        ("Taxi-v4", {"is_rainy": True}),
        ("Taxi-v4", {"is_rainy": True, "rainy_probability": 0.5}),
    ],
)
def test_mdp_and_sampled_transitions_match_gymnasium(name, env_args):
    gym_env, mdp = gym.make(name, **env_args).unwrapped, make_task_by_name(name, env_args).mdp
    batched_env = make_compiled_env(name, env_args)
    np.testing.assert_allclose(mdp.initial_distribution, gym_env.initial_state_distrib)
    likelihoods = []
    for state, outcomes_by_action in gym_env.P.items():
        for action, outcomes in outcomes_by_action.items():
            probabilities = merge_outcomes(outcomes)
            assert merge_outcomes(iterate_outcomes(mdp, state, action)) == pytest.approx(probabilities)
            batched_env.buffers.states[0], batched_env.buffers.episode_lengths[0] = state, 0
            terminated = batched_env.step_first_env(action) == TERMINATED
            next_state = int(batched_env.buffers.observations[0, 0])
            likelihoods.append(
                (
                    probabilities[next_state, batched_env.buffers.rewards[0], terminated],
                    sum(p * p for p in probabilities.values()),
                )
            )
            if name == "Taxi-v4":
                assert batched_env.buffers.masks[0].tolist() == gym_env.action_mask(next_state).tolist()
    sampled, expected = np.mean(likelihoods, axis=0)
    assert sampled == pytest.approx(expected, abs=0.02)


def test_success_rate_above_one_is_rejected_although_gymnasium_accepts_it():
    with pytest.raises(InputError, match="success_rate"):
        create_config("FrozenLake-v1", "q-learning", env_args={"success_rate": 1.5})
