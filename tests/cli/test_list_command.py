"""`rltui list`."""

import pytest

from rltui import registry
from tests.support.commands import run_json_command


@pytest.mark.parametrize(
    ("listing", "key", "get_expected"),
    [("envs", "id", registry.get_env_definitions), ("algorithms", "name", registry.get_algorithms)],
)
def test_listing_shows_the_whole_registry(listing, key, get_expected):
    assert [record[key] for record in run_json_command("list", listing)] == list(get_expected())
