"""Kill a process at random times while it saves, and check that the agent file is intact after each kill.

    python benchmarks/kills.py [KILLS]

It forks, so it needs Linux or macOS.
"""

import argparse
import multiprocessing
import random
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rltui.core.errors import InputError
from rltui.run.config import Budget, create_config
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.storage import agent_file

STEPS_BETWEEN_SAVES = 100
FIRST_SAVE_TIMEOUT_SECONDS = 120


class KillCounts(NamedTuple):
    intact_count: int  # Kills after which the file loaded, and matched the reference run at the same step.
    partial_file_count: int  # Kills that left a partially written temporary file.


def save_repeatedly(path: Path, connection: Connection) -> None:
    """Send the duration of the first save on `connection`, then train and save to `path` while the parent is alive."""
    run, parent = agent_file.AgentFile(path).resume_run(), multiprocessing.parent_process()
    start_time = time.perf_counter()
    agent_file.save_run(run, path)
    connection.send(time.perf_counter() - start_time)
    while parent and parent.is_alive():
        TrainingLoop(run).advance(Budget(run.steps + STEPS_BETWEEN_SAVES))
        agent_file.save_run(run, path)


def kill_during_save(path: Path, rng: random.Random) -> None:
    context = multiprocessing.get_context("fork")
    parent_connection, child_connection = context.Pipe()
    process = context.Process(target=save_repeatedly, args=(path, child_connection))
    process.start()
    try:
        if not parent_connection.poll(FIRST_SAVE_TIMEOUT_SECONDS):
            raise TimeoutError(f"The child process did not save within {FIRST_SAVE_TIMEOUT_SECONDS} s.")
        time.sleep(rng.uniform(0, 3) * parent_connection.recv())
    finally:
        process.kill()
        process.join()


def is_agent_intact(path: Path, reference_run: Run) -> bool:
    try:
        loaded_run = agent_file.AgentFile(path).resume_run()
    except InputError:
        return False
    TrainingLoop(reference_run).advance(Budget(loaded_run.steps))
    actual_q, expected_q = loaded_run.get_policy().arrays["q"], reference_run.get_policy().arrays["q"]
    return loaded_run.steps == reference_run.steps and np.array_equal(actual_q, expected_q)


def run_kill_trials(kill_count: int, directory: Path) -> KillCounts:
    """Run up to `kill_count` trials in `directory`, stopping at the first that corrupts the agent file."""
    params = {"bins": 12, "evaluate_every": 10**9}
    reference_run = Run(create_config("CartPole-v1", "q-learning", params=params, budget=Budget(10**9)))
    TrainingLoop(reference_run).advance(Budget(STEPS_BETWEEN_SAVES))
    path, rng, intact_count = directory / "agent.safetensors", random.Random(0), 0
    agent_file.save_run(reference_run, path)
    while intact_count < kill_count:
        kill_during_save(path, rng)
        if not is_agent_intact(path, reference_run):
            break
        intact_count += 1
    return KillCounts(intact_count, len(list(directory.glob(".*.partial"))))


def main() -> int:
    parser = argparse.ArgumentParser(description="Kill a process at random times while it saves.")
    parser.add_argument("kills", type=int, nargs="?", default=200)
    kill_count = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as directory:
        counts = run_kill_trials(kill_count, Path(directory))
    print(
        f"{counts.intact_count} of {kill_count} kills left an intact agent; "
        f"{counts.partial_file_count} occurred while a file was being written."
    )
    return int(counts.intact_count < kill_count)


if __name__ == "__main__":
    raise SystemExit(main())
