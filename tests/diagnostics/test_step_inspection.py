"""The update trace of `inspect_step` matches the update that the learner applied."""

import re

import numpy as np
import pytest
import torch

from rltui.diagnostics.step_inspection import inspect_step
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support.runs import GREEDY_PARAMS, SMALL_DQN_PARAMS, compute_fingerprint, make_default_config, train_run

CANTEEN = "rltui/Canteen-v0"
TABULAR_ALGORITHMS = ("q-learning", "sarsa", "expected-sarsa", "double-q", "monte-carlo", "sarsa-lambda", "dyna-q")
NETWORK_PARAMS = {"width": 8, "copies": 1, "reward_scale": 0.5, "learning_rate": 0.01, "gamma": 0.9}
REPLAY_PARAMS = NETWORK_PARAMS | {"warmup": 10, "batch_size": 1, "n_step": 1}
NUMBER_PATTERN = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"


def find_line(trace, substring):
    return next(text for text, _ in trace.lines if substring in text)


def parse_numbers(text):
    return [float(number) for number in re.findall(NUMBER_PATTERN, text)]


def approx_printed(value, tolerance=1e-3):
    """Compare with `value`, allowing for the rounding of printed numbers."""
    return pytest.approx(value, rel=tolerance, abs=tolerance)


def verify_update_equation(trace):
    """Assert that the printed expression evaluates to the printed result. Return its first operand and the result."""
    expression, result = find_line(trace, "←").split("← ")[1].split(" = ")
    assert eval(expression.replace("×", "*")) == approx_printed(float(result), 5e-3)
    return parse_numbers(expression)[0], float(result)


@pytest.mark.parametrize("env", [CANTEEN, "CliffWalking-v1"])
@pytest.mark.parametrize("algorithm", TABULAR_ALGORITHMS)
def test_tabular_trace_matches_q_table_update(algorithm, env):
    config = make_default_config(env, algorithm, 10**4, env_args={"max_episode_steps": 6}, learning_rate_decay=0.01)
    run, checked_count = train_run(config, 300), 0
    for _ in range(90):
        tables = run.learner.q_tables if algorithm == "double-q" else run.learner.q[None]
        before, trace = tables.copy(), inspect_step(run)
        if not trace.updated:
            assert algorithm == "monte-carlo" and (tables == before).all()
            continue
        (old_value, new_value), entries = verify_update_equation(trace), run.learner.update_log.get_entries()
        cell = (int(trace.updated_entry[0][0]), trace.updated_entry[1])
        table_index = np.abs(tables - before).sum(axis=(1, 2)).argmax()
        assert (entries[0].state, entries[0].action) == cell and new_value == approx_printed(entries[0].new_value)
        for entry in entries:  # Replaying the update log must reproduce the current table.
            assert before[table_index, entry.state, entry.action] == entry.old_value
            before[table_index, entry.state, entry.action] = entry.new_value
        assert (before == tables).all() and old_value == approx_printed(entries[0].old_value)
        assert len(entries) == 1 or f" {len(entries) - 1} more update" in trace.lines[-1][0]
        checked_count += 1
    assert checked_count >= 15


def test_trace_describes_transition():
    run = Run(make_default_config("CliffWalking-v1", "q-learning", learning_rate=0.5, gamma=0.9, **GREEDY_PARAMS))
    run.learner.q[36], run.learner.q[24] = [-2, -9, -9, -9], [-7, -4, -7, -7]
    assert [text for text, _ in inspect_step(run).lines[:3]] == [
        "In state 36 it took up (best, it thinks).",
        "Reward -1; next state 24.",
        "Q(36, up) ← -2 + 0.5 × (-1 + 0.9 × (-4) - (-2)) = -3.3",
    ]


