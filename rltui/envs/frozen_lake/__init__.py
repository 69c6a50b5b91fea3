"""The definitions of FrozenLake-v1 and FrozenLake8x8-v1."""

from dataclasses import replace
from typing import Any

from rltui.core.settings import EnvProperties, Setting, SettingValues, require_value
from rltui.core.tasks.definition import EnvDefinition


def _resolve_random_map(env_args: SettingValues, seed: int) -> SettingValues:
    """Gymnasium draws a map if `map_name` is None. Drawing it here stores it with the run. TOML has no None."""
    if env_args.get("map_name", "4x4") not in (None, "None"):
        return env_args
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    other_args = {name: value for name, value in env_args.items() if name != "map_name"}
    return other_args | {"desc": env_args.get("desc") or generate_random_map(seed=seed)}


def _get_goal_states(env: Any) -> list[int]:
    return [state for state, letter in enumerate(env.desc.flat) if letter == b"G"]


FROZEN_LAKE_4X4 = EnvDefinition(
    id="FrozenLake-v1",
    title="FrozenLake",
    shape_label="4×4",
    description="Cross the ice to the goal without falling into a hole. The goal pays 1 and nothing else pays. "
    "The ice is slippery: two moves in three go sideways.",
    properties=EnvProperties(has_model=True),
    package=__name__,
    sort_order=30,
    action_names=("left", "down", "right", "up"),
    steps_per_second=8,
    reward_threshold=0.70,
    success_threshold=1,
    options=(
        Setting("is_slippery", "slippery", True, "Whether a move can slide to either side."),
        Setting(
            "success_rate",
            "grip",
            1 / 3,
            "The probability that a move goes where it was meant to.",
            condition=require_value("is_slippery", True),
        ),
    ),
    compiled_arguments=frozenset({"is_slippery", "success_rate", "desc", "map_name", "reward_schedule"}),
    resolve_random_args=_resolve_random_map,
    get_goal_states=_get_goal_states,
)

ENVIRONMENTS = (
    FROZEN_LAKE_4X4,
    replace(
        FROZEN_LAKE_4X4,
        id="FrozenLake8x8-v1",
        title="FrozenLake8x8",
        shape_label="8×8",
        sort_order=31,
        reward_threshold=0.85,
    ),
)
