import errno
import json
import os
import pickle
import stat
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import save_file

import rltui
from rltui.core.errors import InputError, OverwriteError, RunError
from rltui.run.config import Budget
from rltui.run.training_loop import TrainingLoop
from rltui.storage import agent_file, safetensors_io
from rltui.storage.agent_file import AgentFile
from tests.support import toys
from tests.support.runs import make_small_config, train_run

AGENT_PATH = Path("agent.safetensors")


def train_frozen_lake(until=200, **options):
    return train_run(make_small_config("FrozenLake-v1", **options), until)


@pytest.fixture
def saved_bytes():
    agent_file.save_run(train_frozen_lake(), AGENT_PATH)
    return AGENT_PATH.read_bytes()


def edit_agent_file(edit):
    """Apply `edit(record, arrays)` to the agent file and rewrite it with a valid checksum."""
    record, arrays = safetensors_io.read_file(AGENT_PATH)
    edit(record, arrays)
    safetensors_io.write_file(AGENT_PATH, record, arrays)


def test_file_is_safetensors_with_versioned_json_metadata(saved_bytes):
    with safe_open(AGENT_PATH, framework="numpy") as file:
        metadata = file.metadata()
        np.testing.assert_array_equal(file.get_tensor("policy.q"), train_frozen_lake().learner.q)
    record = json.loads(metadata["record"])
    assert metadata["rltui_format"] == str(safetensors_io.FORMAT_VERSION)
    assert (record["env"], record["steps"], record["versions"]["numpy"]) == ("FrozenLake-v1", 200, np.__version__)


def test_non_contiguous_arrays_round_trip():
    table = np.arange(12.0).reshape(3, 4)
    arrays = {"transposed": table.T, "strided": table[:, ::2], "scalar": np.array(3), "empty": table[:0]}
    safetensors_io.write_file(AGENT_PATH, {}, arrays)
    np.testing.assert_equal(safetensors_io.read_file(AGENT_PATH)[1], arrays)


@pytest.mark.parametrize("failing_function", ["os.fsync", "pathlib.Path.replace"])
@pytest.mark.parametrize("target", [AGENT_PATH, Path("new.safetensors")], ids=str)
def test_failed_save_leaves_directory_unchanged(saved_bytes, monkeypatch, failing_function, target):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    later_run = train_frozen_lake(400)
    with monkeypatch.context() as patch, pytest.raises(RunError, match="No space left"):
        patch.setattr(failing_function, raise_disk_full)
        agent_file.save_run(later_run, target)
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == {AGENT_PATH: saved_bytes}


@pytest.mark.skipif(os.name != "posix", reason="RLIMIT_FSIZE requires POSIX.")
def test_exceeding_file_size_limit_raises_and_leaves_directory_unchanged(saved_bytes):
    import resource

    later_run, previous_value = train_frozen_lake(400), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, previous_value[1]))
    try:
        with pytest.raises(RunError, match="could not be written: File too large"):
            agent_file.save_run(later_run, AGENT_PATH)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, previous_value)
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == {AGENT_PATH: saved_bytes}


@pytest.mark.skipif(os.name != "posix", reason="Symlinks require privileges on Windows.")
def test_save_follows_symlink():
    link = Path("link.safetensors")
    link.symlink_to(AGENT_PATH)
    for steps in (100, 400):
        agent_file.save_run(train_frozen_lake(steps), link)
        assert link.is_symlink()
        assert safetensors_io.read_record(AGENT_PATH)["steps"] == steps


@pytest.mark.skipif(os.name != "posix", reason="umask requires POSIX.")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_file_mode_respects_umask(umask, mode):
    run = train_frozen_lake()
    previous_value = os.umask(umask)
    try:
        agent_file.save_run(run, AGENT_PATH)
    finally:
        os.umask(previous_value)
    assert stat.S_IMODE(AGENT_PATH.stat().st_mode) == mode


def test_later_state_of_same_run_overwrites_file(saved_bytes):
    run = AgentFile(AGENT_PATH).resume_run()
    run.change_settings({"gamma": 0.5})
    TrainingLoop(run).advance(Budget(300))
    agent_file.save_run(run, AGENT_PATH)
    assert AgentFile(AGENT_PATH).summary.steps == 300


def train_with_earlier_change():
    run = train_frozen_lake(100)
    run.change_settings({"gamma": 0.5})
    TrainingLoop(run).run_to_end()
    return run


@pytest.mark.parametrize(
    "make_other_run",
    [
        pytest.param(lambda: train_frozen_lake(seed=1), id="different seed"),
        pytest.param(lambda: train_frozen_lake(gamma=0.5), id="different settings"),
        pytest.param(lambda: train_frozen_lake(env_args={"is_slippery": False}), id="different env_args"),
        pytest.param(lambda: train_frozen_lake(100), id="fewer steps"),
        pytest.param(train_with_earlier_change, id="different change log"),
    ],
)
def test_different_agent_is_not_overwritten(saved_bytes, make_other_run):
    with pytest.raises(OverwriteError, match=AGENT_PATH.name):
        agent_file.save_run(make_other_run(), AGENT_PATH)
    assert AGENT_PATH.read_bytes() == saved_bytes


