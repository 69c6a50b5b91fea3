"""Resolution of environment names, and errors from constructors."""

from pathlib import Path

import pytest

import rltui
from rltui import registry
from rltui.core.errors import InputError
from rltui.envs import lookup
from tests.support.envs import make_task_by_name


@pytest.mark.parametrize(
    ("outdated_id", "current_id"),
    [("Taxi-v3", "Taxi-v4"), ("FrozenLake-v0", "FrozenLake-v1"), ("CliffWalking-v0", "CliffWalking-v1")],
)
def test_outdated_id_error_names_the_current_version(outdated_id, current_id):
    with pytest.raises(InputError, match=current_id):
        registry.get_env_definition(outdated_id)


def test_environment_is_loaded_from_a_file_with_arguments():
    Path("mine.py").write_text("from tests.support.toys import OneState as Mine\n")
    agent = rltui.train("mine.py:Mine", "q-learning", steps=20, env_args={"reward": 4.0, "terminal": True})
    assert agent.score == 4


def test_unknown_argument_is_named_in_the_error():
    with pytest.raises(InputError, match="wind"):
        make_task_by_name("CartPole-v1", {"wind": 3})


@pytest.mark.parametrize(("name", "message"), [("CartPoel-v1", "did you mean CartPole-v1"), ("zzz", "rltui list envs")])
def test_unknown_id_error_suggests_a_close_match_or_the_list_command(name, message):
    with pytest.raises(InputError, match=message):
        lookup.find_registered_id(name)


def test_constructor_error_omits_the_suffix_that_gymnasium_appends():
    with pytest.raises(InputError, match=r"could not be made \(TypeError: .*keyword argument 'wind'\)\.$"):
        make_task_by_name("CartPole-v1", {"wind": 3})
