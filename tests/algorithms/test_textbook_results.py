"""Algorithms reproduce published textbook results."""

import gymnasium as gym
import numpy as np
import pytest

from rltui.api import Agent
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support import toys
from tests.support.runs import make_default_config, train_run

GRID = "rltui/GridWorld-v0"
CANTEEN_Q = [[8.5, 6.2, 3.1], [7.0, 7.8, 5.5], [2.0, 5.0, 9.0]]
TEXTBOOK_PARAMS = {"epsilon_schedule": "constant", "epsilon": 0.1, "learning_rate": 0.5, "evaluate_every": 10**9}
parametrize_planners = pytest.mark.parametrize("planner", ["value-iteration", "policy-iteration"])


def train_episodes(episode_count, env, algorithm, **options):
    run = Run(make_default_config(env, algorithm, steps=10**8, **(TEXTBOOK_PARAMS | options)))
    TrainingLoop(run).advance(Budget(episodes=episode_count))
    return run


def compute_greedy_path(run, env):
    """Return the states that the greedy policy visits in the Gymnasium `env`, or None after 100 steps."""
    agent, state, path = Agent(run), env.reset(seed=0)[0], []
    while len(path) < 100:
        state, _, terminated, _, _ = env.step(agent.act(state))
        path.append(state)
        if terminated:
            return path
    return None


def get_q_table(run, state_count):
    return np.array([Agent(run).action_values(state) for state in range(state_count)])


@pytest.mark.parametrize(
    ("env", "optimal_return"),
    [
        ("FrozenLake-v1", 0.7442),
        ("FrozenLake8x8-v1", 0.9132),
        ("CliffWalking-v1", -13),
        ("Taxi-v4", 7.93),
        ("Blackjack-v1", -0.0431),
    ],
)
def test_optimal_return_matches_known_value_and_bounds_reward_threshold(env, optimal_return):
    task = Run(make_default_config(env, "value-iteration")).task
    assert task.mdp.compute_optimal_return(task.max_episode_steps) == pytest.approx(optimal_return, abs=5e-5)
    assert task.reward_threshold <= optimal_return


@parametrize_planners
@pytest.mark.parametrize(
    ("env", "optimal_return"), [("CliffWalking-v1", -13), ("Taxi-v4", 7.93), ("Blackjack-v1", -0.0431)]
)
def test_planner_reaches_optimal_return_when_time_limit_is_irrelevant(planner, env, optimal_return):
    run = train_run(make_default_config(env, planner, 300, gamma=0.9999))
    assert run.evaluate_policy().value == pytest.approx(optimal_return, abs=5e-5)


@parametrize_planners
def test_planner_matches_russell_and_norvig_utilities(planner):
    run = train_run(make_default_config(GRID, planner, 300, env_args={"map": "4x3"}, gamma=1.0))
    values = get_q_table(run, 12).max(axis=1)
    published = [0.812, 0.868, 0.918, 0.762, 0.660, 0.705, 0.655, 0.611, 0.388]
    assert values[[0, 1, 2, 4, 6, 8, 9, 10, 11]] == pytest.approx(published, abs=5e-4)


def test_cliff_q_learning_finds_shortest_path_and_sarsa_has_higher_training_return():
    mean_returns, paths = {}, {}
    for algorithm in ("q-learning", "sarsa"):
        runs = [train_episodes(500, "CliffWalking-v1", algorithm, gamma=1.0, seed=seed) for seed in range(10)]
        mean_returns[algorithm] = np.mean([run.get_history().episodes.mean_returns[100:] for run in runs])
        paths[algorithm] = [compute_greedy_path(run, gym.make("CliffWalking-v1")) for run in runs]
    assert paths["q-learning"] == [[*range(24, 36), 47]] * 10
    terminating_paths = list(filter(None, paths["sarsa"]))  # With α = 0.5 the greedy policy sometimes cycles.
    assert len(terminating_paths) >= 5
    assert all(len(path) >= 15 for path in terminating_paths)
    assert mean_returns["q-learning"] < -40 < -35 < mean_returns["sarsa"]


