"""Edits to the user's files: the API, sweeps and remote workers use the current version."""

import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest

import rltui
from rltui.core.errors import RunError
from rltui.experiments.sweep_files import SweepSources
from rltui.utils import user_modules
from tests.support.commands import run_in_process
from tests.support.user_project import (
    DEPENDENCIES,
    ENV_NAME,
    ENV_SOURCE,
    INITIAL_SCORE,
    increment_reward,
    write_project,
)

SWEEP_ARGUMENTS = ("sweep", ENV_NAME, "q-learning", "--steps=100", "--grid=gamma=0.5", "--seeds=1", "--json")
REGISTRATION_SOURCE = """
if "Reward-v0" not in gym.registry:
    gym.register("Reward-v0", RewardEnv)
"""


@pytest.fixture(autouse=True)
def project(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    write_project()


def train_score(env=ENV_NAME):
    return rltui.train(env, "q-learning", steps=100).score


def run_sweep(*arguments):
    user_modules.unload_user_code()  # As in a new process.
    status, output, errors = run_in_process(*SWEEP_ARGUMENTS, *arguments)
    return json.loads(output) if status == 0 else errors


def test_train_uses_each_edited_file_and_reloads_only_after_an_edit():
    assert train_score() == INITIAL_SCORE
    helper = sys.modules["reward_helper"]
    assert (train_score(), sys.modules["reward_helper"]) == (INITIAL_SCORE, helper)
    for edit_count, name in enumerate(("reward_env.py", *DEPENDENCIES), 1):
        increment_reward(name)
        assert train_score() == INITIAL_SCORE + edit_count, name


def test_train_reloads_a_registered_module_and_a_helper_that_the_caller_imported():
    Path("reward_env.py").write_text(ENV_SOURCE + REGISTRATION_SOURCE)
    sys.path.append(str(Path.cwd()))
    __import__("reward_helper")
    assert train_score("reward_env:Reward-v0") == INITIAL_SCORE
    increment_reward("reward_helper.py")
    assert train_score("reward_env:Reward-v0") == INITIAL_SCORE + 1


@pytest.mark.parametrize(("reader", "expected"), [("level_env", 25), ("constants", 21)])
def test_data_edit_reloads_a_module_that_the_caller_imported_only_if_it_reads_the_file(reader, expected):
    sources = {
        "constants": "BONUS = 1\n",
        "level_env": """
import constants
import gymnasium as gym

class LevelEnv(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, constants.BONUS + {reader}, True, False, {}
""".replace("{reader}", "LEVEL" if reader == "level_env" else "constants.LEVEL"),
    }
    sources[reader] += 'from pathlib import Path\nLEVEL = int(Path("level.txt").read_text())\n'
    for name, source in sources.items():
        Path(f"{name}.py").write_text(source)
    Path("level.txt").write_text("10")
    sys.path.append(str(Path.cwd()))
    __import__("constants").BONUS = 5
    try:
        assert train_score("level_env.py:LevelEnv") == 15
        Path("level.txt").write_text("20")
        assert train_score("level_env.py:LevelEnv") == expected
    finally:
        sys.modules.pop("constants", None)


def test_train_reloads_a_module_after_a_change_of_working_directory():
    for directory in (Path(), Path("other")):
        write_project(directory)
        (directory / "reward_env.py").write_text(ENV_SOURCE + REGISTRATION_SOURCE)
    increment_reward("other/reward_helper.py")
    assert train_score("reward_env:Reward-v0") == INITIAL_SCORE
    with chdir("other"):
        assert train_score("reward_env:Reward-v0") == INITIAL_SCORE + 1


@pytest.mark.parametrize("has_working_directory", [False, True], ids=["command", "notebook"])
def test_helpers_of_the_same_name_in_two_directories_are_distinct(has_working_directory):
    sys.path[:] = [""] * has_working_directory + [entry for entry in sys.path if entry]
    write_project(Path("other"))
    increment_reward("other/reward_helper.py")
    increment_reward("other/reward_package/late.py")
    scores = [train_score(), train_score(f"other/{ENV_NAME}"), train_score()]
    assert scores == [INITIAL_SCORE, INITIAL_SCORE + 2, INITIAL_SCORE]


@pytest.mark.usefixtures("inline_executor")
def test_sweep_reuses_results_only_while_every_dependency_is_unchanged():
    first_record = run_sweep()
    Path("notes.txt").write_text("unrelated")
    assert (run_sweep(), first_record["score"]) == (first_record, INITIAL_SCORE)
    [first_directory] = Path("sweeps").iterdir()
    for edit_count, name in enumerate(DEPENDENCIES, 1):
        increment_reward(name)
        assert run_sweep()["score"] == INITIAL_SCORE + edit_count, name
    assert "(data/first.txt); choose another --out" in run_sweep("--out", first_directory)
    Path("data/second.txt").write_text("10")
    assert run_sweep()["score"] == INITIAL_SCORE + len(DEPENDENCIES) + 10


@pytest.mark.usefixtures("inline_executor")
def test_sweep_repeats_results_whose_sources_were_not_recorded():
    first_record = run_sweep("--out=out")
    plan = json.loads(Path("out/sweep.json").read_text())
    Path("out/sweep.json").write_text(json.dumps({key: plan[key] for key in plan.keys() - {"sources"}}))
    increment_reward("data/first.txt")
    assert run_sweep("--out=out")["score"] == INITIAL_SCORE + 1
    assert json.loads(Path("out/results.outdated.jsonl").read_text().splitlines()[0]) == first_record


def test_edit_during_a_sweep_stops_it_or_prevents_reuse():
    sources = SweepSources({"env.py": "old", "data.csv": "old"})
    sources.add_digests({"data.csv": "new"}, Path("out"))
    assert sources.modified_paths == ["data.csv"]
    with pytest.raises(RunError, match=r"env\.py changed during the sweep"):
        sources.add_digests({"env.py": "new"}, Path("out"))


@pytest.mark.parametrize("has_shared_disk", [True, False])
def test_cluster_worker_uses_each_users_current_files(inline_executor, monkeypatch, has_shared_disk):
    submit = inline_executor.submit

    def submit_without_client_files(function, job):
        directory = Path.cwd()
        with chdir(directory.parent):
            directory.rename(hidden_directory := directory.with_name("hidden"))
            future = submit(function, job)
            hidden_directory.rename(directory)
        return future

    if not has_shared_disk:
        monkeypatch.setattr(inline_executor, "submit", submit_without_client_files)
    write_project(Path("first"))
    shutil.copytree("first", "second")
    for name in DEPENDENCIES:
        increment_reward(Path("second", name))
    scores = []
    for directory in ("first", "second"):
        with chdir(directory):
            record = run_sweep("--scheduler=unused")
            assert run_sweep("--scheduler=unused") == record
            scores.append(record["score"])
    with chdir("first"):
        increment_reward("reward_package/late.py")
        scores.append(run_sweep("--scheduler=unused")["score"])
    assert scores == [INITIAL_SCORE, INITIAL_SCORE + len(DEPENDENCIES), INITIAL_SCORE + 1]
