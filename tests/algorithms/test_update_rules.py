"""Tabular, linear and planning update rules, compared with closed-form values."""

import math

import gymnasium as gym
import numpy as np
import pytest

from rltui.api import Agent
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support import toys
from tests.support.runs import GREEDY_PARAMS, make_default_config, train_run
from tests.support.toys import ScriptedStep

INITIAL_Q = [[1, 2], [10, 4]]
UPDATE_PARAMS = GREEDY_PARAMS | {"learning_rate": 0.5, "gamma": 0.9}
CORRIDOR_ENV_ARGS = {"map": "step = -1\nG = 10\nS.G\n"}


def make_scripted_run(algorithm, *script, **settings):
    """Create a run that follows `script`. Initially Q(0, 1) = 2 and Q(1, 0) = 10 are the greedy entries."""
    options = {"steps": len(script)} | UPDATE_PARAMS | settings
    run = Run(make_default_config(lambda: toys.ScriptedEnv(*script), algorithm, **options))
    run.learner.q[:2] = INITIAL_Q
    return run


def train_q_table(algorithm, *script, **settings):
    run = make_scripted_run(algorithm, *script, **settings)
    TrainingLoop(run).run_to_end()
    return run.learner.q[:2]


@pytest.mark.parametrize("algorithm", ["sarsa", "expected-sarsa", "sarsa-lambda", "monte-carlo"])
@pytest.mark.parametrize(
    ("transition", "target"),
    [
        pytest.param(ScriptedStep(1, 3, terminated=True), 3, id="terminated"),
        pytest.param(ScriptedStep(1, 3, truncated=True), 3 + 0.9 * 10, id="truncated"),
        pytest.param(ScriptedStep(1, 3, truncated=True, action_mask=(0, 1)), 3 + 0.9 * 4, id="greedy action masked"),
    ],
)
def test_final_transition_bootstraps_only_on_truncation(algorithm, transition, target):
    np.testing.assert_allclose(train_q_table(algorithm, transition), [[1, (2 + target) / 2], [10, 4]])


def test_sarsa_bootstraps_from_next_action_taken():
    next_actions = set()
    for seed in range(12):
        run = make_scripted_run("sarsa", ScriptedStep(1, 3), ScriptedStep(2, terminated=True), epsilon=1.0, seed=seed)
        TrainingLoop(run).run_to_end()
        first, second = run.learner.visit_counts[:2].argmax(axis=1)
        assert run.learner.q[0, first] == pytest.approx((INITIAL_Q[0][first] + 3 + 0.9 * INITIAL_Q[1][second]) / 2)
        next_actions.add(second)
    assert next_actions == {0, 1}


@pytest.mark.parametrize(
    ("settings", "mask", "next_value"),
    [
        ({"epsilon": 0.2}, (1, 1), 0.9 * 10 + 0.1 * 4),
        ({"epsilon": 1.0}, (1, 1), 7),
        ({"epsilon": 0.2}, (0, 1), 4),
        ({"exploration": "softmax", "temperature": 6 / math.log(3)}, (1, 1), 0.75 * 10 + 0.25 * 4),
        ({"exploration": "softmax", "temperature": 0.001}, (1, 1), 10),
        ({"exploration": "softmax", "temperature": 5.0}, (0, 1), 4),
    ],
)
def test_expected_sarsa_bootstraps_from_behavior_policy_expectation(settings, mask, next_value):
    run = make_scripted_run("expected-sarsa", ScriptedStep(1, 3, action_mask=mask), **settings)
    TrainingLoop(run).run_to_end()
    action = run.learner.visit_counts[0].argmax()
    assert run.learner.q[0, action] == pytest.approx((INITIAL_Q[0][action] + 3 + 0.9 * next_value) / 2)


@pytest.mark.parametrize(
    ("transition", "targets"),
    [(ScriptedStep(1, 3), (3 + 0.9 * 3, 3 + 0.9 * 4)), (ScriptedStep(1, 3, terminated=True), (3, 3))],
)
def test_double_q_selects_with_one_table_and_evaluates_with_the_other(transition, targets):
    outcomes = set()
    for seed in range(12):
        run = make_scripted_run("double-q", transition, seed=seed)
        run.learner.q_tables[:, :2] = [INITIAL_Q, [[1, 2], [3, 6]]]
        TrainingLoop(run).run_to_end()
        q_pair = run.learner.q_tables[:, 0, 1]
        assert Agent(run).action_values(0)[1] == pytest.approx(q_pair.mean())
        outcomes.add(tuple(q_pair.round(9)))
    first, second = (round((2 + target) / 2, 9) for target in targets)
    assert outcomes == {(first, 2), (2, second)}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        pytest.param([ScriptedStep(1, 3), ScriptedStep(2, 5)], INITIAL_Q, id="no update before episode end"),
        pytest.param([ScriptedStep(1, 3), ScriptedStep(2, 5, True)], [[1, 4.75], [7.5, 4]], id="returns of 7.5 and 5"),
        pytest.param(
            [ScriptedStep(1, 3), ScriptedStep(0, 5, truncated=True)],
            [[1, 5.56], [8.4, 4]],
            id="returns of 9.12 and 6.8",
        ),
        pytest.param([ScriptedStep(0, 3), ScriptedStep(2, 5, True)], [[1, 5.5], [10, 4]], id="every-visit updates"),
    ],
)
def test_monte_carlo_updates_toward_observed_returns(script, expected):
    np.testing.assert_allclose(train_q_table("monte-carlo", *script), expected)


