"""The k-armed testbed of Sutton and Barto: means drawn from N(0, 1), and Gaussian rewards."""

from typing import Any

import numpy as np

from rltui.envs.bandit import ARMS, NOISE, PROBLEM
from rltui.envs.tabular_env import TabularEnv


class Bandit(TabularEnv):
    """A bandit with `arms` arms. `noise` is the standard deviation of rewards, and `problem` seeds the means."""

    def __init__(self, arms: int = 10, noise: float = 1.0, problem: int = 0, render_mode: str | None = None) -> None:
        self.means = np.random.default_rng(PROBLEM.validate_value(problem)).normal(size=ARMS.validate_value(arms))
        self.noise = NOISE.validate_value(noise)
        super().__init__(np.ones((1, len(self.means), 1)), 0, self.means[:, None], True, np.ones(1), render_mode)

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        state, mean, terminated, truncated, info = super().step(action)
        return state, mean + self.noise * float(self.np_random.normal()), terminated, truncated, info
