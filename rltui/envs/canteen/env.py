"""A three-state MDP whose rewards are derived from a chosen optimal Q-table, at the default γ."""

import numpy as np

from rltui.envs.canteen import GAMMA
from rltui.envs.tabular_env import TabularEnv

# Rows are crowded, moderate and empty; columns are kitchen, scan and door.
OPTIMAL_Q = np.array([[8.5, 6.2, 3.1], [7.0, 7.8, 5.5], [2.0, 5.0, 9.0]])
# P(next state | state), before the action's effect: occupancy changes slowly.
BASE_TRANSITIONS = np.array([[0.6, 0.3, 0.1], [0.25, 0.5, 0.25], [0.1, 0.3, 0.6]])
# Added to it, by action and next state: the kitchen favors crowded, and the door favors empty.
ACTION_EFFECTS = np.array([[0.05, 0.0, -0.05], [0.0, 0.0, 0.0], [-0.05, 0.0, 0.05]])


class Canteen(TabularEnv):
    """A student looks for a seat. The state is how full the room is."""

    def __init__(self, render_mode: str | None = None) -> None:
        probabilities = BASE_TRANSITIONS[:, None] + ACTION_EFFECTS
        rewards = OPTIMAL_Q - GAMMA * probabilities @ OPTIMAL_Q.max(axis=1)  # Bellman's equation, solved for r.
        super().__init__(probabilities, np.arange(3), rewards[..., None], False, np.full(3, 1 / 3), render_mode)
