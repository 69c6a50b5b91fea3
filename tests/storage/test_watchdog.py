"""Stopping a run whose environment is blocked or slow."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from rltui import load
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.session.thread import TrainerThread
from rltui.session.trainer import Trainer
from rltui.storage import run_ipc, watchdog
from rltui.storage.agent_file import AgentFile
from tests.support.app import async_test, run_test_app
from tests.support.commands import COMMAND_TIMEOUT_SECONDS, RLTUI_COMMAND, run_in_process
from tests.support.runs import compute_fingerprint, make_small_config
from tests.support.terminal import wait_until
from tests.support.toys import RandomWalkEnv

BLOCKING_ENV_SOURCE = """
import os, pathlib, time
from rltui.storage import watchdog
from rltui.utils import log_file
import gymnasium as gym

class Blocking(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)
    step_count = 0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self.step_count += 1
        if str(self.step_count) == os.environ.get("BLOCKING_STEP"):
            watchdog.MIN_TIMEOUT_SECONDS = 0.1
            print("x" * 3 * log_file.MAX_LOG_BYTES, "last line", flush=True)
            pathlib.Path("blocked").touch()
            while True:
                try:
                    time.sleep(1000)
                except BaseException:
                    pass
        return 0, 0.0, True, False, {}
"""


class CallDelay:
    """Delays calls to `method_name` of the environments from `make_env`, once `is_active()`."""

    def __init__(self, method_name, seconds):
        self.method_name, self.seconds = method_name, seconds
        self.is_active = lambda: False
        self.started, self.released = threading.Event(), threading.Event()

    def make_env(self):
        env = RandomWalkEnv()
        method = getattr(env, self.method_name)

        def call_with_delay(*arguments, **options):
            if self.is_active():
                self.started.set()
                self.released.wait(self.seconds)
            return method(*arguments, **options)

        setattr(env, self.method_name, call_with_delay)
        return env


@pytest.fixture(autouse=True)
def short_timeout(monkeypatch):
    monkeypatch.setattr(watchdog, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(watchdog, "MIN_TIMEOUT_SECONDS", 0.2)


def start_delayed_run(delay, algorithm, is_active):
    run = Run(make_small_config(delay.make_env, algorithm, steps=10**9, evaluate_every=600))
    delay.is_active = lambda: is_active(run)
    thread = TrainerThread("max", lambda *_: None, lambda _: None)
    thread.start()
    thread.submit_command(lambda trainer: trainer.open_run(lambda: run))
    thread.submit_command(Trainer.start_training)
    assert delay.started.wait(COMMAND_TIMEOUT_SECONDS)
    return thread, run


def resume_without_delay(path, delay):
    delay.is_active = lambda: False
    return AgentFile(path).resume_run(delay.make_env)


def assert_resumes_exactly(resumed):
    uninterrupted, target = Run(resumed.config), Budget(resumed.steps + 60)
    for run in (resumed, uninterrupted):
        TrainingLoop(run).advance(target)
    assert compute_fingerprint(resumed) == compute_fingerprint(uninterrupted)


@pytest.mark.parametrize(("method_name", "algorithm"), [("step", "dqn"), ("reset", "q-learning")])
def test_run_blocked_in_training_is_saved_with_all_its_steps(method_name, algorithm):
    delay = CallDelay(method_name, 60)
    thread, run = start_delayed_run(delay, algorithm, lambda run: run.steps >= 100)
    resumed = resume_without_delay(thread.close(5).autosave_path, delay)
    assert (resumed.steps, resumed.needs_reset) == (run.steps, True)
    delay.released.set()
    TrainingLoop(resumed).advance(Budget(300))
    assert resumed.steps >= 300


def test_run_blocked_in_evaluation_is_handed_over_and_resumes_exactly():
    delay = CallDelay("step", 60)
    thread, _ = start_delayed_run(delay, "q-learning", lambda run: run.evaluation_due)
    (path,) = run_ipc.list_running()
    run_ipc.request_handover(path)
    assert thread.close(5).taken_over
    delay.released.set()
    assert_resumes_exactly(resume_without_delay(path, delay))


@pytest.mark.parametrize("algorithm", ["q-learning", "dqn"])
def test_environment_that_becomes_slow_stops_within_the_chunk_and_resumes_exactly(algorithm):
    delay = CallDelay("step", 0.03)
    thread, _ = start_delayed_run(delay, algorithm, lambda run: run.steps >= 300)
    resumed = resume_without_delay(thread.close(5).autosave_path, delay)
    assert resumed.steps < 312
    assert_resumes_exactly(resumed)


@async_test
async def test_quit_key_exits_while_the_environment_is_blocked():
    delay = CallDelay("step", 60)
    config = make_small_config(delay.make_env, steps=10**9)
    run = Run(config)
    delay.is_active = lambda: run.steps >= 100
    async with run_test_app(config, run=run, start=True, speed="max") as driver:
        await driver.wait_until(delay.started.is_set)
        await driver.press_keys("q")
        await driver.wait_for_exit()
    delay.released.set()
    assert load(driver.app.exit_result.autosave_path).steps == 100


def interrupt_when_blocked(signal_number, blocking_step, *arguments):
    """Run `rltui ARGUMENTS`, send `signal_number` once it blocks, and return its exit status and stdout."""
    variables = os.environ | {"BLOCKING_STEP": str(blocking_step)}
    with subprocess.Popen([*RLTUI_COMMAND, *arguments], stdout=subprocess.PIPE, env=variables) as process:
        try:
            wait_until(Path("blocked").exists)
            Path("blocked").unlink()
            process.send_signal(signal_number)
            output = process.communicate(timeout=10)[0]
        finally:
            process.kill()
    return process.returncode, output


@pytest.mark.skipif(os.name != "posix", reason="Needs POSIX signals.")
def test_train_and_eval_exit_on_a_signal_while_blocked():
    Path("blocking.py").write_text(BLOCKING_ENV_SOURCE)
    arguments = ("train", "blocking.py:Blocking", "q-learning", "--set=evaluate_every=9000", "--save=agent", "--json")
    status, output = interrupt_when_blocked(signal.SIGTERM, 5001, *arguments, "--steps=9000")
    assert (status, json.loads(output)["steps"]) == (128 + signal.SIGTERM, 5000)
    log_bytes = next(Path("state").rglob("output.log")).read_bytes()
    assert len(log_bytes) <= 2**20
    assert b"last line" in log_bytes

    env_option = "--env=blocking.py:Blocking"
    assert interrupt_when_blocked(signal.SIGINT, 50, "eval", "agent", env_option)[0] == 128 + signal.SIGINT
    assert run_in_process("train", "--resume=agent", env_option, "--steps=10", "--save=agent")[0] == 0
    assert load("agent").steps == 5010
