"""Helpers shared by the benchmarks. Import this module first: it limits every library to one thread."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rltui.utils.system import limit_compute_threads

limit_compute_threads()

HELD_OUT_SEEDS = range(1000, 1010)  # No preset was tuned on these.
MAX_EPISODE_STEPS = 1_000


def evaluate_on_gymnasium(env_id: str, act: Callable[[Any], Any], episodes: int = 100, seed: int = 0) -> float:
    """Return the mean return of the policy `act` on the Gymnasium environment `env_id`.

    It is exact if the environment has a transition table, else the mean of `episodes` episodes from `seed`.
    """
    import gymnasium as gym

    with gym.make(env_id) as env:
        if hasattr(env.unwrapped, "P"):
            return _compute_exact_return(env, act)
        env.reset(seed=seed)
        total_reward = 0.0
        for _ in range(episodes):
            observation, _ = env.reset()
            for _ in range(MAX_EPISODE_STEPS):
                observation, reward, terminated, truncated, _ = env.step(act(observation))
                total_reward += float(reward)
                if terminated or truncated:
                    break
    return total_reward / episodes


def _compute_exact_return(env: Any, act: Callable[[Any], Any]) -> float:
    transitions = env.unwrapped.P
    outcomes_by_state = [transitions[state][act(state)] for state in range(len(transitions))]
    values = [0.0] * len(transitions)
    for _ in range(env.spec.max_episode_steps or MAX_EPISODE_STEPS):
        values = [
            sum(
                probability * (reward + (0 if terminated else values[next_state]))
                for probability, next_state, reward, terminated in outcomes
            )
            for outcomes in outcomes_by_state
        ]
    return float(env.unwrapped.initial_state_distrib @ values)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table with `headings`, flushing each of `rows` as soon as it is produced."""
    print(f"| {' | '.join(headings)} |\n|{' --- |' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
