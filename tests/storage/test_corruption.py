"""Corrupted agent files, and processes killed during a save."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rltui.core.errors import InputError
from rltui.storage import safetensors_io
from rltui.storage.agent_file import AgentFile
from tests.support import mutants
from tests.support.commands import COMMAND_TIMEOUT_SECONDS

ROOT = Path(__file__).parents[2]


def run_python(*arguments):
    variables = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=variables, timeout=COMMAND_TIMEOUT_SECONDS
    )


@pytest.mark.parametrize(
    "algorithms", ["q-learning monte-carlo sarsa-lambda dyna-q tile-sarsa policy-iteration", "dqn ppo sac"]
)
def test_mutated_agent_either_trains_or_is_rejected(algorithms):
    result = run_python("-m", "tests.support.mutants", "100", *algorithms.split())
    assert result.returncode == 0, f"{Path('last-case.txt').read_text()}\n{result.stderr}"
    assert result.stdout == "rejected trained\n", result.stdout


@pytest.mark.parametrize(
    ("algorithm", "name", "number"),
    [
        ("q-learning", "learner.next_action", 2),
        ("dyna-q", "learner.model.next_states", 3),
        ("policy-iteration", "learner.actions", 4),
        ("tile-sarsa", "env.metrics.statistics.observation_reservoir", np.nan),
        ("dqn", "learner.replay_buffer.arrays.actions", -1),
        ("dqn", "learner.pending_gradient_steps", 1e9),
        ("ppo", "learner.rollout_buffer.arrays.actions", 2),
        ("ppo", "learner.rollout_buffer.num_vector_steps", 255),
        ("sac", "learner.log_alpha_scale", 1e9),
    ],
)
def test_out_of_range_state_is_rejected_on_resume(algorithm, name, number):
    record, arrays = mutants.save_base_agent(algorithm)
    safetensors_io.write_file(mutants.MUTANT_PATH, record, arrays | {name: np.full_like(arrays[name], number)})
    with pytest.raises(InputError, match="is damaged"):
        AgentFile(mutants.MUTANT_PATH).resume_run()


@pytest.mark.skipif(os.name != "posix", reason="os.fork requires POSIX.")
def test_save_is_atomic_when_process_is_killed():
    result = run_python(ROOT / "benchmarks" / "kills.py", "8")
    assert result.stdout.startswith("8 of 8 kills left an intact agent"), result.stdout + result.stderr
