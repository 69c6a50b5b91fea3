import pickle
from pathlib import Path

import pytest

from rltui.core.errors import DivergedError, FileError, OverwriteError, UnknownNameError, WriteError


@pytest.mark.parametrize(
    "error",
    [
        UnknownNameError("setting", "gama", iter(["gamma"]), "a hint"),
        FileError(Path("a"), "is damaged"),
        OverwriteError(Path("a"), "already exists"),
        WriteError(Path("a"), "No space left on device"),
        DivergedError(),
    ],
)
def test_error_keeps_its_type_fields_and_message_between_processes(error):
    restored = pickle.loads(pickle.dumps(error))
    assert (type(restored), vars(restored), str(restored)) == (type(error), vars(error), str(error))


def test_unknown_name_error_suggests_only_a_close_match():
    assert UnknownNameError("setting", "gama", ["gamma", "epsilon"]).suggestion == "gamma"
    assert UnknownNameError("setting", "xyz", ["gamma", "epsilon"]).suggestion is None
