from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.core.errors import InputError
from rltui.storage import agent_file, paths
from tests.support.runs import make_small_config, train_run


@pytest.mark.parametrize(
    "name", ["", " ", "..", "../up", "/root", "a/b", "a\\b", "C:x", ".hidden", "a\0b", "a\nb", "\x1b[2J", "x" * 300]
)
def test_invalid_agent_name_is_rejected(name):
    with pytest.raises(InputError, match="name"):
        paths.get_save_path(name)


@given(st.text("ab ./\\~é", max_size=6))
def test_agent_name_cannot_escape_saves_directory(name):
    with suppress(InputError):
        assert paths.get_save_path(name).resolve().parent == Path("saved_agents").resolve()


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("pole", "saved_agents/pole.safetensors"),
        ("lr0.5", "saved_agents/lr0.5.safetensors"),
        ("pole.safetensors", "pole.safetensors"),
        ("out/pole", "out/pole"),
    ],
)
def test_destination_resolves_names_to_saves_directory_and_keeps_paths(text, path):
    assert paths.resolve_destination(text) == Path(path).absolute()


@pytest.mark.parametrize("name", ["first try", "[LR=0.1]", "倒立振子", "🙂" * paths.MAX_NAME_LENGTH])
def test_agent_is_found_by_saved_name(name):
    agent_file.save_run(train_run(make_small_config("FrozenLake-v1", steps=10)), paths.get_save_path(name))
    assert paths.require_agent(name) == Path.cwd() / "saved_agents" / f"{name}.safetensors"


def test_unreadable_file_does_not_abort_listing():
    agent_file.save_run(train_run(make_small_config("FrozenLake-v1", steps=10)), paths.get_save_path("good"))
    paths.get_save_path("broken").write_text("oops")
    entries = {entry.path.stem: entry for entry in paths.list_agents()}
    assert entries["good"].summary.steps == 10
    assert "not an rltui agent" in entries["broken"].error_message
