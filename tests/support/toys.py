"""Minimal Gymnasium environments with known optimal values and policies."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class OneState(gym.Env):
    """Single state with a constant `reward`. Every step terminates if `terminal` is true; otherwise none does."""

    def __init__(self, reward=1.0, terminal=False, action_count=2):
        self.observation_space, self.action_space = spaces.Discrete(1), spaces.Discrete(action_count)
        self.reward, self.terminal = reward, terminal

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.reward, self.terminal, False, {}


def make_time_limited_env():
    """Create a non-terminating OneState that is truncated after 3 steps."""
    return gym.wrappers.TimeLimit(OneState(), 3)


class ScriptedStep(NamedTuple):
    """The result of one ScriptedEnv step; `state` is the next state."""

    state: int
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    action_mask: tuple = (1, 1)


class ScriptedEnv(gym.Env):
    """Starts in state 0 and returns `steps` in order, regardless of the actions taken."""

    def __init__(self, *steps):
        self.observation_space, self.action_space = spaces.Discrete(4), spaces.Discrete(2)
        self.steps = steps

    def reset(self, *, seed=None, options=None):
        self.remaining_steps = iter(self.steps)
        return 0, {"action_mask": np.ones(2, np.int8)}

    def step(self, action):
        *outcome, action_mask = next(self.remaining_steps)
        return *outcome, {"action_mask": np.array(action_mask, np.int8)}


class RandomObservationEnv(gym.Env):
    """Samples observations from `observation_space`, gives reward 1 per step and rejects invalid actions."""

    def __init__(self, observation_space, action_space=None):
        self.observation_space, self.action_space = observation_space, action_space or spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.step_count = 0
        return self.sample_observation(), {}

    def sample_observation(self):
        return self.observation_space.sample()

    def step(self, action):
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not in {self.action_space}")
        self.step_count += 1
        return self.sample_observation(), 1.0, self.step_count == 5, False, {}


class EchoEnv(RandomObservationEnv):
    """Observes -1, 0 or 1, and gives reward 1 if the action equals the observation."""

    def __init__(self):
        super().__init__(spaces.Discrete(3, start=-1), spaces.Discrete(3, start=-1))

    def sample_observation(self):
        self.last_observation = int(super().sample_observation())
        return self.last_observation

    def step(self, action):
        reward = float(action == self.last_observation)
        observation, _, *rest = super().step(action)
        return observation, reward, *rest


class MaskedActionEnv(gym.Env):
    """Actions 0, 1 and 2 give rewards 5, -2 and -1, but action 0 is masked."""

    def __init__(self, action_log=None):
        self.observation_space, self.action_space = spaces.Discrete(1), spaces.Discrete(3)
        self.action_log = [] if action_log is None else action_log

    def reset(self, *, seed=None, options=None):
        self.step_count = 0
        return 0, {"action_mask": np.array([0, 1, 1], np.int8)}

    def step(self, action):
        self.action_log.append(action)
        self.step_count += 1
        return 0, (5.0, -2.0, -1.0)[action], False, self.step_count == 10, {"action_mask": np.array([0, 1, 1], np.int8)}


class RandomWalkEnv(gym.Env):
    """A noisy one-dimensional walk that is deterministic given the seed and the actions."""

    def __init__(self):
        self.observation_space, self.action_space = spaces.Box(-np.inf, np.inf, (1,), np.float64), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.step_count = self.np_random.normal(size=1), 0
        return self.position, {}

    def step(self, action):
        self.position = self.position + action - 0.5 + 0.3 * self.np_random.normal()
        self.step_count += 1
        return self.position, -abs(self.position.item()), False, self.step_count == 23, {}


class FaultyEnv(RandomWalkEnv):
    """Pops one entry from `faults` on each step, if there is one, and injects that fault."""

    def __init__(self, faults):
        super().__init__()
        self.faults = faults

    def step(self, action):
        observation, reward, *rest = super().step(action)
        fault = self.faults.pop() if self.faults else None
        if fault == "raise":
            raise OSError("the robot fell over")
        if fault == "nan observation":
            observation = np.array([np.nan])
        return observation, {"nan reward": np.nan, "infinite reward": np.inf}.get(fault, reward), *rest
