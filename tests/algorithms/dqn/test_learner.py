"""DQN. With one-hot states and no hidden layer the network is a Q-table, so targets have closed-form values."""

import numpy as np
import pytest
import torch

from rltui.api import Agent
from rltui.core.errors import DivergedError
from rltui.core.jit.rng import Random, create_rng_state
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support import toys
from tests.support.runs import (
    GREEDY_PARAMS,
    compute_fingerprint,
    make_default_config,
    make_small_config,
    save_and_resume,
    train_run,
)
from tests.support.toys import ScriptedStep

ONLINE_Q = [[1, 2], [5, 3], [6, 7], [9, 8]]
TARGET_Q = [[10, 20], [30, 50], [70, 60], [80, 90]]


def train_on_script(*script, steps=None, **settings):
    """Train DQN on the transitions in `script`, starting from the weights ONLINE_Q and TARGET_Q."""
    settings = GREEDY_PARAMS | {"layers": 0, "gamma": 0.5, "warmup": 1000, "double": False} | settings
    run = Run(make_default_config(lambda: toys.ScriptedEnv(*script), "dqn", steps=steps or len(script), **settings))
    for network, table in ((run.learner.q_network, ONLINE_Q), (run.learner.target_network, TARGET_Q)):
        arrays = network.get_policy_arrays("q")
        arrays["q.weight.0"][:], arrays["q.bias.0"][:] = table, 0
    TrainingLoop(run).run_to_end()
    return run


def sample_td_targets(run):
    """Return the distinct (state, TD target) pairs of one replay batch, sorted."""
    sample = run.learner.replay_buffer.sample_batch(
        run.settings, run.learner.reward_scale, Random(create_rng_state(0, "test"))
    )
    states = sample.inputs.argmax(1).tolist()
    targets = run.learner.compute_td_targets(sample).ravel().tolist()
    return sorted(set(zip(states, targets, strict=True)))


@pytest.mark.parametrize(
    ("transition", "settings", "target"),
    [
        pytest.param(ScriptedStep(1, 3), {}, 3 + 0.5 * 50, id="max of the target network"),
        pytest.param(ScriptedStep(1, 3), {"double": True}, 3 + 0.5 * 30, id="double DQN"),
        pytest.param(ScriptedStep(1, 3), {"target_network": False}, 3 + 0.5 * 5, id="no target network"),
        pytest.param(ScriptedStep(1, 3, terminated=True), {}, 3, id="terminated"),
        pytest.param(ScriptedStep(1, 3, truncated=True), {}, 3 + 0.5 * 50, id="truncated"),
        pytest.param(ScriptedStep(1, 3, action_mask=(1, 0)), {}, 3 + 0.5 * 30, id="masked"),
        pytest.param(ScriptedStep(1, 3, action_mask=(0, 1)), {"double": True}, 3 + 0.5 * 50, id="masked and double"),
        pytest.param(ScriptedStep(1, 3, action_mask=(1, 0)), {"action_mask": False}, 3 + 0.5 * 50, id="mask disabled"),
        pytest.param(ScriptedStep(1, 3), {"reward_scale": 2}, 6 + 0.5 * 50, id="scaled rewards"),
    ],
)
def test_one_step_td_target(transition, settings, target):
    assert sample_td_targets(train_on_script(transition, **settings)) == [(0, target)]


@pytest.mark.parametrize(
    ("last_transition", "next_value"),
    [(ScriptedStep(3, 16), 90), (ScriptedStep(3, 16, truncated=True), 90), (ScriptedStep(3, 16, terminated=True), 0)],
)
def test_n_step_target_sums_discounted_rewards(last_transition, next_value):
    assert sample_td_targets(train_on_script(ScriptedStep(1, 1), ScriptedStep(2, 4), last_transition, n_step=2)) == [
        (0, 1 + 0.5 * 4 + 0.25 * 70),
        (1, 4 + 0.5 * 16 + 0.25 * next_value),
        (2, 16 + 0.5 * next_value),
    ]


@pytest.mark.parametrize(
    ("last_transition", "next_value"),
    [(ScriptedStep(2, 4, truncated=True), 70), (ScriptedStep(2, 4, terminated=True), 0)],
)
def test_n_step_target_stops_at_episode_end_after_buffer_wraparound(last_transition, next_value):
    run = train_on_script(ScriptedStep(1, 1), last_transition, steps=26, n_step=5, buffer_size=11)
    assert sample_td_targets(run) == [(0, 1 + 0.5 * 4 + 0.25 * next_value), (1, 4 + 0.5 * next_value)]


def test_full_replay_buffer_overwrites_oldest_transitions():
    run = train_on_script(*(ScriptedStep(0, reward) for reward in range(25)), buffer_size=10, gamma=0, batch_size=200)
    assert sample_td_targets(run) == [(0, reward) for reward in range(15, 25)]


def test_first_adam_step_updates_only_the_selected_action():
    run = train_on_script(ScriptedStep(1, 3, terminated=True), ScriptedStep(1), steps=1, warmup=0, learning_rate=0.125)
    arrays = run.get_policy().arrays
    np.testing.assert_allclose(arrays["q.weight.0"], [[1, 2.125], *ONLINE_Q[1:]], rtol=1e-6)
    np.testing.assert_allclose(arrays["q.bias.0"], [0, 0.125], rtol=1e-6)
    run.extend_budget(Budget(1))
    TrainingLoop(run).run_to_end()
    assert run.get_history().episodes.metrics["train/loss"][-1] == pytest.approx((3 - 2) ** 2)


