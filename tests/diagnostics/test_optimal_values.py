"""OptimalValues, compared with published and closed-form values."""

import numpy as np
import pytest

from rltui.diagnostics.optimal_values import OptimalValues
from rltui.run.run import Run
from tests.support.runs import make_default_config

CANTEEN, GRID = "rltui/Canteen-v0", "rltui/GridWorld-v0"
CANTEEN_Q = np.array([[8.5, 6.2, 3.1], [7.0, 7.8, 5.5], [2.0, 5.0, 9.0]])


def make_untrained_run(env, **env_args):
    return Run(make_default_config(env, "q-learning", env_args=env_args))


def get_state_values(optimal_values):
    return dict(zip(optimal_values.states.tolist(), optimal_values.q.max(axis=1), strict=True))


def test_canteen_q_matches_published_table():
    assert OptimalValues.from_task(make_untrained_run(CANTEEN).task, 0.9).q == pytest.approx(CANTEEN_Q)


def test_gridworld_values_match_russell_and_norvig():
    actual = get_state_values(OptimalValues.from_task(make_untrained_run(GRID, map="4x3").task, 1))
    expected = {0: 0.812, 1: 0.868, 2: 0.918, 4: 0.762, 6: 0.660, 8: 0.705, 9: 0.655, 10: 0.611, 11: 0.388}
    assert actual == pytest.approx(expected, abs=6e-4)  # Excludes the wall and the two terminal states.


@pytest.mark.parametrize("gamma", [0, 0.5, 0.9, 1])
def test_cliff_start_value_is_discounted_sum_of_thirteen_steps(gamma):
    actual = get_state_values(OptimalValues.from_task(make_untrained_run("CliffWalking-v1").task, gamma))
    assert actual[36] == pytest.approx(-sum(gamma**step for step in range(13)))


@pytest.mark.parametrize(("gamma", "optimal_action"), [(0.7, "left"), (0.75, "right")])
def test_optimal_action_depends_on_gamma(gamma, optimal_action):
    run = make_untrained_run(GRID, map="a = 1 end\nG = 10\naS.......G\n")
    optimal_values = OptimalValues.from_task(run.task, gamma)
    assert get_state_values(optimal_values)[1] == pytest.approx(max(1, 10 * gamma**7))
    lines = optimal_values.describe_state(np.array([1.0]), run.get_policy())
    assert [line.split(":")[0] for line in lines if "the best" in line] == [optimal_action]


def test_optimal_values_are_none_without_mdp_or_convergence():
    assert OptimalValues.from_task(make_untrained_run("CartPole-v1").task, 0.9) is None
    assert OptimalValues.from_task(make_untrained_run(CANTEEN).task, 1) is None


def test_compute_errors_reports_value_errors_and_suboptimal_actions():
    run = make_untrained_run(CANTEEN)
    errors = np.array([[0, 2.7, 0], [-0.45, 0, 0], [0, 0, 0.45]])
    run.learner.q[:] = CANTEEN_Q + errors
    policy_errors = OptimalValues.from_task(run.task, 0.9).compute_errors(run.get_policy())
    assert policy_errors.value_errors == pytest.approx(errors, abs=1e-6)
    assert policy_errors.is_suboptimal.tolist() == [True, False, False]
    assert policy_errors.mean_error == pytest.approx(0.4)


def test_masked_actions_are_excluded_from_errors():
    run = make_untrained_run("Taxi-v4")
    optimal_values = OptimalValues.from_task(run.task, 0.9)
    errors = optimal_values.compute_errors(run.get_policy()).value_errors
    assert (np.isnan(errors) == (run.task.mdp.action_masks[optimal_values.states] == 0)).all()
    assert np.isnan(errors).any()


def test_describe_state_lists_outcomes_per_action():
    run = make_untrained_run("FrozenLake-v1")
    optimal_values = OptimalValues.from_task(run.task, 0)
    lines = [line.strip() for line in optimal_values.describe_state(np.array([14.0]), run.get_policy())]
    right_index = lines.index("right: Q* 0.3333, learnt 0  the best")
    assert set(lines[right_index + 1 : right_index + 4]) == {
        "33% → 14, reward 0",
        "33% → 15, reward 1, the end",
        "33% → 10, reward 0",
    }
    assert "never in this state" in optimal_values.describe_state(np.array([5.0]), run.get_policy())[0]
