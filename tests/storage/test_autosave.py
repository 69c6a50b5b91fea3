import io
import json
import os
import re
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from rltui import load
from rltui.run.training_loop import TrainingLoop
from rltui.storage import autosave, paths
from rltui.storage.agent_file import AgentFile
from rltui.storage.autosave import Autosave
from tests.support.commands import run_in_process
from tests.support.runs import make_small_config, train_run


def make_pending_autosave(seed=0):
    saver = Autosave(train_run(make_small_config("FrozenLake-v1", steps=10, seed=seed), 0))
    TrainingLoop(saver.run).run_to_end()
    return saver


def write_released_autosave(seed):
    saver = make_pending_autosave(seed)
    saver.save_run()
    saver.release_lock()
    os.utime(saver.path, (seed, seed))  # Order by seed, independent of timestamp resolution.
    return saver.path


def list_autosaved_seeds():
    return sorted(entry.summary.seed for entry in paths.list_agents() if entry.kind == "autosave")


def write_dqn_autosave(seed, warn=pytest.fail):
    saver = Autosave(train_run(make_small_config(algorithm="dqn", seed=seed)), warn=warn)
    saver.save_run(always=True)
    return saver


def test_autosaves_are_never_evicted_and_leave_no_other_files():
    for seed in range(23):
        write_released_autosave(seed)
    assert list_autosaved_seeds() == list(range(23))
    assert {path.suffix for path in paths.get_autosaves_directory().iterdir()} == {paths.SUFFIX}


def test_low_disk_space_drops_only_optional_data_of_ended_runs(monkeypatch):
    ended, live, warnings = write_dqn_autosave(0), write_dqn_autosave(1), []
    ended.release_lock()
    before, live_bytes = AgentFile(ended.path), live.path.read_bytes()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**9, free=10**6))
    write_dqn_autosave(2, warnings.append)

    assert live.path.read_bytes() == live_bytes
    assert len(warnings) == 1
    assert ended.name in warnings[0]
    after = AgentFile(ended.path)
    assert after.summary == before.summary
    assert [checkpoint.steps for checkpoint in after.load_checkpoints()] == [0, 600]
    for best in (False, True):
        np.testing.assert_equal(dict(after.load_policy(best).arrays), dict(before.load_policy(best).arrays))
    assert after.resume_run().learner.replay_buffer.num_vector_steps == 0
    status, _, errors = run_in_process("train", "--resume", ended.name, "--steps", 30)
    assert status == 0
    assert "lost its replay buffer and intermediate checkpoints" in errors


@pytest.mark.skipif(os.name != "posix", reason="RLIMIT_FSIZE requires POSIX.")
def test_autosave_that_does_not_fit_is_written_without_optional_data():
    import resource

    warnings = []
    saver, previous_limits = write_dqn_autosave(0, warnings.append), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (saver.path.stat().st_size - 1000, previous_limits[1]))
    try:
        saver.save_run(always=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, previous_limits)
    assert "without the replay buffer" in warnings[0]
    with pytest.warns(UserWarning, match="lost its replay buffer"):
        assert load(saver.path).train(steps=30).steps == 630


def test_locked_autosave_is_not_reused():
    saver = make_pending_autosave()
    saver.save_run()
    assert Autosave(AgentFile(saver.path).resume_run(), saver.path).path != saver.path


def test_clean_deletes_only_ended_autosaves_and_only_after_confirmation(monkeypatch):
    first_path, second_path, live = write_released_autosave(0), write_released_autosave(1), make_pending_autosave(2)
    live.save_run()
    named_path = load(first_path).save(paths.get_save_path("named"))
    for answer in ("", "n\n"):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        status, output, _ = run_in_process("clean")
        assert (status, list_autosaved_seeds()) == (0, [0, 1, 2])
        assert re.search(rf"{first_path.stem} .* {first_path.stat().st_size / 1000:.0f} kB", output)
    assert run_in_process("clean", "named", "--yes")[0] == 2
    run_in_process("clean", second_path.stem, "--yes")
    assert list_autosaved_seeds() == [0, 2]
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    run_in_process("clean")
    assert list_autosaved_seeds() == [2]
    assert named_path.exists()


def test_autosave_resumed_after_the_listing_is_not_deleted():
    path = write_released_autosave(5)
    assert not autosave.delete_autosave(path, modified_at=4)
    assert path.exists()


def test_run_whose_owner_exited_without_releasing_it_is_listed_as_killed():
    saver = Autosave(train_run(make_small_config("FrozenLake-v1"), 10))
    saver.save_if_due("training")
    saver.save_run(always=True)
    saver._lock.release()  # As the operating system does.
    assert json.loads(run_in_process("list", "runs", "--json")[1])["state"] == "killed"
    Autosave(saver.run, saver.path).release_lock()
    assert json.loads(run_in_process("list", "runs", "--json")[1])["state"] == "stopped"


def test_run_resumed_from_unlocked_autosave_reuses_its_path():
    path = write_released_autosave(0)
    assert Autosave(AgentFile(path).resume_run(), path).path == path


def test_autosaves_are_scoped_to_working_directory(monkeypatch, tmp_path):
    assert write_released_autosave(0).is_relative_to(tmp_path / "state")
    Path("other_directory").mkdir()
    monkeypatch.chdir("other_directory")
    write_released_autosave(1)
    assert list_autosaved_seeds() == [1]


def test_autosave_is_written_only_after_interval(monkeypatch):
    saver = make_pending_autosave()
    saver.save_if_due("training")
    assert not saver.path.exists()
    monkeypatch.setattr(autosave, "INTERVAL_SECONDS", 0)
    saver.save_if_due("training")
    assert AgentFile(saver.path).summary.steps == 10


def test_concurrent_autosaves_use_distinct_files():
    runs = [train_run(make_small_config("FrozenLake-v1", steps=10, seed=seed), 0) for seed in range(30)]
    barrier = threading.Barrier(30)

    def train_and_save(run):
        barrier.wait(60)
        saver = Autosave(run)
        TrainingLoop(run).run_to_end()
        saver.save_run()
        return saver

    with ThreadPoolExecutor(30) as pool:
        savers = list(pool.map(train_and_save, runs))
    assert [AgentFile(saver.path).summary.seed for saver in savers] == list(range(30))
