"""Time the continuous-control presets, beside the time that Stable-Baselines3's PPO takes for a million steps.

python benchmarks/control.py [--seeds N] [--max-seconds S] [WORD ...]. Linux only.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

from common import HELD_OUT_SEEDS, print_table

from rltui.utils.formatting import format_abbreviated

TASKS = {
    "Hopper-v5": "sac",
    "HalfCheetah-v5": "sac",
    "Walker2d-v5": "sac",
    "BipedalWalker-v3": "ppo",
    "Reacher-v5": "td3",
    "Pusher-v5": "sac",
}
SHORT_TASKS = ("Reacher-v5", "Pusher-v5")
SB3_STEPS = 6_144  # Three rollouts and their updates.


def measure_sb3_step_rate(env_id: str) -> float:
    """Return the steps per second of PPO with its default hyperparameters."""
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", env_id, seed=0, device="cpu")
    start_time = time.perf_counter()
    model.learn(SB3_STEPS)
    return SB3_STEPS / (time.perf_counter() - start_time)


def read_memory_mb(process_id: int) -> float:
    """Return the resident memory of a process and of its descendants."""
    with suppress(OSError):
        directory = Path(f"/proc/{process_id}")
        child_ids = [int(word) for path in directory.glob("task/*/children") for word in path.read_text().split()]
        return int((directory / "statm").read_text().split()[1]) * 4096 / 1e6 + sum(map(read_memory_mb, child_ids))
    return 0


def train_until_solved(env_id: str, seed: int, max_seconds: float) -> dict[str, Any]:
    """Time the whole command, for at most `max_seconds`. Then score its policy again, on new episodes."""
    with tempfile.TemporaryDirectory() as directory:
        rltui, path = [sys.executable, "-m", "rltui"], str(Path(directory, "agent.safetensors"))
        options = ["--seed", str(seed), "--until-solved", "--save", path, "--json"]
        start_time, peak_mb = time.perf_counter(), 0.0
        process = subprocess.Popen(
            [*rltui, "train", env_id, TASKS[env_id], *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        while process.poll() is None and time.perf_counter() < start_time + max_seconds:
            peak_mb = max(peak_mb, read_memory_mb(process.pid))
            time.sleep(0.5)
        seconds = time.perf_counter() - start_time
        process.send_signal(signal.SIGINT)
        record = json.loads(process.communicate()[0])
        episode_count = 200 if env_id in SHORT_TASKS else 10
        output = subprocess.check_output([*rltui, "eval", path, "--episodes", str(episode_count), "--json"])
        record |= {"score": json.loads(output)["score"], "solved": record["solved"] and not process.returncode}
    print(env_id, seed, record["solved"], record["steps"], round(seconds), record["score"], file=sys.stderr)
    return record | {"seconds": seconds, "memory_mb": peak_mb}


def generate_rows(env_ids: list[str], seed_count: int, max_seconds: float) -> Iterator[list[object]]:
    for env_id in env_ids:
        step_rate = measure_sb3_step_rate(env_id)
        records = [train_until_solved(env_id, seed, max_seconds) for seed in HELD_OUT_SEEDS[:seed_count]]
        # An unsolved run counts as never solved.
        median_seconds = median(record["seconds"] if record["solved"] else float("inf") for record in records)
        yield [
            f"{env_id} {TASKS[env_id]}",
            f"{sum(record['solved'] for record in records)}/{len(records)}",
            ", ".join(f"{record['seconds']:.0f}{'' if record['solved'] else '+'}" for record in records),
            ", ".join(f"{record['score']:.4g}" for record in records),
            format_abbreviated(median(record["steps"] for record in records)),
            f"{max(record['memory_mb'] for record in records):.0f}",
            f"{step_rate:,.0f}",
            f"**{1e6 / step_rate / median_seconds:.1f}×**" if median_seconds < float("inf") else "",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--max-seconds", type=float, default=900)
    options = parser.parse_args()
    env_ids = [env_id for env_id in TASKS if any(word in env_id for word in options.words)]
    headings = ["task", "solved", "seconds", "scores", "steps", "MB", "SB3, steps/s", "sooner"]
    print_table(headings, generate_rows(env_ids, options.seeds, options.max_seconds))


if __name__ == "__main__":
    main()
