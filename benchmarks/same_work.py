"""Compare rltui's steps per second with plain Python loops that implement the same tutorials.

python benchmarks/same_work.py
"""

import random
import time
from collections import deque
from collections.abc import Callable
from importlib.util import find_spec
from statistics import median

from common import print_table

import gymnasium as gym
import numpy as np
import torch

from rltui.run.config import Budget, create_config
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.utils.formatting import format_abbreviated

REPEAT_COUNT = 5
RateFunction = Callable[[], float]


def measure_rltui_rate(
    env: str | Callable[[], gym.Env], algorithm: str, steps: int | None = None, **options: object
) -> float:
    run = Run(create_config(env, algorithm, budget=Budget.from_counts(steps, None), **options))
    TrainingLoop(run).run_to_end()
    return run.steps / run.train_seconds


def measure_plain_q_learning(steps: int = 100_000) -> float:
    env, q = gym.make("CartPole-v1"), np.zeros((10, 10, 10, 10, 2))
    edges = [np.linspace(-limit, limit, 10) for limit in (4.8, 4, 0.418, 4)]

    def discretize_observation(observation: np.ndarray) -> tuple[int, ...]:
        return tuple(
            max(np.digitize(value, axis_edges) - 1, 0) for value, axis_edges in zip(observation, edges, strict=True)
        )

    state, epsilon, start_time = discretize_observation(env.reset(seed=0)[0]), 1.0, time.perf_counter()
    for _ in range(steps):
        action = random.randrange(2) if random.random() < epsilon else int(np.argmax(q[state]))
        observation, reward, terminated, truncated, _ = env.step(action)
        next_state = discretize_observation(observation)
        td_target = -100 if terminated else reward + 0.99 * np.max(q[next_state])
        q[state][action] += 0.1 * (td_target - q[state][action])
        state = next_state
        if terminated or truncated:
            state, epsilon = discretize_observation(env.reset()[0]), max(epsilon * 0.995, 0.01)
    return steps / (time.perf_counter() - start_time)


def measure_bare_steps(steps: int = 100_000) -> float:
    """Measure `env.step` alone, over `steps` random actions that are sampled in advance."""
    env, actions = gym.make("CartPole-v1", disable_env_checker=True), random.choices((0, 1), k=steps)
    env.reset(seed=0)
    start_time = time.perf_counter()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return steps / (time.perf_counter() - start_time)


def measure_plain_dqn(steps: int = 4_000) -> float:
    def create_network() -> torch.nn.Module:
        linear, relu = torch.nn.Linear, torch.nn.ReLU
        return torch.nn.Sequential(linear(2, 64), relu(), linear(64, 64), relu(), linear(64, 3))

    env, replay_buffer = gym.make("MountainCar-v0"), deque(maxlen=2_000)
    q_network, target_network = create_network(), create_network()
    optimizer = torch.optim.Adam(q_network.parameters(), lr=5e-4)
    observation, epsilon, episodes, start_time = env.reset(seed=0)[0], 1.0, 0, time.perf_counter()
    for _ in range(steps):
        with torch.no_grad():
            action = (
                random.randrange(3) if random.random() < epsilon else int(q_network(torch.tensor(observation)).argmax())
            )
        next_observation, reward, terminated, truncated, _ = env.step(action)
        replay_buffer.append((observation, action, reward, next_observation, terminated))
        if len(replay_buffer) >= 64:
            states, actions, rewards, next_states, terminations = (
                torch.tensor(np.array(column)) for column in zip(*random.sample(replay_buffer, 64), strict=True)
            )
            with torch.no_grad():
                td_targets = rewards.float() + 0.99 * target_network(next_states).max(1).values * ~terminations
            loss = torch.nn.functional.mse_loss(q_network(states).gather(1, actions[:, None])[:, 0], td_targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        observation = next_observation
        if terminated or truncated:
            observation, epsilon, episodes = env.reset()[0], epsilon * 0.9995, episodes + 1
            if episodes % 10 == 0:
                target_network.load_state_dict(q_network.state_dict())
    return steps / (time.perf_counter() - start_time)


def measure_sb3_dqn(steps: int = 4_000) -> float:
    from stable_baselines3 import DQN

    settings = {"learning_rate": 5e-4, "buffer_size": 2_000, "learning_starts": 64, "batch_size": 64, "train_freq": 1}
    model = DQN("MlpPolicy", "MountainCar-v0", target_update_interval=2_000, exploration_final_eps=0.99, **settings)
    start_time = time.perf_counter()
    model.learn(steps)
    return steps / (time.perf_counter() - start_time)


def compare_rates(
    label: str, measure_rltui: RateFunction, baseline_name: str, measure_baseline: RateFunction
) -> list[str]:
    # The measurements alternate, so that a change in the machine's load affects both.
    rate_pairs = [(measure_rltui(), measure_baseline()) for _ in range(REPEAT_COUNT)]
    rltui_rate, baseline_rate = map(median, zip(*rate_pairs, strict=True))
    ratio = rltui_rate / baseline_rate
    return [
        label,
        format_abbreviated(rltui_rate),
        baseline_name,
        format_abbreviated(baseline_rate),
        f"**{ratio:.0%}**" if ratio < 1.2 else f"**{format_abbreviated(ratio)}×**",
    ]


def main() -> None:
    def make_gymnasium_cart_pole() -> gym.Env:
        return gym.make("CartPole-v1", disable_env_checker=True)

    def measure_tutorial_dqn() -> float:
        return measure_rltui_rate("MountainCar-v0", "dqn", 4_000, preset="tutorial")

    cases: list[tuple[str, RateFunction, str, RateFunction]] = [
        (
            "tutorial Q-learning, CartPole",
            lambda: measure_rltui_rate("CartPole-v1", "q-learning", preset="tutorial"),
            "plain loop",
            measure_plain_q_learning,
        ),
        (
            "Q-learning, CartPole in Python",
            lambda: measure_rltui_rate(make_gymnasium_cart_pole, "q-learning", 100_000),
            "bare `env.step`",
            measure_bare_steps,
        ),
        ("tutorial DQN, MountainCar", measure_tutorial_dqn, "plain loop", measure_plain_dqn),
    ]
    if find_spec("stable_baselines3"):
        cases.append(("tutorial DQN, MountainCar", measure_tutorial_dqn, "Stable-Baselines3", measure_sb3_dqn))
    print_table(["work", "rltui, steps/s", "beside", "its steps/s", "ratio"], (compare_rates(*case) for case in cases))


if __name__ == "__main__":
    main()
