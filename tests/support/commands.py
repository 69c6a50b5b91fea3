"""Helpers that run rltui commands."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from rltui import cli
from rltui.storage import agent_file
from rltui.utils import system

RLTUI_COMMAND = (sys.executable, "-m", "rltui")
COMMAND_TIMEOUT_SECONDS = 180  # The first run after a change compiles the kernels.
# A run that random exploration solves with any positive gamma, and never with gamma 0.
DETERMINISTIC_LAKE_ARGUMENTS = (
    *("FrozenLake-v1", "q-learning", "--env-arg=is_slippery=false", "--steps=20000"),
    *("--set=epsilon=1", "--set=initial_q=0", "--set=termination_penalty=0"),
)


def run_rltui(*arguments, **environment_variables):
    """Run `rltui ARGUMENTS` in a subprocess, with the extra `environment_variables`."""
    command = [*RLTUI_COMMAND, *map(str, arguments)]
    return subprocess.run(
        command,
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        env=os.environ | environment_variables,
        timeout=COMMAND_TIMEOUT_SECONDS,
    )


def run_json_command(*arguments, **environment_variables):
    """Run `rltui ARGUMENTS --json` in a subprocess, assert that it succeeds, and return its records."""
    result = run_rltui(*arguments, "--json", **environment_variables)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def run_in_process(*arguments):
    """Run `rltui ARGUMENTS` in this process, which saves a second of imports. Return `(status, stdout, stderr)`."""
    stdout, stderr = io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(system, "redirect_output", lambda _: None)
        patch.setattr(system, "install_signal_handler", lambda _: None)
        patch.setattr(system, "supports_utf8", lambda: True)
        patch.setattr(sys, "__stdout__", stdout)
        patch.setattr(sys, "__stderr__", stderr)
        status = cli.run_command([str(argument) for argument in arguments])
    return status, stdout.getvalue(), stderr.getvalue()


def save_agent(run, name):
    """Save `run` as NAME.safetensors under the working directory, and return that relative path as a string."""
    path = Path(f"{name}.safetensors")
    path.parent.mkdir(parents=True, exist_ok=True)
    agent_file.save_run(run, path)
    return str(path)