def test_trace_reports_exploration_and_truncation():
    run, greedy_flags = train_run(make_default_config(CANTEEN, "q-learning", 10**4), 1000), set()
    for step in range(1, 21):
        before, trace = run.learner.q.copy(), inspect_step(run)
        greedy = before[int(trace.updated_entry[0][0])].argmax() == trace.updated_entry[1]
        assert ("exploring" in find_line(trace, "took")) != greedy
        assert ("time limit" in find_line(trace, "Reward")) == (step == 20)
        greedy_flags.add(greedy)
    assert len(greedy_flags) == 2


def test_tile_sarsa_trace_matches_summed_weights():
    run = train_run(make_default_config("MountainCar-v0", "tile-sarsa", 10**4), 390)
    for _ in range(20):
        before, trace = run.get_policy().clone(), inspect_step(run)
        observation, action = trace.updated_entry
        expected = [policy.compute_action_values(observation[None])[0, action] for policy in (before, run.get_policy())]
        assert list(verify_update_equation(trace)) == approx_printed(expected)


@pytest.mark.parametrize("algorithm", ["value-iteration", "policy-iteration"])
@pytest.mark.parametrize("env", [CANTEEN, "rltui/GridWorld-v0"])
def test_planner_trace_shows_largest_value_change(algorithm, env):
    run = Run(make_default_config(env, algorithm))
    for _ in range(12):
        before, trace = run.learner.values.copy(), inspect_step(run)
        value_changes, state = np.abs(run.learner.values - before), int(trace.updated_entry[0][0])
        assert value_changes[state] == value_changes.max() and verify_update_equation(trace)[1] == approx_printed(
            run.learner.values[state]
        )
        assert parse_numbers(find_line(trace, "sweep")) == [np.count_nonzero(value_changes)]


def test_dqn_trace_matches_target_estimate_and_loss():
    run = train_run(make_default_config("CartPole-v1", "dqn", target_network=False, **REPLAY_PARAMS), 60)
    for _ in range(30):
        before, trace = run.get_policy().clone(), inspect_step(run)
        transitions, index = run.learner.replay_buffer.arrays, tuple(run.learner.replay_buffer.first_sample_index)
        observation, action = trace.updated_entry
        next_value = before.compute_action_values(transitions.next_observations[index][None].astype(float)).max()
        reward, discount, printed_next_value, target = parse_numbers(find_line(trace, "target ="))
        estimate, td_error, loss = parse_numbers(find_line(trace, "Q was"))
        assert (
            reward == 1 and discount in (0, 0.9) and printed_next_value == approx_printed(next_value if discount else 0)
        )
        assert target == approx_printed(1 + discount * next_value)
        assert estimate == approx_printed(before.compute_action_values(observation[None])[0, action])
        assert td_error == approx_printed(target - estimate, 0.01) and loss == approx_printed(td_error**2, 0.02)


def test_sac_trace_matches_first_critic_estimate_and_mean_critic_loss():
    run = train_run(make_default_config("Pendulum-v1", "sac", **REPLAY_PARAMS), 40)
    learner = run.learner
    for _ in range(10):
        critics, trace = learner.critics.clone(), inspect_step(run)
        buffer = learner.replay_buffer
        transitions, index, sample = buffer.arrays, tuple(buffer.first_sample_index), buffer._batch
        with torch.no_grad():
            estimates = critics(torch.cat([sample.inputs, sample.actions], 1)).numpy().ravel() / 0.5
        reward, discount, _, target = parse_numbers(find_line(trace, "target ="))
        estimate, _, loss = parse_numbers(find_line(trace, "Q was"))
        assert [reward, discount, estimate] == approx_printed([transitions.rewards[index], 0.9, estimates[0]])
        assert loss == approx_printed(((estimates - target) ** 2).mean(), 0.02)


