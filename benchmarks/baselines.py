"""Train Stable-Baselines3 with RL Zoo's hyperparameters until one task is solved, and print the result as JSON.

python benchmarks/baselines.py ENV ALGO SEED REWARD_THRESHOLD MAX_SECONDS
"""

import json
import sys
import time
from typing import Any

from common import evaluate_on_gymnasium

import stable_baselines3 as sb3
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

WIDE_NETWORK = {"net_arch": [256, 256]}
# Each value is (num_envs, total_steps, eval_interval, hyperparameters). Intervals are in steps.
ZOO_CONFIGS: dict[tuple[str, str], tuple[int, int, int, dict[str, Any]]] = {
    ("CartPole-v1", "ppo"): (8, 100_000, 2_048, {
        "n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98, "n_epochs": 20,
        "learning_rate": lambda remaining: 1e-3 * remaining, "clip_range": lambda remaining: 0.2 * remaining,
    }),
    ("CartPole-v1", "dqn"): (1, 50_000, 1_024, {
        "learning_rate": 2.3e-3, "batch_size": 64, "buffer_size": 100_000, "learning_starts": 1_000, "gamma": 0.99,
        "target_update_interval": 10, "train_freq": 256, "gradient_steps": 128, "exploration_fraction": 0.16,
        "exploration_final_eps": 0.04, "policy_kwargs": WIDE_NETWORK,
    }),
    ("MountainCar-v0", "dqn"): (1, 120_000, 2_500, {
        "learning_rate": 4e-3, "batch_size": 128, "buffer_size": 10_000, "learning_starts": 1_000, "gamma": 0.98,
        "target_update_interval": 600, "train_freq": 16, "gradient_steps": 8, "exploration_fraction": 0.2,
        "exploration_final_eps": 0.07, "policy_kwargs": WIDE_NETWORK,
    }),
    ("Acrobot-v1", "ppo"): (16, 1_000_000, 4_096, {"n_steps": 256, "gae_lambda": 0.94, "gamma": 0.99, "n_epochs": 4}),
    ("Pendulum-v1", "sac"): (1, 20_000, 500, {"learning_rate": 1e-3}),
    ("LunarLander-v3", "ppo"): (16, 1_000_000, 32_768, {
        "n_steps": 1_024, "batch_size": 64, "gae_lambda": 0.98, "gamma": 0.999, "n_epochs": 4, "ent_coef": 0.01,
    }),
}  # fmt: skip


class StopWhenSolvedCallback(BaseCallback):
    """Applies rltui's criterion: 10 episodes and then 100 new ones reach the threshold. Evaluation time is excluded."""

    def __init__(self, env_id: str, reward_threshold: float, eval_interval: int, max_seconds: float) -> None:
        super().__init__()
        self.env_id, self.reward_threshold = env_id, reward_threshold
        self.eval_interval, self.max_seconds = eval_interval, max_seconds
        self.train_seconds, self.solved, self._next_eval_step = 0.0, False, eval_interval

    def select_action(self, observation: Any) -> Any:
        if normalizer := self.model.get_vec_normalize_env():
            observation = normalizer.normalize_obs(observation)
        return self.model.predict(observation, deterministic=True)[0]

    def _on_training_start(self) -> None:
        self._resume_time = time.perf_counter()

    def _on_step(self) -> bool:
        # Evaluate one step late, to include the update that is made at the scheduled step.
        if self.num_timesteps <= self._next_eval_step:
            return True
        self.train_seconds += time.perf_counter() - self._resume_time
        self._next_eval_step += self.eval_interval
        scores = (
            evaluate_on_gymnasium(self.env_id, self.select_action, episode_count, self._next_eval_step + episode_count)
            for episode_count in (10, 100)
        )
        self.solved = all(score >= self.reward_threshold for score in scores)
        self._resume_time = time.perf_counter()
        return not self.solved and self.train_seconds < self.max_seconds


def main(env_id: str, algorithm: str, seed: str, reward_threshold: str, max_seconds: str) -> None:
    num_envs, total_steps, eval_interval, hyperparameters = ZOO_CONFIGS[env_id, algorithm]
    env = make_vec_env(env_id, num_envs, int(seed))
    env = VecNormalize(env, gamma=hyperparameters["gamma"]) if env_id == "Acrobot-v1" else env
    callback = StopWhenSolvedCallback(env_id, float(reward_threshold), eval_interval, float(max_seconds))
    algorithm_class = getattr(sb3, algorithm.upper())
    model = algorithm_class("MlpPolicy", env, seed=int(seed), device="cpu", **hyperparameters)
    model.learn(total_steps, callback)
    training_end_time = time.perf_counter()
    score = evaluate_on_gymnasium(env_id, callback.select_action, 30, int(seed))
    record = {
        "solved": callback.solved,
        "train_seconds": callback.train_seconds,
        "steps": callback.num_timesteps,
        "score": score,
    }
    print(json.dumps(record | {"extra_seconds": time.perf_counter() - training_end_time}))


if __name__ == "__main__":
    main(*sys.argv[1:])
