"""Blackjack's exact MDP, against episodes sampled from Gymnasium."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

from rltui.run.evaluation import run_to_completion
from tests.support.envs import iterate_outcomes, make_task_by_name


@pytest.mark.parametrize("rules", [{}, {"sab": False}, {"sab": False, "natural": True}], ids=str)
def test_sampled_transitions_match_mdp(rules):
    episode_count, mdp, gym_env = (
        12_000,
        make_task_by_name("Blackjack-v1", rules).mdp,
        gym.make("Blackjack-v1", **rules).unwrapped,
    )
    observations = [tuple(row) for row in mdp.observations.astype(int).tolist()]

    def select_action(hand, dealer, soft):
        return int(hand < 14 + 4 * soft or (hand, dealer) == (21, 5))  # It even hits some naturals.

    expected, active_counts = Counter(), mdp.initial_distribution * episode_count
    while active_counts.sum() > 1e-9:
        previous_counts, active_counts = active_counts, np.zeros_like(active_counts)
        for state in np.flatnonzero(previous_counts):
            for probability, next_state, reward, terminal in iterate_outcomes(
                mdp, state, select_action(*observations[state])
            ):
                expected[observations[state], observations[next_state], reward, terminal] += (
                    previous_counts[state] * probability
                )
                active_counts[next_state] += 0 if terminal else previous_counts[state] * probability

    observed, returns = Counter(), []
    for index in range(episode_count):
        state, terminated = gym_env.reset(seed=None if index else 0)[0], False
        while not terminated:
            next_state, reward, terminated, _, _ = gym_env.step(select_action(*state))
            observed[state, next_state, reward, terminated] += 1
            state = next_state
        returns.append(reward)

    assert set(observed) <= set(expected)
    frequent_outcomes = [outcome for outcome, count in expected.items() if count >= 5]
    chi_squared = sum((observed[outcome] - expected[outcome]) ** 2 / expected[outcome] for outcome in frequent_outcomes)
    assert (
        chi_squared < len(frequent_outcomes) + 4 * (2 * len(frequent_outcomes)) ** 0.5
    )  # Pearson's χ², within four standard deviations.
    exact_return, _ = run_to_completion(
        mdp.compute_expected_return(np.array([select_action(*state) for state in observations]), 100)
    )
    assert np.mean(returns) == pytest.approx(exact_return, abs=4 * np.std(returns) / episode_count**0.5)
    assert (1.5 in returns) == rules.get("natural", False)


@pytest.mark.parametrize("rules", [{}, {"sab": False}, {"sab": False, "natural": True}], ids=str)
def test_natural_reward_matches_gymnasium_for_each_rule(rules):
    mdp, gym_env = make_task_by_name("Blackjack-v1", rules).mdp, gym.make("Blackjack-v1", **rules).unwrapped
    (state,) = np.flatnonzero((mdp.observations == [21, 10, 1]).all(axis=1) & (mdp.initial_distribution > 0))
    gym_env.reset(seed=0)
    rewards = []
    for hole_card in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10] * 300:
        gym_env.player, gym_env.dealer = [1, 10], [10, hole_card]
        rewards.append(gym_env.step(0)[1])
    exact_return = sum(probability * reward for probability, _, reward, _ in iterate_outcomes(mdp, state, 0))
    assert np.mean(rewards) == pytest.approx(exact_return, abs=0.015)
