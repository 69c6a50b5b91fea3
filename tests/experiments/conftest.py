"""A custom environment in two source files, which a test can block or fail through flag files."""

import subprocess
import sys
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from pathlib import Path

import pytest

from rltui.experiments.worker_pool import WorkerConfig
from tests.support.commands import RLTUI_COMMAND

CORRIDOR_SOURCE = '''
import os
import time
from pathlib import Path

import gymnasium as gym
from corridor_constants import FLAG_DIRECTORY, LENGTH

FLAG_DIRECTORY = Path(FLAG_DIRECTORY)


class Corridor(gym.Env):
    """Records the ID of each process that steps it, and blocks or fails while a flag file exists."""

    observation_space, action_space = gym.spaces.Discrete(LENGTH), gym.spaces.Discrete(2)

    total_steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = self.episode_steps = 0
        return 0, {}

    def step(self, action):
        self.total_steps += 1
        if self.total_steps % 100 == 0:  # Not on the first steps, which the command takes to inspect the environment.
            self.check_flags()
        self.episode_steps += 1
        self.position = max(self.position + (1 if action else -1), 0)
        terminated = self.position == LENGTH - 1
        return self.position, terminated - 0.1 * self.np_random.random(), terminated, self.episode_steps == 8, {}

    def check_flags(self):
        (FLAG_DIRECTORY / f"stepped-{os.getpid()}").touch()
        results_path = Path("out/results.jsonl")
        is_midway = results_path.exists() and len(results_path.read_text().splitlines()) >= 2
        while (FLAG_DIRECTORY / "block").exists() or (is_midway and (FLAG_DIRECTORY / "block-midway").exists()):
            (FLAG_DIRECTORY / f"blocked-{os.getpid()}").touch()
            time.sleep(0.01)
        if (FLAG_DIRECTORY / "fail").exists():
            raise OSError("simulated failure")


class CrashingCorridor(Corridor):
    def check_flags(self):
        os._exit(9)


class FailingCorridor(Corridor):
    def check_flags(self):
        raise OSError("simulated failure")
'''


class CorridorFixture:
    """Writes the environment's source files, and holds the paths of its flag files."""

    sweep_arguments = ("sweep", "corridor.py:Corridor", "q-learning", "--steps=300", "--grid=learning_rate=0.1,0.5")

    def __init__(self):
        self._flag_directory = Path("flags").absolute()
        self._flag_directory.mkdir()
        self.block_flag = self._flag_directory / "block"
        self.block_midway_flag = self._flag_directory / "block-midway"
        self.fail_flag = self._flag_directory / "fail"
        Path("corridor.py").write_text(CORRIDOR_SOURCE)
        Path("corridor_constants.py").write_text(f"LENGTH, FLAG_DIRECTORY = 4, {str(self._flag_directory)!r}")

    def get_process_ids(self, event):
        """Return the IDs of the processes that recorded `event`: "stepped" or "blocked"."""
        return {int(path.name.partition("-")[2]) for path in self._flag_directory.glob(f"{event}-*")}


@pytest.fixture
def corridor(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield CorridorFixture()
    sys.modules.pop("corridor_constants", None)


class InlineExecutor(Executor):
    """Runs each job in this process, as it is submitted."""

    def submit(self, function, job):
        future = Future()
        future.set_result(function(job))
        return future


@pytest.fixture
def inline_executor(monkeypatch):
    """Replaces both local and cluster workers, which take seconds to start."""
    executor = InlineExecutor()
    monkeypatch.setattr(WorkerConfig, "start_executor", lambda _: nullcontext((executor, 1)))
    return executor


@pytest.fixture
def start_process():
    """A function that starts a process in its own process group. Any still running are killed at teardown."""
    processes = []

    def start_process(*arguments, program=RLTUI_COMMAND, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL} | options
        command = [*program, *map(str, arguments)]
        processes.append(subprocess.Popen(command, text=True, start_new_session=True, **options))
        return processes[-1]

    yield start_process
    for process in reversed(processes):
        with process:
            process.kill()
