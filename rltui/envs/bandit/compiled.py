"""The bandit's MDP, which the tabular backend steps."""

from dataclasses import replace
from typing import Any

from rltui.core.tasks.mdp import TabularMDP
from rltui.envs import tabular_backend


def create_mdp(env: Any) -> TabularMDP:
    """Create the MDP of the unwrapped `env`: its table of mean rewards, with Gaussian noise."""
    return replace(tabular_backend.create_mdp(env), reward_noise_std=env.noise)
