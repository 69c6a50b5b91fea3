"""Environments in worker processes."""

import json
import multiprocessing
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import rltui
from rltui.envs import env_workers
from rltui.run.config import Budget, create_config
from rltui.run.training_loop import TrainingLoop
from rltui.run.worker_count import select_worker_count
from rltui.storage import agent_file
from tests.support.commands import run_in_process
from tests.support.runs import compute_fingerprint, train_run

ENV_SOURCE = """
import os
import time

import gymnasium as gym
import numpy as np


class WalkEnv(gym.Env):
    observation_space, action_space = gym.spaces.Box(-9, 9, (1,), np.float64), gym.spaces.Discrete(3)

    def __init__(self, failure=""):
        self.failure, self.step_count = failure, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = self.np_random.normal(size=1)
        return self.position, {}

    def action_masks(self):
        return np.array([True, self.position[0] > 0, True])

    def step(self, action):
        self.step_count += 1
        if self.step_count == 80 and self.failure:
            {"exit": lambda: os._exit(3), "hang": lambda: time.sleep(60), "raise": lambda: 1 / 0}[self.failure]()
        self.position = self.position + action - 1 + self.np_random.normal(size=1)
        return self.position, -abs(self.position[0]), abs(self.position[0]) > 3, False, {}
"""
ENV_NAME = "walk.py:WalkEnv"


@pytest.fixture(autouse=True)
def env_file(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("walk.py").write_text(ENV_SOURCE)


def test_results_and_resuming_do_not_depend_on_the_number_of_jobs():
    params = {"width": 8, "copies": 3, "batch_size": 8, "warmup": 20, "evaluate_every": 90}
    env = f"{ENV_NAME} | gymnasium.wrappers:NormalizeObservation"
    config = create_config(env, "dqn", params=params, env_args={"max_episode_steps": 9}, budget=Budget(270))
    expected = compute_fingerprint(train_run(config.with_jobs(1)))
    with closing(train_run(config.with_jobs(2), 100)) as run:
        assert len(multiprocessing.active_children()) >= 2
        agent_file.save_run(run, Path("agent.safetensors"))
        TrainingLoop(run).run_to_end()
        assert compute_fingerprint(run) == expected
    with closing(agent_file.AgentFile(Path("agent.safetensors")).resume_run(env, jobs=3)) as resumed:
        TrainingLoop(resumed).run_to_end()
        assert compute_fingerprint(resumed) == expected


@pytest.mark.parametrize(
    ("failure", "message"),
    [("exit", "worker process died"), ("hang", "did not answer within"), ("raise", "ZeroDivisionError")],
)
def test_failed_worker_gives_an_error_and_a_saved_run(failure, message, monkeypatch):
    monkeypatch.setattr(env_workers, "MIN_TIMEOUT_SECONDS", 2)
    options = ("--jobs", 2, "--set", "copies=2", "--set", "evaluate_every=1000", "--env-arg", f"failure={failure}")
    status, _, errors = run_in_process("train", ENV_NAME, "a2c", *options, "--save", "agent")
    assert (status, message in errors) == (1, True), errors
    assert rltui.load("agent").steps == 158


def test_script_without_a_main_guard_runs_once_with_its_own_class():
    call = "\nimport rltui\nprint(rltui.train(WalkEnv, 'a2c', steps=64, jobs=2).steps)"
    Path("script.py").write_text(ENV_SOURCE + call)
    assert json.loads(subprocess.run([sys.executable, "script.py"], capture_output=True, check=True).stdout) == 64


def test_only_slow_environments_get_workers_by_default(monkeypatch):
    monkeypatch.setattr("rltui.utils.system.get_core_count", lambda: 64)
    monkeypatch.setattr(multiprocessing, "parent_process", lambda: None)
    config = create_config(ENV_NAME, "ppo")
    fast, slow = (replace(config, definition=replace(config.definition, step_seconds=time)) for time in (1e-5, 5e-3))
    assert [select_worker_count(fast), select_worker_count(slow)] == [1, config.params["copies"]]
    monkeypatch.setenv("RLTUI_MAX_WORKERS", "3")
    assert select_worker_count(fast.with_jobs(5)) == 3
