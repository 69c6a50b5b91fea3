"""The compiled classic control environments, against Gymnasium's."""

import gymnasium as gym
import numpy as np
import pytest

from rltui.core.vector.step_status import RUNNING, TERMINATED, TRUNCATED
from tests.support.envs import make_compiled_env


def balance_pole(observation):
    return int(observation @ [0.1, 0.5, 10, 2] > 0)


def drive_off_track(observation):
    return int(observation @ [0, 0, 10, 2] > 0.5)


def push_with_velocity(observation):
    return 2 if observation[1] >= 0 else 0


def apply_torque_with_velocity(observation):
    return 2 if observation[5] > 0 else 0


def push_beyond_bounds(observation):
    """Return an out-of-bounds action, which must be clipped as in Gymnasium."""
    return np.float32([2.5 if observation[-1] >= 0 else -2.5])


@pytest.mark.parametrize(
    ("name", "env_args", "policy", "expected_status"),
    [
        ("CartPole-v1", {}, None, TERMINATED),
        ("CartPole-v1", {}, balance_pole, TRUNCATED),
        ("CartPole-v1", {}, drive_off_track, TERMINATED),
        ("CartPole-v1", {"sutton_barto_reward": True}, None, TERMINATED),
        ("CartPole-v1", {"max_episode_steps": 7}, balance_pole, TRUNCATED),
        ("MountainCar-v0", {}, None, TRUNCATED),
        ("MountainCar-v0", {}, push_with_velocity, TERMINATED),
        ("MountainCar-v0", {"goal_velocity": 0.04}, push_with_velocity, TERMINATED),
    ],
)
def test_steps_match_gymnasium_exactly(name, env_args, policy, expected_status):
    batched_env, gym_env, rng = make_compiled_env(name, env_args), gym.make(name, **env_args), np.random.default_rng(0)
    buffers, final_statuses = batched_env.buffers, set()
    for _ in range(6):
        batched_env.reset()
        gym_env.reset(seed=0)
        step_status = RUNNING
        while step_status == RUNNING:
            # Resynchronize on every step: the dynamics double a rounding difference every few steps.
            gym_env.unwrapped.state = buffers.states[0].copy()
            action = policy(buffers.observations[0]) if policy else int(rng.integers(gym_env.action_space.n))
            observation, reward, terminated, truncated, _ = gym_env.step(action)
            step_status = batched_env.step_first_env(action)
            np.testing.assert_allclose(buffers.states[0], gym_env.unwrapped.state, rtol=0, atol=1e-13)
            np.testing.assert_array_equal(buffers.observations[0], observation)
            assert buffers.rewards[0] == reward
            assert step_status == (TERMINATED if terminated else TRUNCATED if truncated else RUNNING)
        final_statuses.add(step_status)
    assert expected_status in final_statuses


@pytest.mark.parametrize(
    ("name", "env_args", "policy", "expected_status"),
    [
        ("Acrobot-v1", {"max_episode_steps": 60}, None, TRUNCATED),
        ("Acrobot-v1", {}, apply_torque_with_velocity, TERMINATED),
        ("Pendulum-v1", {}, None, TRUNCATED),
        ("Pendulum-v1", {"g": 3.7}, push_beyond_bounds, TRUNCATED),
        ("MountainCarContinuous-v0", {"max_episode_steps": 200}, None, TRUNCATED),
        ("MountainCarContinuous-v0", {}, push_beyond_bounds, TERMINATED),
        ("MountainCarContinuous-v0", {"goal_velocity": 0.04}, push_beyond_bounds, TERMINATED),
    ],
)
def test_steps_match_gymnasium_within_tolerance(name, env_args, policy, expected_status):
    batched_env, gym_env = make_compiled_env(name, env_args), gym.make(name, disable_env_checker=True, **env_args)
    buffers = batched_env.buffers
    gym_env.action_space.seed(0)
    for _ in range(3):
        batched_env.reset()
        gym_env.reset(seed=0)
        step_status = RUNNING
        while step_status == RUNNING:
            gym_env.unwrapped.state = buffers.states[0].copy()
            action = policy(buffers.observations[0]) if policy else gym_env.action_space.sample()
            observation, reward, terminated, truncated, _ = gym_env.step(action)
            step_status = batched_env.step_first_env(action)
            np.testing.assert_allclose(buffers.observations[0], observation, rtol=1e-6, atol=1e-7)
            assert buffers.rewards[0] == pytest.approx(reward, rel=1e-6, abs=1e-7)
            assert step_status == (TERMINATED if terminated else TRUNCATED if truncated else RUNNING)
        assert step_status == expected_status


