"""Default settings that scale with the map's size."""

import pytest

import rltui
from rltui.run.config import create_config

GRID_WORLD_ID = "rltui/GridWorld-v0"


@pytest.mark.parametrize("algorithm", ["q-learning", "expected-sarsa", "value-iteration"])
@pytest.mark.parametrize("side", [18, 35])
def test_defaults_find_the_shortest_path_on_a_large_map(algorithm, side):
    rows = ["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"]
    agent = rltui.train(GRID_WORLD_ID, algorithm, env_args={"map": "\n".join(["step = -1", *rows])})
    assert agent.score == pytest.approx(1 - 2 * (side - 1))


def test_default_settings_are_updated_when_the_map_changes():
    large_map_args = {"map": "S" + "." * 19 + "\n" + ("." * 20 + "\n") * 18 + "." * 19 + "G\n"}
    updated_config = create_config(GRID_WORLD_ID, "sarsa", params={"gamma": 0.5}).with_env_args(large_map_args)
    assert updated_config == create_config(GRID_WORLD_ID, "sarsa", params={"gamma": 0.5}, env_args=large_map_args)
    assert updated_config.budget.steps > updated_config.with_env_args({}).budget.steps
