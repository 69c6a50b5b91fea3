"""A user's environment whose score is the sum of one reward from each kind of dependency."""

import os
from pathlib import Path

ENV_NAME = "reward_env.py:RewardEnv"
ENV_SOURCE = """
import importlib
from pathlib import Path

import gymnasium as gym
import reward_helper
from reward_package.nested import constants

DIRECTORY = Path(__file__).parent
REWARD = 1


class RewardEnv(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(2)
    total_steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episode_steps = 0
        return 0, {}

    def step(self, action):
        self.episode_steps += 1
        self.total_steps += 1
        is_last = self.episode_steps == 2
        # Inspection takes 50 steps, so only training and evaluation use the late dependencies.
        if self.total_steps > 60 and not hasattr(RewardEnv, "late_reward"):
            name = "late"
            RewardEnv.late_reward = importlib.import_module(f"reward_package.{name}").REWARD + sum(
                int(path.read_text().split()[-1]) for path in (DIRECTORY / "data").glob("*.txt")
            )
            with open(f"{name}.log", "a") as log:
                log.write("loaded")
        reward = REWARD + reward_helper.REWARD + constants.REWARD + getattr(RewardEnv, "late_reward", 0)
        return 0, float(reward * is_last), is_last, False, {}
"""
DEPENDENCIES = ("reward_helper.py", "reward_package/nested/constants.py", "reward_package/late.py", "data/first.txt")
INITIAL_SCORE = 5


def write_project(directory=Path()):
    """Write the environment and its DEPENDENCIES into `directory`."""
    for name in DEPENDENCIES:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text("REWARD = 1\n")
    (directory / "reward_package/__init__.py").touch()
    (directory / "reward_env.py").write_text(ENV_SOURCE)


def increment_reward(path):
    """Change the reward in `path` from 1 to 2. Its size and timestamp are unchanged, so cached bytecode is stale."""
    path = Path(path)
    status = path.stat()
    path.write_text(path.read_text().replace("REWARD = 1", "REWARD = 2"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
