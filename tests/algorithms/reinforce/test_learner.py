"""REINFORCE gives long and short episodes their due weight."""

import gymnasium as gym
import numpy as np
import pytest
import torch

import rltui
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support.runs import make_default_config


class DelayedRewardEnv(gym.Env):
    """The first action chooses between a reward of 1 at once, and 1.5 after 12 steps."""

    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.step_count = 0
        return 0, {}

    def step(self, action):
        self.step_count += 1
        if self.step_count == 1 and action == 0:
            return 1, 1.0, True, False, {}
        return 1, 1.5 * (self.step_count == 12), self.step_count == 12, False, {}


@pytest.mark.parametrize(("num_envs", "rollout"), [(8, 13), (1, 1)])
def test_better_action_is_learned_although_its_episodes_are_longer(num_envs, rollout):
    params = {"gamma": 1, "baseline": False, "copies": num_envs, "rollout": rollout, "layers": 0, "learning_rate": 0.03}
    agent = rltui.train(DelayedRewardEnv, "reinforce", steps=1200 * num_envs + 4000, params=params)
    assert agent.act(0) == 1


def test_every_step_of_a_completed_episode_is_used_exactly_once(monkeypatch):
    run = Run(make_default_config("CartPole-v1", "reinforce", 3000, copies=4, rollout=5, gamma=1.0, baseline=False))
    evaluate_actions, used_returns, episode_count = run.learner.evaluate_actions, [], []

    def record_batch(batch):
        if torch.is_grad_enabled():
            used_returns.extend(batch.returns.ravel().tolist())
            episode_count[:] = [run.episodes]
        return evaluate_actions(batch)

    monkeypatch.setattr(run.learner, "evaluate_actions", record_batch)
    TrainingLoop(run).run_to_end()
    lengths = run.get_history().episodes.lengths[: episode_count[0]]
    assert sorted(used_returns) == sorted(np.concatenate([np.arange(1, length + 1) for length in lengths]))
