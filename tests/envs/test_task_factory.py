"""The selection of a backend and a time limit for a task."""

import gymnasium as gym
import pytest

from rltui.core.jit.rng import create_rng_state
from rltui.run.run import Run
from tests.support import toys
from tests.support.envs import make_task_by_name
from tests.support.runs import (
    TABULAR_AND_DEEP_ALGORITHMS,
    make_small_config,
    train_run,
)

for_tabular_and_deep = pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)


@pytest.mark.parametrize(
    ("name", "mode"), [("CartPole-v1", "rgb_array"), ("MountainCar-v0", "rgb_array"), ("FrozenLake-v1", "ansi")]
)
def test_unsupported_argument_selects_gymnasium_backend(name, mode):
    assert make_task_by_name(name, {}).compiled
    assert not make_task_by_name(name, {"render_mode": mode}).compiled


def test_fickle_passenger_selects_gymnasium_backend_without_mdp():
    task = make_task_by_name("Taxi-v4", {"fickle_passenger": True})
    assert (task.compiled, task.mdp) == (False, None)


def test_wrapped_environment_is_stepped_through_its_wrapper():
    task = make_task_by_name(
        lambda: gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: 7 * reward), {}
    )
    batched_env = task.create_batched_env(1, create_rng_state(0, "test"))
    batched_env.reset()
    batched_env.step_first_env(0)
    assert not task.compiled
    assert batched_env.get_time_step().reward == 7


@for_tabular_and_deep
def test_default_time_limit_truncates_endless_episodes(algorithm):
    run = train_run(make_small_config(toys.OneState, algorithm, steps=3000, evaluate_every=3000))
    assert (run.task.uses_default_time_limit, run.task.max_episode_steps) == (True, 1000)
    assert run.get_history().episodes.lengths.tolist() == [1000] * 3
    assert run.latest_evaluation.value == 1000


def test_environment_time_limit_replaces_default():
    task = Run(make_small_config(toys.make_time_limited_env)).task
    assert (task.uses_default_time_limit, task.max_episode_steps) == (False, 3)
