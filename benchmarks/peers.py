"""Compare the time to solve of rltui and Stable-Baselines3 in separate processes, on five held-out seeds.

python benchmarks/peers.py [--jobs N] [--max-seconds S] [WORD ...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from common import HELD_OUT_SEEDS, evaluate_on_gymnasium, print_table

import rltui
from rltui import registry
from rltui.utils.formatting import format_abbreviated

TASKS = [
    "CartPole-v1 ppo",
    "CartPole-v1 dqn",
    "MountainCar-v0 dqn",
    "Acrobot-v1 ppo",
    "Pendulum-v1 sac",
    "LunarLander-v3 ppo",
]
RunRecord = dict[str, Any]


def run_timed_process(*arguments: object) -> RunRecord:
    """Run Python with `arguments`, and return its last line of output as JSON, with "process_seconds" added."""
    start_time = time.perf_counter()
    process = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True)
    record = json.loads(process.stdout.splitlines()[-1])
    return record | {"process_seconds": time.perf_counter() - start_time - record.get("extra_seconds", 0)}


def train_with_both_libraries(task: str, seed: int, max_seconds: float) -> tuple[RunRecord, RunRecord]:
    """Return rltui's record and Stable-Baselines3's. `max_seconds` limits the latter's training time."""
    env, algorithm = task.split()
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "agent.safetensors")
        options = ("--seed", seed, "--until-solved", "--save", path, "--json")
        rltui_record = run_timed_process("-m", "rltui", "train", env, algorithm, *options)
        rltui_record["score"] = evaluate_on_gymnasium(env, rltui.load(path).act, 30, seed)
    reward_threshold = registry.get_env_definition(env).reward_threshold
    sb3_script = Path(__file__).with_name("baselines.py")
    return rltui_record, run_timed_process(sb3_script, env, algorithm, seed, reward_threshold, max_seconds)


def compute_median(records: Sequence[RunRecord], key: str) -> float:
    return median(record[key] for record in records)


def count_solved(records: Sequence[RunRecord]) -> int:
    return sum(record["solved"] for record in records)


def format_cells(records: Sequence[RunRecord]) -> list[str]:
    medians = (compute_median(records, key) for key in ("train_seconds", "process_seconds", "steps", "score"))
    return [f"{count_solved(records)}/{len(records)}", *map(format_abbreviated, medians)]


def format_rows(task: str, results: list[tuple[RunRecord, RunRecord]]) -> list[list[object]]:
    rltui_records, sb3_records = zip(*results, strict=True)
    # An unsolved run counts with the time that it used, which is a lower bound on its time to solve.
    speedup = compute_median(sb3_records, "train_seconds") / compute_median(rltui_records, "train_seconds")
    prefix = "over " if count_solved(sb3_records) <= len(sb3_records) // 2 else ""
    return [
        [task, "rltui", *format_cells(rltui_records), f"**{prefix}{speedup:.1f}×**"],
        ["", "SB3", *format_cells(sb3_records), ""],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--max-seconds", type=float, default=3600, help="training time limit of an SB3 run")
    options = parser.parse_args()
    tasks = [task for task in TASKS if any(word in task for word in options.words)]
    with ThreadPoolExecutor(options.jobs) as pool:
        futures = {
            task: [
                pool.submit(train_with_both_libraries, task, seed, options.max_seconds) for seed in HELD_OUT_SEEDS[:5]
            ]
            for task in tasks
        }
        print_table(
            ["task", "", "solved", "learning, s", "whole process, s", "steps", "on Gymnasium", "sooner"],
            (
                row
                for task, task_futures in futures.items()
                for row in format_rows(task, [future.result() for future in task_futures])
            ),
        )


if __name__ == "__main__":
    main()