@pytest.mark.parametrize("algorithm", ["reinforce", "a2c", "ppo"])
def test_policy_gradient_trace_matches_return_and_probabilities(algorithm):
    gae_params = {} if algorithm == "reinforce" else {"gae_lambda": 1.0}
    run = Run(make_default_config("CartPole-v1", algorithm, rollout=100, **NETWORK_PARAMS, **gae_params))
    before, start = run.get_policy().clone(), run.env.batched_env.get_time_step()
    assert "No update" in inspect_step(run).lines[-1][0]
    trace = inspect_step(run, until_update=True)
    length = run.get_history().episodes.lengths[0]
    episode_return, expected, advantage = parse_numbers(find_line(trace, "advantage"))
    assert episode_return == approx_printed((1 - 0.9**length) / (1 - 0.9))
    assert expected == approx_printed(before.compute_outputs(start.observation[None]).state_values[0])
    assert advantage == approx_printed(episode_return - expected, 0.01)
    probabilities = np.stack([before.compute_step_outputs(start), run.get_policy().compute_step_outputs(start)], axis=1)
    assert np.ptp(probabilities[0]) > 0.002
    assert parse_numbers(find_line(trace, "→")) == pytest.approx(100 * probabilities.ravel(), abs=0.051)


@pytest.mark.parametrize(
    ("env", "algorithm", "params"),
    [
        *(("FrozenLake-v1", algorithm, {"initial_q": 1.0}) for algorithm in TABULAR_ALGORITHMS),
        ("FrozenLake-v1", "value-iteration", {}),
        ("FrozenLake-v1", "policy-iteration", {}),
        ("CartPole-v1", "tile-sarsa", {}),
        ("CartPole-v1", "dqn", SMALL_DQN_PARAMS),
        ("Pendulum-v1", "sac", REPLAY_PARAMS),
        *(("CartPole-v1", algorithm, NETWORK_PARAMS | {"rollout": 8}) for algorithm in ("reinforce", "a2c", "ppo")),
    ],
)
def test_tracing_does_not_affect_training(env, algorithm, params):
    config = make_default_config(env, algorithm, 120, **(params | {"evaluate_every": 40}))
    run = Run(config)
    while not run.has_reached(Budget(90)):
        inspect_step(run, until_update=run.steps > 45)
    TrainingLoop(run).run_to_end()
    assert compute_fingerprint(run) == compute_fingerprint(train_run(config))


@pytest.mark.parametrize("normalize", [True, False])
def test_ppo_trace_shows_the_advantage_that_the_update_used(normalize, monkeypatch):
    run = Run(make_default_config("CartPole-v1", "ppo", rollout=8, normalise_advantages=normalize, **NETWORK_PARAMS))
    evaluate_actions, batches = run.learner.evaluate_actions, []
    monkeypatch.setattr(run.learner, "evaluate_actions", lambda batch: batches.append(batch) or evaluate_actions(batch))
    line = find_line(inspect_step(run, until_update=True), "advantage used")
    assert parse_numbers(line) == approx_printed([batches[-1].advantages[0].item()], 5e-3)


@pytest.mark.parametrize(("env", "bootstraps"), [(CANTEEN, True), ("rltui/Bandit-v0", False)])
def test_monte_carlo_trace_says_when_it_bootstraps(env, bootstraps):
    trace = inspect_step(train_run(make_default_config(env, "monte-carlo"), 100), until_update=True)
    verify_update_equation(trace)
    assert any("bootstraps" in text for text, _ in trace.lines) == bootstraps
    assert ("γ × next" in find_line(trace, "old + α")) == bootstraps


def test_each_double_q_table_decays_its_own_step_size():
    run = Run(make_default_config("rltui/Bandit-v0", "double-q", learning_rate=1.0, learning_rate_decay=1.0))
    rewards = {}
    for _ in range(100):
        before, trace = run.learner.q_tables.copy(), inspect_step(run)
        entry = tuple(np.argwhere(run.learner.q_tables != before)[0])
        rewards.setdefault(entry, []).append(trace.time_step.reward)
    for entry, entry_rewards in rewards.items():  # With α = 1/n, each entry is the mean of its own rewards.
        assert run.learner.q_tables[entry] == pytest.approx(np.mean(entry_rewards))