@pytest.mark.parametrize(
    ("steps", "trace_decay", "expected"),
    [
        pytest.param(2, 0.0, [[1, 7], [7.5, 4]], id="no trace"),
        pytest.param(2, 0.5, [[1, 7 + 0.5 * 0.45 * -5], [7.5, 4]], id="TD error of -5 propagates back"),
        pytest.param(3, 0.5, [[1, 7.8125], [7.5, 4]], id="traces reset between episodes"),
    ],
)
def test_sarsa_lambda_propagates_td_error_along_eligibility_trace(steps, trace_decay, expected):
    table = train_q_table(
        "sarsa-lambda", ScriptedStep(1, 3), ScriptedStep(2, 5, True), steps=steps, trace_decay=trace_decay
    )
    np.testing.assert_allclose(table, expected)


def test_sarsa_lambda_uses_replacing_traces():
    # The TD errors are 2.8 and then 2.66.
    table = train_q_table("sarsa-lambda", ScriptedStep(0, 3), ScriptedStep(0, 3), trace_decay=1.0)
    assert table[0, 1] == pytest.approx(4.73)


@pytest.mark.parametrize(
    ("transition", "planning_steps", "expected"),
    [
        (ScriptedStep(1, 3), 0, 7),
        (ScriptedStep(1, 3), 2, 10.75),
        (ScriptedStep(1, 3, True), 2, 2.875),
        (ScriptedStep(1, 3, False, True), 2, 10.75),
    ],
)
def test_dyna_q_applies_one_update_per_planning_step(transition, planning_steps, expected):
    np.testing.assert_allclose(
        train_q_table("dyna-q", transition, planning_steps=planning_steps), [[1, expected], [10, 4]]
    )


def test_dyna_q_propagates_reward_within_one_episode():
    table = train_q_table("dyna-q", ScriptedStep(1, 0), ScriptedStep(2, 20, True), planning_steps=300)
    np.testing.assert_allclose(table, [[1, 18], [20, 4]])


class TwoStepEnv(gym.Env):
    """Moves from 0.1 to 0.4 with reward 4, then terminates with reward 2."""

    observation_space, action_space = gym.spaces.Box(0, 1, (1,), np.float64), gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        self.remaining_steps = [(np.array([0.9]), 2.0, True), (np.array([0.4]), 4.0, False)]
        return np.array([0.1]), {}

    def step(self, action):
        return *self.remaining_steps.pop(), False, {}


@pytest.mark.parametrize(("steps", "expected"), [(1, [2.95, 1.975, 1, 1]), (2, [2.95625, 1.9875, 1.00625, 1])])
def test_tile_sarsa_divides_td_error_among_active_tiles(steps, expected):
    # One tiling has an edge at 0.5, the other at 0.25 and 0.75. The TD errors are 3.9 and then 0.025.
    agent = Agent(
        train_run(
            make_default_config(TwoStepEnv, "tile-sarsa", steps, bins=2, tilings=2, initial_q=1.0, **UPDATE_PARAMS)
        )
    )
    assert [agent.action_values([position])[0] for position in (0.1, 0.4, 0.6, 0.9)] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("algorithm", "settings", "expected_values"),
    [
        ("value-iteration", {}, [(-1, 9), (3.5, 9), (3.5, 9)]),
        # The initial policy moves into the wall; policy improvement runs after every second sweep.
        ("policy-iteration", {"evaluation_sweeps": 2}, [(-1, -1), (-1.5, -1.5), (-1.75, 9), (-1.875, 9), (3.5, 9)]),
    ],
)
def test_planner_performs_one_sweep_per_step(algorithm, settings, expected_values):
    run = Run(make_default_config("rltui/GridWorld-v0", algorithm, env_args=CORRIDOR_ENV_ARGS, gamma=0.5, **settings))
    for count, values in enumerate(expected_values, 1):
        TrainingLoop(run).advance(Budget(count))
        assert run.learner.values.tolist() == [*values, 0]
    assert (run.episodes, run.evaluate_policy().value) == (0, 8)


def make_bandit_run(values, steps, **settings):
    """Create a zero-reward bandit run whose small learning rate keeps the Q-values close to `values`."""
    config = make_default_config(
        lambda: toys.OneState(0.0, True, len(values)), "q-learning", steps, learning_rate=1e-4, **settings
    )
    run = Run(config)
    run.learner.q[0] = values
    return run


def test_ucb_selects_unvisited_actions_first():
    run = make_bandit_run([5, 0, -5, 1], 4, exploration="ucb")
    TrainingLoop(run).run_to_end()
    assert run.learner.visit_counts[0].tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(("ucb_c", "expected_action"), [(0.0, 0), (0.6, 0), (0.7, 1), (1.5, 1), (1.7, 2)])
def test_ucb_selects_highest_upper_bound(ucb_c, expected_action):
    # √(ln 100 / visit_counts) is 0.226, 0.759 and 2.146, so the argmax changes at ucb_c = 0.657 and 1.587.
    run, visit_counts = make_bandit_run([1, 0.65, -1.55], 1, exploration="ucb", curiosity=ucb_c), [90, 8, 1]
    run.learner.visit_counts[0] = visit_counts
    TrainingLoop(run).run_to_end()
    assert (run.learner.visit_counts[0] - visit_counts).argmax() == expected_action


def test_low_temperature_softmax_is_greedy_without_overflow():
    run = make_bandit_run([-900, 900, 800], 200, exploration="softmax", temperature=0.001)
    TrainingLoop(run).run_to_end()
    assert run.learner.visit_counts[0].tolist() == [0, 200, 0]


@pytest.mark.parametrize("exploration", ["softmax", "ucb"])
def test_exploration_never_selects_masked_action(exploration):
    settings = {"exploration": exploration, "temperature": 50.0, "curiosity": 50.0}
    run = train_run(make_default_config(toys.MaskedActionEnv, "q-learning", 200, **settings))
    assert (run.learner.visit_counts[0] > 0).tolist() == [False, True, True]
