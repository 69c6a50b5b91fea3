import shutil
from pathlib import Path

import numpy as np

from rltui.storage import safetensors_io


def test_save_removes_the_temporary_files_of_a_killed_writer_but_not_of_a_live_one(monkeypatch):
    directory, save_file = Path("saves"), safetensors_io.save_file

    def save_concurrently(arrays, path, metadata):
        monkeypatch.undo()
        save_file(arrays, path, metadata)
        shutil.copytree(directory, directory.with_name("killed"))  # A copy holds no lock, as after SIGKILL.
        safetensors_io.write_file(directory / "second", {}, arrays)

    directory = directory.absolute()
    with monkeypatch.context() as monkeypatch:
        monkeypatch.setattr(safetensors_io, "save_file", save_concurrently)
        safetensors_io.write_file(directory / "first", {}, {"array": np.zeros(1)})
    assert {path.name for path in directory.iterdir()} == {"first", "second"}

    assert list(Path("killed").iterdir())
    safetensors_io.write_file(Path("killed/third"), {}, {"array": np.zeros(1)})
    assert [path.name for path in Path("killed").iterdir()] == ["third"]
