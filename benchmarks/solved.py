"""Train each required environment-algorithm pair with its defaults, on ten held-out seeds.

python benchmarks/solved.py [--jobs N] [WORD ...]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from statistics import median
from typing import NamedTuple

from common import HELD_OUT_SEEDS, evaluate_on_gymnasium, print_table

from rltui.api import Agent
from rltui.run.callbacks import StopOnRewardThreshold
from rltui.run.config import create_config
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.utils.formatting import format_abbreviated, format_number

PAIRS = [
    "FrozenLake-v1 q-learning", "FrozenLake8x8-v1 q-learning", "CliffWalking-v1 q-learning", "Taxi-v4 q-learning",
    "Blackjack-v1 monte-carlo", "CartPole-v1 q-learning", "MountainCar-v0 q-learning", "MountainCar-v0 tile-sarsa",
    "CartPole-v1 dqn", "MountainCar-v0 dqn", "Acrobot-v1 dqn", "CartPole-v1 reinforce", "CartPole-v1 a2c",
    "CartPole-v1 ppo", "Acrobot-v1 ppo", "Pendulum-v1 ppo", "Pendulum-v1 sac", "MountainCarContinuous-v0 sac",
    "LunarLander-v3 dqn", "LunarLander-v3 ppo",
]  # fmt: skip


class TrainingResult(NamedTuple):
    """The first three fields describe the run when it was first solved, or at its end if it never was."""

    solved: bool
    steps: int
    train_seconds: float
    solved_at_end: bool
    total_train_seconds: float
    gymnasium_score: float


def train_pair(pair: str, seed: int) -> TrainingResult:
    env, algorithm = pair.split()
    run = Run(create_config(env, algorithm, seed=seed))
    TrainingLoop(run, [StopOnRewardThreshold(run)]).run_to_end()
    solved, steps, train_seconds = run.is_solved_by(run.evaluate_policy()), run.steps, run.train_seconds
    TrainingLoop(run).run_to_end()
    act, episodes = (cache(Agent(run).act), 20_000) if env.startswith("Blackjack") else (Agent(run).act, 30)
    return TrainingResult(
        solved,
        steps,
        train_seconds,
        run.is_solved_by(run.evaluate_policy()),
        run.train_seconds,
        evaluate_on_gymnasium(env, act, episodes, seed),
    )


def format_row(pair: str, results: list[TrainingResult]) -> list[object]:
    solved, steps, seconds, solved_at_end, total_seconds, scores = zip(*results, strict=True)
    solved_counts = (f"{sum(flags)}/{len(results)}" for flags in (solved, solved_at_end))
    return [
        pair,
        *solved_counts,
        format_abbreviated(median(steps)),
        format_abbreviated(median(seconds), 2),
        format_abbreviated(median(total_seconds), 2),
        format_number(median(scores)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    pairs = [pair for pair in PAIRS if any(word in pair for word in options.words)]
    with ProcessPoolExecutor(options.jobs) as pool:
        futures = {pair: [pool.submit(train_pair, pair, seed) for seed in HELD_OUT_SEEDS] for pair in pairs}
        print_table(
            ["pair", "solved", "at the end", "steps to solved", "seconds to solved", "whole run, s", "on Gymnasium"],
            (format_row(pair, [future.result() for future in pair_futures]) for pair, pair_futures in futures.items()),
        )


if __name__ == "__main__":
    main()