@pytest.mark.parametrize(("replay", "updated_states"), [(False, [2]), (True, [0, 1, 2])])
def test_disabling_replay_trains_on_latest_transition_only(replay, updated_states):
    run = train_on_script(ScriptedStep(1, 1), ScriptedStep(2, 4), ScriptedStep(3, 16), warmup=3, replay=replay)
    assert np.flatnonzero((run.get_policy().arrays["q.weight.0"] != ONLINE_Q).any(axis=1)).tolist() == updated_states


@pytest.mark.parametrize(
    ("target_per", "expected_sync_steps"), [("update", [4, 8, 12, 16, 20, 24]), ("episode", [12, 24])]
)
def test_target_network_is_constant_between_syncs(target_per, expected_sync_steps):
    run = Run(make_default_config(toys.make_time_limited_env, "dqn", warmup=0, target_every=4, target_per=target_per))
    learner, sync_steps = run.learner, []
    for step in range(1, 26):
        before = learner.target_network.array.copy()
        TrainingLoop(run).advance(Budget(step))
        if not np.array_equal(learner.target_network.array, before):
            sync_steps.append(step)
            np.testing.assert_array_equal(learner.target_network.array, learner.q_network.array)
    assert sync_steps == expected_sync_steps


@pytest.mark.parametrize(("updates_per_tick", "expected_count"), [(0.25, 5), (1, 20), (3, 60)])
def test_update_count_follows_updates_per_tick_after_warmup(updates_per_tick, expected_count):
    run = train_run(
        make_default_config("CartPole-v1", "dqn", steps=120, copies=4, warmup=41, updates_per_tick=updates_per_tick)
    )
    assert run.learner.update_count == expected_count


@pytest.mark.parametrize("settings", [{}, {"dueling": True}, {"scale_inputs": False}, {"layers": 0}, {"layers": 3}])
def test_numpy_policy_matches_torch_network_in_unscaled_reward_units(settings):
    run = train_run(make_small_config("MountainCar-v0", "dqn", steps=120, reward_scale=0.1, **settings))
    observations = np.random.default_rng(0).uniform([-1.2, -0.07], [0.6, 0.07], (50, 2))
    inputs = (observations - [-0.3, 0]) / [0.9, 0.07] if run.settings["scale_inputs"] else observations
    expected = (
        run.learner.compute_q_values(run.learner.q_network, torch.tensor(inputs, dtype=torch.float32)).detach().numpy()
        / 0.1
    )
    np.testing.assert_allclose(run.get_policy().compute_action_values(observations), expected, atol=1e-5)
    assert run.get_policy().select_actions(observations)[:, 0].tolist() == expected.argmax(axis=1).tolist()


@pytest.mark.parametrize(
    ("env", "n_step", "value"),
    [
        (toys.make_time_limited_env, 1, 10),
        (toys.make_time_limited_env, 2, 10),
        (lambda: toys.OneState(terminal=True), 2, 1),
    ],
)
def test_bootstrapping_stops_only_on_termination(env, n_step, value):
    settings = {"layers": 0, "warmup": 10, "learning_rate": 0.02, "reward_scale": 0.1, "target_every": 5}
    run = train_run(make_default_config(env, "dqn", steps=600, gamma=0.9, n_step=n_step, **settings))
    assert Agent(run).action_values(0) == pytest.approx([value, value], rel=0.01)


def test_divergence_raises_and_restores_best_checkpoint():
    run = train_run(make_small_config("CartPole-v1", "dqn", steps=30_000, width=64, layers=3), 450)
    run.change_settings({"learning_rate": 10, "target_network": False})
    with pytest.raises(DivergedError, match="learning rate"):
        TrainingLoop(run).run_to_end()
    for candidate in (run, save_and_resume(run)):
        np.testing.assert_equal(dict(candidate.get_policy().arrays), run.checkpoint_store.best.policy.arrays)
        assert np.abs(Agent(candidate).action_values(np.zeros(4))).max() < 100
        with pytest.raises(DivergedError):
            TrainingLoop(candidate).run_to_end()


def test_divergence_before_first_evaluation_discards_diverged_policy():
    settings = {"width": 64, "layers": 3, "learning_rate": 10, "evaluate_every": 30_000}
    run = Run(make_small_config("CartPole-v1", "dqn", steps=30_000, **settings))
    with pytest.raises(DivergedError):
        TrainingLoop(run).run_to_end()
    assert np.abs(Agent(run).action_values(np.zeros(4))).max() < 1000


def test_training_is_independent_of_global_torch_rng():
    fingerprints = []
    with torch.random.fork_rng():
        for seed in (1, 2):
            before = torch.manual_seed(seed).get_state()
            fingerprints.append(compute_fingerprint(train_run(make_small_config("CartPole-v1", "dqn", steps=90))))
            assert torch.equal(torch.get_rng_state(), before)
    assert fingerprints[0] == fingerprints[1]
