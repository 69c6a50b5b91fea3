"""`rltui train`, run as a subprocess."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from rltui import load, train
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.storage import paths
from rltui.storage.agent_file import AgentFile
from tests.support.commands import COMMAND_TIMEOUT_SECONDS, RLTUI_COMMAND, run_json_command, run_rltui
from tests.support.runs import compute_fingerprint

posix_only = pytest.mark.skipif(os.name != "posix", reason="Needs POSIX signals and `ctypes.CDLL(None)`.")
WALK_ENV_SOURCE = """
import ctypes, os, pathlib, sys
import gymnasium as gym

class Walk(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)

    def __init__(self, noisy=False, fail_at=0):
        self.noisy, self.fail_at, self.steps = noisy, fail_at, 0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self.steps += 1
        if self.steps == 5000:  # Well after the random steps that rltui takes to inspect an environment.
            pathlib.Path("training-started").touch()
        if self.steps == self.fail_at:
            raise OSError("simulated failure")
        if self.noisy:
            print("from Python")
            print("from standard error", file=sys.stderr)
            libc = ctypes.CDLL(None)
            libc.puts(b"from C")
            libc.fflush(None)
        return action, float(action), action == 1, False, {}
"""


@pytest.fixture
def walk_env_id():
    Path("walk.py").write_text(WALK_ENV_SOURCE)
    return "walk.py:Walk"


def test_train_resume_eval_and_list_agree_with_the_python_api():
    options = ("--seed", 4, "--steps", 3000, "--set", "gamma=0.9", "--env-arg", "success_rate=0.8", "--save", "lake")
    (first_record,) = run_json_command("train", "frozenlake", "q-learning", *options)
    path = Path("saved_agents/lake.safetensors").absolute()
    assert first_record.keys() >= {"params", "episodes", "train_seconds", "score", "solved"}
    assert [first_record[key] for key in ("env", "algorithm", "seed", "steps")] == [
        "FrozenLake-v1",
        "q-learning",
        4,
        3000,
    ]
    assert (first_record["path"], first_record["params"]["gamma"]) == (str(path), 0.9)

    (resumed_record,) = run_json_command(
        "train", "--resume", "lake", "--steps", 2000, "--set", "gamma=0.95", "--save", "lake"
    )
    expected_agent = train(
        "FrozenLake-v1", "q-learning", seed=4, steps=3000, params={"gamma": 0.9}, env_args={"success_rate": 0.8}
    )
    expected_agent.train(steps=2000, params={"gamma": 0.95})
    assert (resumed_record["steps"], resumed_record["score"]) == (5000, expected_agent.score)
    assert compute_fingerprint(AgentFile(path).resume_run()) == compute_fingerprint(
        AgentFile(expected_agent.save("expected.safetensors")).resume_run()
    )

    assert [record["score"] for record in run_json_command("eval", "lake", "expected.safetensors")] == [
        expected_agent.score
    ] * 2
    listed_record = {record["path"]: record for record in run_json_command("list", "agents")}[str(path)]
    assert (listed_record["env"], listed_record["algorithm"], listed_record["steps"]) == (
        "FrozenLake-v1",
        "q-learning",
        5000,
    )


def test_dqn_run_is_identical_in_another_process():
    settings = ("--set", "warmup=50", "--set", "copies=4")
    result = run_rltui("train", "CartPole-v1", "dqn", "--steps", 400, *settings, "--save", "out/pole.safetensors")
    api_path = train("CartPole-v1", "dqn", steps=400, params={"warmup": 50, "copies": 4}).save("api.safetensors")
    cli_path = Path("out/pole.safetensors").absolute()
    assert result.returncode == 0
    assert all(
        "%  step" in line for line in result.stderr.splitlines()
    )  # Only progress lines, if kernels were compiled.
    assert "not solved" in result.stdout
    assert str(cli_path) in result.stdout
    assert compute_fingerprint(AgentFile(cli_path).resume_run()) == compute_fingerprint(
        AgentFile(api_path).resume_run()
    )


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_command_line_overrides_config_file(encoding, newline):
    text = 'env = "FrozenLake"\nalgorithm = "q-learning"\nseed = 7\nsteps = 9\n[params]\ngamma = 0.5\ninitial_q = 2\n'
    Path("run.toml").write_text(text, encoding=encoding, newline=newline)
    (record,) = run_json_command("train", "--config", "run.toml", "--episodes", 30, "--set", "gamma=0.8")
    assert (record["seed"], record["episodes"], record["params"]["gamma"], record["params"]["initial_q"]) == (
        7,
        30,
        0.8,
        2,
    )


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM"])
def test_interrupted_run_is_autosaved_and_resumes_exactly(walk_env_id, signal_name):
    command = [*RLTUI_COMMAND, "train", walk_env_id, "q-learning", "--steps", "1e12", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + COMMAND_TIMEOUT_SECONDS
            while not Path("training-started").exists() and process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.01)
            process.send_signal(getattr(signal, signal_name))
            output, errors = process.communicate(timeout=COMMAND_TIMEOUT_SECONDS)
        finally:
            process.kill()
    assert process.returncode == 128 + getattr(signal, signal_name), errors
    record = json.loads(output)
    assert f"--resume {record['autosave']}" in errors
    resumed = AgentFile(Path(record["autosave"])).resume_run(walk_env_id)
    assert resumed.steps == record["steps"] >= 5000
    uninterrupted = Run(resumed.config)
    for run in (resumed, uninterrupted):
        TrainingLoop(run).advance(Budget(record["steps"] + 50))
    assert compute_fingerprint(resumed) == compute_fingerprint(uninterrupted)


@posix_only
def test_environment_output_goes_to_the_log(walk_env_id):
    result = run_rltui("train", walk_env_id, "q-learning", "--steps", 20, "--env-arg", "noisy=true", "--json")
    assert (json.loads(result.stdout)["steps"], result.stderr) == (20, "")
    log_text = (paths.get_autosaves_directory() / "output.log").read_text()
    assert all(source in log_text for source in ("from Python", "from standard error", "from C"))


def test_failing_environment_exits_with_status_1_and_saves_the_run(walk_env_id):
    result = run_rltui("train", walk_env_id, "q-learning", "--steps", 500, "--env-arg", "fail_at=50", "--save", "walk")
    assert result.returncode == 1
    assert "simulated failure" in result.stderr
    assert "Traceback" not in result.stderr
    assert load("walk").steps == 49


def test_unwritable_home_directory_does_not_stop_a_run():
    Path("home").write_text("a file, so that nothing can be made inside it")
    unwritable_variables = dict.fromkeys(
        ("HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"), str(Path("home/user").absolute())
    )
    (record,) = run_json_command(
        "train", "FrozenLake-v1", "q-learning", "--steps", 100, "--save", "lake", **unwritable_variables
    )
    assert load(record["path"]).steps == 100
