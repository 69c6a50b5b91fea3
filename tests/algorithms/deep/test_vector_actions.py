"""Factored and hybrid actions, and TD3's target."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from torch.distributions import Categorical, Normal

import rltui
from rltui.algorithms.deep.rollout_buffer import RolloutBufferSamples
from rltui.run.run import Run
from tests.support.runs import make_default_config
from tests.support.toys import RandomObservationEnv


class HybridEnv(gym.Env):
    """One step. The best action has the observed state as its mode and as its level."""

    observation_space = spaces.Discrete(2)
    action_space = spaces.Dict(level=spaces.Box(-1, 2, (1,)), mode=spaces.Discrete(3))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(self.np_random.integers(2))
        return self.state, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return 0, float(action["mode"] == self.state) - abs(float(action["level"][0]) - self.state), True, False, {}


def test_hybrid_log_probability_and_entropy_equal_torchs():
    learner = Run(make_default_config(HybridEnv, "ppo", entropy_bonus=0.1)).learner
    learner.actor.reset_parameters(learner.random)
    inputs, actions = torch.eye(2), torch.tensor([[2, 0.3], [0, -1.4]])
    log_probs, entropy = learner.evaluate_actions(RolloutBufferSamples(inputs, None, actions, None, None))
    outputs = learner.actor(inputs)
    mode, level = Categorical(logits=outputs[:, :3]), Normal(outputs[:, 3], learner.settings["initial_spread"])
    torch.testing.assert_close(log_probs[:, 0], mode.log_prob(actions[:, 0]) + level.log_prob(actions[:, 1]))
    torch.testing.assert_close(entropy, (mode.entropy() + level.entropy()).mean())


def test_ppo_learns_a_hybrid_action():
    agent = rltui.load(rltui.train(HybridEnv, "ppo", steps=3000, params={"rollout": 16}).save("agent.safetensors"))
    for state in (0, 1):
        assert (agent.act(state)["mode"], agent.act(state)["level"][0]) == (state, pytest.approx(state, abs=0.15))


@pytest.mark.parametrize("algorithm", ["ppo", "a2c", "reinforce"])
def test_policy_has_one_head_for_each_component(algorithm):
    def make_env():
        return RandomObservationEnv(spaces.Discrete(2), spaces.MultiDiscrete([5] * 20))

    agent = rltui.train(make_env, algorithm, steps=200, params={"rollout": 8})
    assert agent.policy.forward("actor", np.zeros((1, 1))).shape == (1, 100)
    with pytest.raises(rltui.InputError, match=r"joint actions.*use ppo"):
        rltui.train(make_env, "q-learning")


def test_dqn_sums_the_values_of_its_heads():
    class SwitchEnv(RandomObservationEnv):
        def step(self, action):
            return 0, float(np.sum(action == np.arange(11) % 2)), True, False, {}

    params = {"learning_rate": 0.03, "width": 16, "batch_size": 64}
    agent = rltui.train(lambda: SwitchEnv(spaces.Discrete(1), spaces.MultiBinary(11)), "dqn", steps=3000, params=params)
    loaded = rltui.load(agent.save("agent.safetensors"))
    assert loaded.act(0).tolist() == (np.arange(11) % 2).tolist()
    assert loaded.policy.compute_outputs(np.zeros((1, 1))).state_values[0] == pytest.approx(11, rel=0.05)


def test_td3_target_uses_clipped_noise_and_the_lower_target_critic():
    learner = Run(make_default_config("Pendulum-v1", "td3", layers=0, target_noise=0.2)).learner
    learner.target_actor.array[:] = [0, 0, 0, np.arctanh(0.7)]
    learner.target_critics.array[:] = [0, 0, 0, 2, 0, 0, 0, -1, 0, 1.5]  # Q₁ = 2a, and Q₂ = 1.5 - a.
    next_values = learner.compute_next_values(torch.ones(3, 3), torch.tensor([[-10.0], [1.0], [10.0]]))
    assert next_values[:, 0].tolist() == pytest.approx([2 * 0.2, 1.5 - 0.9, 1.5 - 1.0], abs=1e-6)


def test_td3_updates_its_actor_every_policy_delay_steps():
    agent = rltui.train("Pendulum", "td3", steps=320, params={"warmup": 64, "policy_delay": 3, "batch_size": 8})
    learner = agent._source.learner
    assert (learner.critic_optimizer.step_counts[0], learner.actor_optimizer.step_counts[0]) == (9, 3)
