"""Time `rltui train --jobs 2` against one job, on an environment of 5 ms a step."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import print_table

ENV = f"{Path(__file__).with_name('own_tasks.py')}:make_slow_env"
STEPS = 3_072


def time_training(algorithm: str, busy: bool, jobs: int) -> tuple[float, float, float]:
    """Return the seconds of learning and of the whole process, and the score."""
    with tempfile.TemporaryDirectory() as directory:
        arguments = ["--env-arg", f"busy={json.dumps(busy)}", "--env-arg", "max_episode_steps=10", "--steps", STEPS]
        arguments += ["--jobs", jobs, "--save", Path(directory, "agent.safetensors"), "--json"]
        start_time = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-m", "rltui", "train", ENV, algorithm, *map(str, arguments)])
    record = json.loads(output)
    return record["train_seconds"], time.perf_counter() - start_time, record["score"]


def compare_jobs(algorithm: str, busy: bool) -> list[str]:
    single, parallel = (time_training(algorithm, busy, jobs) for jobs in (1, 2))
    assert single[2] == parallel[2], "the score depends on the number of jobs"
    ratios = (f"{one:.1f} / {two:.1f} = **{one / two:.2f}×**" for one, two in zip(single[:2], parallel, strict=False))
    return [f"{algorithm}, {'computing' if busy else 'waiting'}", *ratios]


if __name__ == "__main__":
    cases = (("ppo", True), ("dqn", True), ("ppo", False))
    print_table(["one job / two", "learning, s", "whole process, s"], (compare_jobs(*case) for case in cases))
