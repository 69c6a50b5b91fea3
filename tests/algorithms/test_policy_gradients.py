"""Components of REINFORCE, A2C, PPO and SAC, compared with closed-form values and `torch.distributions`."""

import math

import numpy as np
import pytest
import torch
from gymnasium import spaces
from torch.distributions import Categorical, Normal, TanhTransform, TransformedDistribution

from rltui.algorithms.deep.noise import ActionNoise
from rltui.algorithms.deep.rollout_buffer import compute_gae
from rltui.algorithms.ppo.learner import compute_clipped_policy_loss
from rltui.algorithms.sac.learner import sample_squashed_gaussian
from rltui.api import Agent
from rltui.core.jit.rng import Random, create_rng_state
from rltui.core.spaces import Actions
from rltui.core.vector.step_status import RUNNING, TERMINATED, TRUNCATED
from tests.support import toys
from tests.support.runs import make_default_config, train_run


@pytest.mark.parametrize(
    ("middle_status", "gae_lambda", "expected"),
    [
        # With γ = 0.5 the TD errors are 1 + 2 - 2, 2 + 3 - 4 and 4 + 4 - 6.
        (RUNNING, 0.0, [1, 1, 2]),
        (RUNNING, 0.5, [1.375, 1.5, 2]),
        (RUNNING, 1.0, [2, 2, 2]),
        (TRUNCATED, 0.5, [1.25, 1, 2]),
        (TERMINATED, 0.5, [0.5, -2, 2]),
    ],
)
def test_gae_matches_closed_form_values(middle_status, gae_lambda, expected):
    rewards, values, next_values = (np.float32([row, row]).T.copy() for row in ([1, 2, 4], [2, 4, 6], [4, 6, 8]))
    step_statuses = np.uint8([[TERMINATED, RUNNING], [TERMINATED, middle_status], [RUNNING, RUNNING]])
    result = np.empty_like(rewards)
    compute_gae(rewards, step_statuses, values, next_values, 0.5, gae_lambda, result)
    assert result.T.tolist() == [[-1, -2, 2], expected]


@pytest.mark.parametrize(
    ("ratio", "advantage", "expected_objective", "expected_gradient"),
    [
        (1.1, 2, 2.2, 2.2),
        (1.5, 2, 2.4, 0),
        (0.5, 2, 1, 1),
        (0.9, -2, -1.8, -1.8),
        (0.5, -2, -1.6, 0),
        (1.5, -2, -3, -3),
    ],
)
def test_ppo_clips_ratio_only_when_it_improves_the_objective(ratio, advantage, expected_objective, expected_gradient):
    new_log_probability = torch.tensor([[math.log(0.4 * ratio)]], requires_grad=True)
    result = -compute_clipped_policy_loss(
        new_log_probability, torch.tensor([[math.log(0.4)]]), torch.tensor([[float(advantage)]]), 0.2
    )
    assert result.item() == pytest.approx(expected_objective, abs=1e-5)
    assert torch.autograd.grad(result, new_log_probability)[0].item() == pytest.approx(expected_gradient, abs=1e-5)


def test_sac_log_probability_matches_tanh_normal():
    rng = np.random.default_rng(0)
    means, log_stds, noise = (torch.tensor(rng.uniform(*bounds, (200, 3))) for bounds in ((-2, 2), (-4, 0.5), (-2, 2)))
    actions, log_probabilities = sample_squashed_gaussian(torch.cat([means, log_stds], 1), noise)
    reference = TransformedDistribution(Normal(means, log_stds.exp()), TanhTransform())
    torch.testing.assert_close(actions, torch.tanh(means + log_stds.exp() * noise))
    torch.testing.assert_close(log_probabilities, reference.log_prob(actions).sum(1, keepdim=True))


def test_saturated_action_has_finite_log_probability_and_gradient():
    outputs = torch.tensor([[80.0, 50.0], [-80.0, -50.0]], requires_grad=True)
    actions, log_probabilities = sample_squashed_gaussian(outputs, torch.ones(2, 1))
    assert actions.ravel().tolist() == [1, -1]
    assert log_probabilities.isfinite().all()
    assert torch.autograd.grad(log_probabilities.sum(), outputs)[0].isfinite().all()


def test_gumbel_noise_samples_softmax_distribution():
    probabilities, num_envs = np.array([0.6, 0.25, 0.14, 0.01]), 40_000
    noise = ActionNoise(Actions("discrete", tuple("abcd"), (0,), (3,)), num_envs)
    samples = noise.sample_noise(np.zeros(num_envs, np.int64), 1, Random(create_rng_state(0, "test")))
    np.testing.assert_allclose(
        np.bincount((np.log(probabilities) + samples).argmax(1)) / num_envs, probabilities, atol=0.008
    )


@pytest.mark.parametrize("actions", [spaces.Discrete(3), spaces.Box(-1, 1, (2,))], ids=["discrete", "continuous"])
def test_actor_log_probability_and_entropy_match_torch(actions):
    settings = {"width": 8, "rollout": 16, "learning_rate": 0.05, "entropy_bonus": 0.01}
    config = make_default_config(
        lambda: toys.RandomObservationEnv(spaces.Box(-1, 1, (2,)), actions), "a2c", 60, **settings
    )
    learner = train_run(config).learner
    batch = learner.prepare_batch(0.9, False)
    log_probabilities, entropy = learner.evaluate_actions(batch)
    outputs = learner.actor(batch.inputs)
    if isinstance(actions, spaces.Box):
        reference = Normal(outputs, learner.log_std.parameters[0].exp())
    else:
        reference = Categorical(logits=outputs[:, None])
    torch.testing.assert_close(log_probabilities, reference.log_prob(batch.actions).sum(1, keepdim=True))
    torch.testing.assert_close(entropy, reference.entropy().sum(1).mean())


@pytest.mark.parametrize("baseline", [True, False])
@pytest.mark.parametrize(
    "env",
    [
        pytest.param(
            lambda: toys.ScriptedEnv(toys.ScriptedStep(1), toys.ScriptedStep(2, terminated=True)), id="all rewards zero"
        ),
        pytest.param(lambda: toys.OneState(1.0, terminal=True), id="one-step episodes"),
        pytest.param(lambda: toys.OneState(0.0, terminal=True), id="both"),
    ],
)
@pytest.mark.parametrize("rollout", [1, 4])
def test_reinforce_weights_stay_finite_with_zero_variance_returns(env, baseline, rollout):
    run = train_run(make_default_config(env, "reinforce", 40, width=8, rollout=rollout, baseline=baseline))
    assert run.learner.optimizer.step_counts.min() >= 10
    assert all(np.isfinite(array).all() for array in run.get_policy().arrays.values())


class LastArmBandit(toys.OneState):
    """One-step episodes in which only action 2 gives reward 1."""

    def step(self, action):
        return 0, float(action == 2), True, False, {}


@pytest.mark.parametrize("algorithm", ["reinforce", "a2c", "ppo"])
def test_policy_gradient_increases_probability_of_rewarded_action(algorithm):
    run = train_run(
        make_default_config(
            lambda: LastArmBandit(action_count=3), algorithm, 400, width=8, rollout=16, learning_rate=0.03
        )
    )
    assert Agent(run).act(0) == 2
    assert run.get_policy().compute_outputs(np.zeros((1, 1))).action_outputs[0, 2] > 0.9
