"""What `rltui train` may overwrite, and its exit status when a run fails or cannot be saved."""

import json
from pathlib import Path

import gymnasium as gym
import pytest

from rltui import load
from rltui.core.errors import DivergedError, OverwriteError
from rltui.run.training_loop import TrainingLoop
from rltui.storage import agent_file, paths, safetensors_io
from tests.support.commands import run_in_process
from tests.support.runs import make_small_config, train_run
from tests.support.toys import OneState

ENV_ID = "Registered-v0"
TRAIN_ARGUMENTS = ("train", ENV_ID, "q-learning", "--steps", 20, "--save", "agent")
RESUME_ARGUMENTS = ("train", "--resume", "agent", "--steps", 5000, "--save", "agent")


class RegisteredEnv(OneState):
    failing_step = None

    def __init__(self):
        super().__init__(terminal=True)
        self.step_count = 0

    def step(self, action):
        self.step_count += 1
        if self.step_count == self.failing_step:
            raise OSError("simulated failure")
        return super().step(action)


@pytest.fixture
def saved_path(monkeypatch):
    monkeypatch.setitem(gym.registry, ENV_ID, gym.envs.registration.EnvSpec(ENV_ID, RegisteredEnv))
    assert run_in_process(*TRAIN_ARGUMENTS)[0] == 0
    return paths.get_save_path("agent")


def test_new_run_on_a_registered_environment_does_not_replace_an_earlier_one(saved_path):
    saved_bytes = saved_path.read_bytes()
    assert run_in_process(*TRAIN_ARGUMENTS)[0] == 2
    assert saved_path.read_bytes() == saved_bytes


@pytest.mark.parametrize("has_run_id", [True, False])
def test_resumed_run_on_a_registered_environment_replaces_its_own_file(saved_path, has_run_id):
    if not has_run_id:  # As rltui 0.1.0 saved it.
        record, arrays = safetensors_io.read_file(saved_path)
        safetensors_io.write_file(saved_path, record | {"run_id": None}, arrays)
    assert run_in_process(*RESUME_ARGUMENTS)[0] == 0
    assert load(saved_path).steps == 5020


@pytest.mark.parametrize("arguments", [RESUME_ARGUMENTS, (*TRAIN_ARGUMENTS, "--steps", 5000, "--seed", 1, "--force")])
def test_crashed_run_is_autosaved_instead_of_replacing_an_agent(saved_path, monkeypatch, arguments):
    saved_bytes = saved_path.read_bytes()
    monkeypatch.setattr(RegisteredEnv, "failing_step", 4900)
    status, _, errors = run_in_process(*arguments)
    assert (status, saved_path.read_bytes()) == (1, saved_bytes)
    record = json.loads(run_in_process("list", "runs", "--json")[1])
    assert record["state"] == "crashed"
    assert record["steps"] >= 4899
    assert "simulated failure" in record["error"]
    assert "simulated failure" in errors
    assert record["path"] in errors


def test_diverged_run_does_not_replace_its_earlier_state():
    run, path = train_run(make_small_config(), 100), Path("agent.safetensors")
    agent_file.save_run(run, path)
    run.learner.q[:] = float("nan")
    with pytest.raises(DivergedError):
        TrainingLoop(run).run_to_end()
    with pytest.raises(OverwriteError, match="diverged"):
        agent_file.save_run(run, path)


def test_run_that_cannot_be_autosaved_exits_with_status_1():
    Path("state").write_text("a file at the state directory's path")
    status, _, errors = run_in_process("train", "FrozenLake-v1", "q-learning", "--steps", 20)
    assert status == 1
    assert "was not saved" in errors