@pytest.mark.parametrize(("name", "length"), [("windy", 15), ("dyna-maze", 14)])
@pytest.mark.parametrize("algorithm", ["value-iteration", "q-learning"])
def test_greedy_policy_finds_shortest_path(name, length, algorithm):
    options = {"steps": 50} if algorithm == "value-iteration" else TEXTBOOK_PARAMS | {"steps": 300_000, "epsilon": 0.5}
    run = train_run(make_default_config(GRID, algorithm, env_args={"map": name}, gamma=0.95, **options))
    assert len(compute_greedy_path(run, gym.make(GRID, map=name))) == length


def test_more_planning_steps_need_fewer_episodes_in_dyna_maze():
    def count_episodes_to_converge(planning_steps):
        options = {"planning_steps": planning_steps, "learning_rate": 0.1, "gamma": 0.95}
        env_args = {"map": "dyna-maze", "max_episode_steps": 10**6}  # Sutton and Barto use no time limit.
        runs = (train_episodes(60, GRID, "dyna-q", env_args=env_args, seed=seed, **options) for seed in range(15))
        lengths = np.mean([run.get_history().episodes.lengths for run in runs], axis=0)
        return next(episode for episode, length in enumerate(lengths) if length < 30)

    assert count_episodes_to_converge(50) < count_episodes_to_converge(5) < count_episodes_to_converge(0)


def test_higher_epsilon_increases_reward_on_ten_armed_testbed():
    def compute_mean_reward(epsilon):
        params = {"epsilon": epsilon, "learning_rate": 1.0, "learning_rate_decay": 1.0}
        runs = (
            train_episodes(1000, "rltui/Bandit-v0", "q-learning", env_args={"problem": index}, seed=index, **params)
            for index in range(200)
        )
        return np.mean([run.get_history().episodes.mean_returns.mean() for run in runs])

    assert compute_mean_reward(0.1) > compute_mean_reward(0.01) > compute_mean_reward(0.0)


@pytest.mark.parametrize(
    "algorithm",
    ["q-learning", "sarsa", "expected-sarsa", "double-q", "monte-carlo", "sarsa-lambda", "dyna-q", "tile-sarsa"],
)
def test_values_bootstrap_through_time_limit(algorithm):
    run = train_run(
        make_default_config(
            toys.make_time_limited_env, algorithm, 3000, gamma=0.9, **(TEXTBOOK_PARAMS | {"epsilon": 1.0})
        )
    )
    assert Agent(run).action_values(0) == pytest.approx([10, 10], abs=0.01)


@parametrize_planners
def test_planner_matches_published_canteen_q(planner):
    run = train_run(make_default_config("rltui/Canteen-v0", planner, 400, gamma=0.9))
    np.testing.assert_allclose(get_q_table(run, 3), CANTEEN_Q)


def test_published_canteen_q_satisfies_bellman_optimality_equation():
    transitions = gym.make("rltui/Canteen-v0").unwrapped.P
    values = np.max(CANTEEN_Q, axis=1)

    def compute_backup(outcomes):
        return sum(probability * (reward + 0.9 * values[next_state]) for probability, next_state, reward, _ in outcomes)

    backed_up = [[compute_backup(outcomes) for outcomes in row] for row in transitions]
    np.testing.assert_allclose(backed_up, CANTEEN_Q)


def test_q_learning_converges_to_published_canteen_q():
    options = TEXTBOOK_PARAMS | {"epsilon": 1.0, "learning_rate_decay": 0.01, "gamma": 0.9}
    run = train_run(make_default_config("rltui/Canteen-v0", "q-learning", 200_000, **options))
    np.testing.assert_allclose(get_q_table(run, 3), CANTEEN_Q, atol=0.1)
