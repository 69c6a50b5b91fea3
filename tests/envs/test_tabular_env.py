"""rltui's own environments, through Gymnasium's interface."""

import subprocess
import sys

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

from rltui.envs.grid_world import maps
from tests.support.commands import COMMAND_TIMEOUT_SECONDS

GRID_WORLD_ID = "rltui/GridWorld-v0"
RLTUI_ENV_IDS = ("rltui/Canteen-v0", "rltui/Bandit-v0", GRID_WORLD_ID)


@pytest.mark.parametrize(
    ("name", "env_args"),
    [*((name, {}) for name in RLTUI_ENV_IDS), *((GRID_WORLD_ID, {"map": name}) for name in maps.BUILT_IN_MAPS)],
)
@pytest.mark.filterwarnings("error")
def test_environment_passes_gymnasium_checker(name, env_args):
    check_env(gym.make(name, **env_args).unwrapped)


@pytest.mark.parametrize("imports", ["rltui, gymnasium", "gymnasium, rltui"])
def test_environments_are_registered_in_either_import_order(imports):
    script = f"import {imports}\nprint(*(gymnasium.make(name).action_space.n for name in {RLTUI_ENV_IDS}))"
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=COMMAND_TIMEOUT_SECONDS
    )
    assert (result.stdout, result.stderr) == ("3 10 4\n", "")
