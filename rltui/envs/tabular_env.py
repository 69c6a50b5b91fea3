"""The base class of rltui's own Gymnasium environments, which are defined by a transition table."""

from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from rltui.core.spaces import Array


class TabularEnv(gym.Env[Any, Any]):
    """An environment with the attributes of Gymnasium's toy-text ones: `P`, `initial_state_distrib` and `s`.

    Args:
        probabilities: Shape (num_states, num_actions, num_outcomes).
        next_states: Broadcast to the shape of `probabilities`, as are `rewards` and `terminated`.
        initial_distribution: Shape (num_states,).
    """

    def __init__(
        self,
        probabilities: Array,
        next_states: Any,
        rewards: Any,
        terminated: Any,
        initial_distribution: Array,
        render_mode: str | None,
    ) -> None:
        self.outcome_arrays = np.broadcast_arrays(probabilities, next_states, rewards, terminated)
        self.initial_state_distrib = initial_distribution
        self.observation_space = gym.spaces.Discrete(probabilities.shape[0])
        self.action_space = gym.spaces.Discrete(probabilities.shape[1])
        self.render_mode = render_mode
        self.s = 0

    @cached_property
    def P(self) -> list[list[list[tuple[Any, ...]]]]:
        """`P[state][action]` lists the possible (probability, next_state, reward, terminated) outcomes."""
        return [
            [
                [outcome for outcome in zip(*action_columns, strict=True) if outcome[0]]
                for action_columns in zip(*state_columns, strict=True)
            ]
            for state_columns in zip(*(column.tolist() for column in self.outcome_arrays), strict=True)
        ]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.s = self._sample_index(self.initial_state_distrib)
        return self.s, {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        outcomes = self.P[self.s][int(action)]
        _, self.s, reward, terminated = outcomes[self._sample_index([outcome[0] for outcome in outcomes])]
        return self.s, reward, terminated, False, {}

    def _sample_index(self, probabilities: Any) -> int:
        return int(np.argmax(np.cumsum(probabilities) > self.np_random.random()))