def test_factories_with_same_name_are_different_agents():
    first = train_run(make_small_config(lambda: toys.OneState(reward=1.0), steps=50))
    second = train_run(make_small_config(lambda: toys.OneState(reward=-1.0), steps=50))
    agent_file.save_run(first, AGENT_PATH)
    with pytest.raises(OverwriteError):
        agent_file.save_run(second, AGENT_PATH)


def test_non_agent_file_is_not_overwritten():
    AGENT_PATH.write_text("unrelated content")
    with pytest.raises(OverwriteError):
        agent_file.save_run(train_frozen_lake(), AGENT_PATH)
    assert AGENT_PATH.read_text() == "unrelated content"


@given(fraction=st.floats(0, 1, exclude_max=True))
def test_truncated_file_is_rejected(saved_bytes, fraction):
    AGENT_PATH.write_bytes(saved_bytes[: int(fraction * len(saved_bytes))])
    with pytest.raises(InputError, match=AGENT_PATH.name):
        rltui.load(AGENT_PATH)


@given(data=st.data())
def test_array_bit_flip_fails_checksum(saved_bytes, data):
    corrupted = bytearray(saved_bytes)
    corrupted[data.draw(st.integers(8 + int.from_bytes(saved_bytes[:8], "little"), len(saved_bytes) - 1))] ^= 1
    AGENT_PATH.write_bytes(corrupted)
    with pytest.raises(InputError, match=f"{AGENT_PATH.name} has been altered"):
        rltui.load(AGENT_PATH)


def test_edited_record_fails_checksum(saved_bytes):
    AGENT_PATH.write_bytes(saved_bytes.replace(rb"\"steps\": 200", rb"\"steps\": 900"))
    with pytest.raises(InputError, match=f"{AGENT_PATH.name} has been altered"):
        rltui.load(AGENT_PATH)


@pytest.mark.parametrize(
    ("write_file", "message"),
    [
        (lambda: AGENT_PATH.write_bytes(pickle.dumps({"q": [1, 2]})), "not an rltui agent"),
        (lambda: save_file({"weight": np.zeros(3)}, AGENT_PATH), "not an rltui agent"),
        (
            lambda: save_file({}, AGENT_PATH, {"rltui_format": str(safetensors_io.FORMAT_VERSION + 1)}),
            "newer format.*upgrade",
        ),
        (lambda: safetensors_io.write_file(AGENT_PATH, ["not", "a", "record"], {}), "damaged"),
        (AGENT_PATH.mkdir, "not a file"),
    ],
)
def test_unrecognized_and_newer_formats_are_rejected(write_file, message):
    write_file()
    with pytest.raises(InputError, match=f"{AGENT_PATH.name}.*{message}"):
        rltui.load(AGENT_PATH)


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda record, _: record.pop("spaces"), id="missing spaces"),
        pytest.param(lambda record, _: record.update(policy_kind="oracle"), id="unknown policy kind"),
        pytest.param(lambda _, arrays: arrays.update({"policy.q": np.zeros((2, 4))}), id="wrong row count"),
        pytest.param(lambda _, arrays: arrays.update({"learner.q": np.zeros((16, 3))}), id="wrong column count"),
        pytest.param(lambda _, arrays: arrays.pop("learner.random.rng_state"), id="missing RNG state"),
    ],
)
def test_inconsistent_file_is_rejected(saved_bytes, edit):
    edit_agent_file(edit)
    with pytest.raises(InputError, match=f"{AGENT_PATH.name} is damaged"):
        rltui.load(AGENT_PATH).train(steps=1)


@pytest.mark.parametrize("name", ["side_effect.py:CustomEnv", "side_effect:Custom-v0"])
def test_loading_never_executes_code_referenced_by_file(saved_bytes, monkeypatch, name):
    Path("side_effect.py").write_text("open('ran', 'w').close()\n")
    monkeypatch.syspath_prepend(Path.cwd())
    edit_agent_file(lambda record, _: record.update(env=name))
    agent = rltui.load(AGENT_PATH)
    assert agent.act(0) in range(4)
    for operation in (agent.evaluate, agent.train, lambda: agent.score):
        with pytest.raises(InputError, match=f"--env {name}"):
            operation()
    assert not Path("ran").exists()


def test_explicit_env_is_trusted_if_spaces_match():
    agent_file.save_run(train_run(make_small_config(toys.make_time_limited_env, steps=30)), AGENT_PATH)
    assert rltui.load(AGENT_PATH, env=toys.make_time_limited_env).evaluate() == 3
    with pytest.raises(InputError, match="spaces"):
        rltui.load(AGENT_PATH, env=toys.EchoEnv).evaluate()
