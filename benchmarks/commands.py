"""Time the command line and the Python API: startup, single calls and sweeps. Linux only.

python benchmarks/commands.py
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path

from common import print_table

import rltui


def measure_command(arguments: str, directory: str) -> tuple[float, float]:
    """Run `rltui ARGUMENTS` in `directory`. Returns the elapsed seconds and the largest process's peak MB."""
    start_time = time.perf_counter()
    command, variables = [sys.executable, "-m", "rltui", *arguments.split()], os.environ | {"XDG_STATE_HOME": directory}
    process = subprocess.Popen(
        command, cwd=directory, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise RuntimeError(f"rltui {arguments} failed with wait status {process.returncode}")
    return time.perf_counter() - start_time, usage.ru_maxrss / 1024


def generate_rows(directory: str) -> Iterator[tuple[str, str]]:
    def measure_row(arguments: str, label: str = "") -> tuple[str, str]:
        return label or f"`rltui {arguments}`", "{:.2f} s, {:.0f} MB".format(*measure_command(arguments, directory))

    yield measure_row("--help")
    yield measure_row("train CartPole-v1 q-learning --save table")
    yield measure_row("train MountainCar-v0 dqn --save network")
    yield measure_row("eval network")
    yield measure_row(
        "train MountainCar-v0 q-learning --set bins=1000 --steps 1e6 --save ./wide.safetensors",
        "train and save a million states",
    )
    yield measure_row("export wide.safetensors", "export them")
    for number in range(1000):
        Path(directory, f"saved_agents/{number}.safetensors").hardlink_to(
            Path(directory, "saved_agents/table.safetensors")
        )
    yield measure_row("list agents", "list 1,000 agents")
    yield measure_row("eval saved_agents --csv", "score 1,000 agents")

    sweep = "sweep FrozenLake-v1 q-learning --grid gamma=0.9,0.95,0.99,0.995,0.999 --grid learning_rate=0.1,0.2,0.3,0.5"
    (small_seconds, small_mb), (parallel_seconds, parallel_mb), (serial_seconds, _) = (
        measure_command(f"{sweep} --seeds {seeds} --jobs {jobs} --out {seeds}-{jobs}", directory)
        for seeds, jobs in ((5, 2), (50, 2), (50, 1))
    )
    yield "a sweep of 100 FrozenLake runs, two processes", f"{small_seconds:.1f} s, {small_mb:.0f} MB"
    yield "of 1,000", f"{parallel_seconds:.1f} s, {parallel_mb:.0f} MB"
    speedup = serial_seconds / parallel_seconds
    yield "of 1,000, one process", f"{serial_seconds:.1f} s: two are {speedup:.2f}× as fast"

    for name, observation in (("table", [0.0, 0.0, 0.01, 0.0]), ("network", [-0.5, 0.0])):
        agent = rltui.load(Path(directory, f"saved_agents/{name}.safetensors"))
        seconds = min(timeit.repeat(lambda: agent.act(observation), number=1000))  # noqa: B023
        yield f"one `act` call, {name}", f"{seconds * 1000:.0f} µs"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        print_table(["", "measured"], generate_rows(temporary_directory))
