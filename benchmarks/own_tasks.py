"""Environments of the kind that users bring. No default was chosen on them."""

import time
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

StepResult = tuple[Any, float, bool, bool, dict[str, Any]]


class Battery(gym.Env):
    """Trade energy for two days. Charge is in joules, and the reward in cents."""

    CAPACITY = 3.6e9

    def __init__(self) -> None:
        self.observation_space = spaces.Box(-np.inf, np.inf, (3,), np.float64)
        self.action_space = spaces.Box(-2.5e5, 2.5e5, (1,), np.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.hour, self.charge = 0, 0.0
        return self._sample_observation(), {}

    def step(self, action: Any) -> StepResult:
        energy = float(np.clip(3600 * action[0], -self.charge, self.CAPACITY - self.charge))
        reward = -self.price * energy * (1 if energy > 0 else 0.9) / 3.6e6
        self.hour, self.charge = self.hour + 1, self.charge + energy
        return self._sample_observation(), reward, False, self.hour == 48, {}

    def _sample_observation(self) -> Any:
        self.price = 20 + 10 * np.sin(2 * np.pi * self.hour / 24) + self.np_random.normal(0, 3)
        return np.array([self.charge, self.price, self.hour % 24])


class Depots(gym.Env):
    """Order 0 to 4 pallets for each of five depots, with random demand. There are 3,125 joint actions."""

    def __init__(self) -> None:
        self.observation_space = spaces.Box(0, 1e4, (5,), np.float32)
        self.action_space = spaces.MultiDiscrete([5] * 5)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.day, self.stock = 0, np.zeros(5)
        return self.stock.astype(np.float32), {}

    def step(self, action: Any) -> StepResult:
        surplus = self.stock + action - self.np_random.poisson([0.5, 1, 1.5, 2, 2.5])
        self.day, self.stock = self.day + 1, np.maximum(surplus, 0)
        cost = 20 * self.stock.sum() + 300 * np.maximum(-surplus, 0).sum() + 50 * np.count_nonzero(action)
        return self.stock.astype(np.float32), -float(cost), False, self.day == 30, {}


class Queues(gym.Env):
    """Serve one of three queues. Switching wastes a step, and each waiting job costs a thousandth."""

    def __init__(self) -> None:
        self.observation_space = spaces.Box(0, np.inf, (6,), np.float32)
        self.action_space = spaces.Discrete(3)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.step_count, self.position, self.lengths = 0, 0, np.zeros(3)
        return self._get_observation(), {}

    def step(self, action: Any) -> StepResult:
        self.lengths[action] -= action == self.position and self.lengths[action] > 0
        self.lengths += self.np_random.random(3) < [0.1, 0.2, 0.35]
        self.step_count, self.position = self.step_count + 1, int(action)
        return self._get_observation(), -0.001 * self.lengths.sum(), False, self.step_count == 100, {}

    def _get_observation(self) -> Any:
        return np.append(self.lengths, np.arange(3) == self.position).astype(np.float32)


def make_slow_env(busy: bool = True) -> gym.Env:
    """Create a CartPole whose step takes 5 ms: of processor time if `busy`, else of waiting."""

    def delay_reward(reward: Any) -> Any:
        end_time = time.thread_time() + 0.005
        while busy and time.thread_time() < end_time:
            pass
        time.sleep(0 if busy else 0.005)
        return reward

    return gym.wrappers.TransformReward(gym.make("CartPole-v1"), delay_reward)
