"""Compare the defaults of rltui and Stable-Baselines3 at equal training time, on environments with no preset.

python benchmarks/general.py [--seconds S] [--seeds N] [WORD ...]
"""

import argparse
import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from common import HELD_OUT_SEEDS, print_table

import gymnasium as gym

import rltui
from rltui.envs import lookup
from rltui.run.config import create_config
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.utils.formatting import format_abbreviated, format_number

OWN_TASKS = Path(__file__).with_name("own_tasks.py")
TASKS = [
    ("InvertedPendulum-v5", "ppo"),
    ("InvertedDoublePendulum-v5", "sac"),
    ("Swimmer-v5", "ppo"),
    ("Ant-v5", "td3"),
    ("LunarLanderContinuous-v3", "sac"),
    ("MiniGrid-DoorKey-5x5-v0", "ppo"),
    (f"{OWN_TASKS}:Battery", "ppo"),
    (f"{OWN_TASKS}:Depots", "ppo"),
    (f"{OWN_TASKS}:Queues", "dqn"),
]
EVAL_EPISODES = 10


def make_env(name: str) -> gym.Env:
    """Stable-Baselines3 refuses MiniGrid's text, so both libraries get only its flattened view."""
    env = lookup.make_env(lookup.create_definition(name), {})
    if name.startswith("MiniGrid"):
        return gym.wrappers.FlattenObservation(gym.wrappers.FilterObservation(env, ["image"]))
    return env


def evaluate_policy(name: str, act: Callable[[Any], Any]) -> float:
    env, total_reward = make_env(name), 0.0
    for seed in range(EVAL_EPISODES):
        observation, done = env.reset(seed=seed)[0], False
        while not done:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total_reward, done = total_reward + float(reward), terminated or truncated
    return total_reward / EVAL_EPISODES


def train_rltui(name: str, algorithm: str, seconds: float, seed: int) -> tuple[float, int]:
    """The time includes inspection and periodic evaluations. A run that ends its default budget stops early."""
    rltui.train(partial(make_env, name), algorithm, steps=2_100)  # Loads the kernels.
    start_time = time.perf_counter()
    run = Run(create_config(partial(make_env, name), algorithm, seed=seed).with_jobs(1))
    TrainingLoop(run).advance(max_seconds=start_time + seconds - time.perf_counter())
    return evaluate_policy(name, rltui.Agent(run).act), run.steps


def train_sb3(name: str, algorithm: str, seconds: float, seed: int) -> tuple[float, int]:
    import stable_baselines3 as sb3
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    env = VecNormalize(DummyVecEnv([partial(make_env, name)]))
    model = getattr(sb3, algorithm.upper())("MlpPolicy", env, seed=seed, device="cpu")
    end_time = time.perf_counter() + seconds
    # DQN's exploration schedule depends on the budget, so it gets about what fits in the time.
    model.learn(round(1_000 * seconds) if algorithm == "dqn" else 10**7, lambda *_: time.perf_counter() < end_time)
    score = evaluate_policy(
        name, lambda observation: model.predict(env.normalize_obs(observation), deterministic=True)[0]
    )
    return score, model.num_timesteps


def generate_rows(tasks: list[tuple[str, str]], seconds: float, seed_count: int) -> Iterator[list[str]]:
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        futures = [
            [
                [pool.submit(train, *task, seconds, seed) for train in (train_rltui, train_sb3)]
                for seed in HELD_OUT_SEEDS[:seed_count]
            ]
            for task in tasks
        ]
        for (name, algorithm), task_futures in zip(tasks, futures, strict=True):
            cells = [f"{name.rpartition(':')[2]} {algorithm}"]
            for library_futures in zip(*task_futures, strict=True):
                scores, steps = zip(*(future.result() for future in library_futures), strict=True)
                cells += ["; ".join(map(format_number, scores)), format_abbreviated(mean(steps))]
            yield cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    tasks = [task for task in TASKS if any(word in task[0] for word in options.words)]
    print_table(["task", "rltui", "steps", "SB3", "steps"], generate_rows(tasks, options.seconds, options.seeds))


if __name__ == "__main__":
    main()