@pytest.mark.parametrize(
    ("state", "action"),
    [((-1.19, -0.05), 0), ((-0.5, 0.0699), 2), ((-0.5, -0.0699), 0), ((0.59, 0.03), 2), ((0.55, -0.01), 0)],
)
def test_mountain_car_matches_gymnasium_at_position_and_speed_limits(state, action):
    batched_env, gym_env = make_compiled_env("MountainCar-v0", {}), gym.make("MountainCar-v0")
    gym_env.reset(seed=0)
    batched_env.buffers.states[0] = gym_env.unwrapped.state = np.array(state)
    observation, _, terminated, _, _ = gym_env.step(action)
    assert (batched_env.step_first_env(action) == TERMINATED) == terminated
    np.testing.assert_array_equal(batched_env.buffers.observations[0], observation)


def test_acrobot_wraps_angles_and_clips_velocities_like_gymnasium():
    batched_env, gym_env, rng = (
        make_compiled_env("Acrobot-v1", {}),
        gym.make("Acrobot-v1").unwrapped,
        np.random.default_rng(0),
    )
    for state in rng.uniform(-1, 1, (200, 4)) * np.pi * [1, 1, 4, 9]:
        batched_env.buffers.states[0] = gym_env.state = state
        action = int(rng.integers(3))
        assert (batched_env.step_first_env(action) == TERMINATED) == gym_env.step(action)[2]
        np.testing.assert_allclose(batched_env.buffers.states[0], gym_env.state, atol=1e-8)


@pytest.mark.parametrize("name", ["CartPole-v1", "MountainCar-v0"])
def test_initial_state_quantiles_and_covariance_match_gymnasium(name):
    compiled_starts, gym_env = make_compiled_env(name, {}, 4000).buffers.observations, gym.make(name)
    gym_starts = np.array([gym_env.reset(seed=None if index else 0)[0] for index in range(4000)])
    for quantiles, tolerance in (([0, 1], 0.003), (np.linspace(0.1, 0.9, 9), 0.04)):
        differences = np.abs(
            np.quantile(compiled_starts, quantiles, axis=0) - np.quantile(gym_starts, quantiles, axis=0)
        )
        assert (differences <= tolerance * np.ptp(gym_starts, axis=0)).all()
    np.testing.assert_allclose(np.cov(compiled_starts.T), np.cov(gym_starts.T), atol=0.1 * gym_starts.var(axis=0).max())


@pytest.mark.parametrize("name", ["Acrobot-v1", "Pendulum-v1", "MountainCarContinuous-v0"])
def test_initial_state_quantiles_match_gymnasium(name):
    compiled_starts, gym_env, quantiles = (
        make_compiled_env(name, {}, 4000).buffers.observations,
        gym.make(name),
        np.linspace(0, 1, 11),
    )
    gym_starts = np.array([gym_env.reset(seed=None if index else 0)[0] for index in range(4000)])
    differences = np.abs(np.quantile(compiled_starts, quantiles, axis=0) - np.quantile(gym_starts, quantiles, axis=0))
    assert (differences <= 0.05 * np.ptp(gym_starts, axis=0)).all()
