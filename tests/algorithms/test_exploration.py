import numpy as np
import pytest

from rltui.api import Agent
from rltui.run.config import Budget, create_config
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support import toys
from tests.support.runs import GREEDY_PARAMS, TABULAR_AND_DEEP_ALGORITHMS, make_default_config

LINEAR_SCHEDULE = {"epsilon_schedule": "linear", "epsilon_start": 0.9, "epsilon_end": 0.1, "epsilon_span": 20}
EXPONENTIAL_SCHEDULE = {
    "epsilon_schedule": "exponential",
    "epsilon_start": 0.8,
    "epsilon_end": 0.1,
    "epsilon_decay": 0.5,
}


def advance_and_get_epsilon(run, budget):
    TrainingLoop(run).advance(budget)
    return run.learner.get_scheduled_values(run.env)["epsilon"]


def collect_actions(algorithm, q_values, steps=6000, **settings):
    """Return the training actions of an agent whose three Q-values stay fixed at `q_values`."""
    action_log = []

    class ActionLoggingEnv(toys.OneState):
        def step(self, action):
            action_log.append(action)
            return 0, float(q_values[action]), False, False, {}

    algorithm_params = {"layers": 0, "warmup": 10**6} if algorithm == "dqn" else {}
    config = make_default_config(
        lambda: ActionLoggingEnv(action_count=3),
        algorithm,
        steps,
        gamma=0,
        evaluate_every=10**9,
        **algorithm_params,
        **settings,
    )
    run = Run(config)
    arrays = run.get_policy().arrays
    if algorithm == "dqn":
        arrays["q.weight.0"][:], arrays["q.bias.0"][:] = q_values, 0
    else:
        arrays["q"][:] = q_values
    action_log.clear()
    TrainingLoop(run).run_to_end()
    return np.array(action_log)


def compute_frequencies(actions):
    return (np.bincount(actions, minlength=3) / len(actions)).tolist()


@pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)
@pytest.mark.parametrize(("epsilon_per", "steps_per_unit"), [("step", 1), ("episode", 3)])
@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ({"epsilon_schedule": "constant", "epsilon": 0.3}, {0: 0.3, 50: 0.3}),
        (LINEAR_SCHEDULE, {0: 0.9, 5: 0.7, 10: 0.5, 20: 0.1, 50: 0.1}),
        (EXPONENTIAL_SCHEDULE, {0: 0.8, 1: 0.4, 2: 0.2, 3: 0.1, 50: 0.1}),
    ],
)
def test_epsilon_follows_schedule(algorithm, epsilon_per, steps_per_unit, schedule, expected):
    run = Run(make_default_config(toys.make_time_limited_env, algorithm, epsilon_per=epsilon_per, **schedule))
    assert {
        elapsed: advance_and_get_epsilon(run, Budget(elapsed * steps_per_unit)) for elapsed in expected
    } == pytest.approx(expected)


def test_linear_schedule_matches_published_tutorial_values():
    settings = {"epsilon_schedule": "linear", "epsilon_per": "episode", "epsilon_end": 0.01, "epsilon_span": 5000}
    run = Run(make_default_config("FrozenLake-v1", "q-learning", steps=10**7, **settings))
    assert [advance_and_get_epsilon(run, Budget(episodes=count)) for count in (500, 2500, 4500)] == pytest.approx(
        [0.901, 0.505, 0.109]
    )


def test_tutorial_preset_decays_epsilon_per_episode():
    run = Run(create_config("CartPole-v1", "q-learning", preset="tutorial"))
    assert [advance_and_get_epsilon(run, Budget(episodes=count)) for count in (100, 1000)] == pytest.approx(
        [0.995**100, 0.01]
    )


@pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)
def test_manual_epsilon_overrides_schedule_until_it_is_reselected(algorithm):
    run = Run(make_default_config(toys.make_time_limited_env, algorithm, **LINEAR_SCHEDULE))
    TrainingLoop(run).advance(Budget(2))
    run.change_settings({"epsilon": 0.33})
    assert advance_and_get_epsilon(run, Budget(9)) == 0.33
    run.change_settings({"epsilon_schedule": "linear"})
    assert advance_and_get_epsilon(run, Budget(10)) == pytest.approx(0.5)


@pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)
@pytest.mark.parametrize(
    ("q_values", "epsilon", "expected"),
    [
        pytest.param([0, 0, 0], 0, [1 / 3] * 3, id="all tied"),
        pytest.param([1, 0, 1], 0, [0.5, 0, 0.5], id="two tied"),
        pytest.param([0, 1, 0], 0.3, [0.1, 0.8, 0.1], id="one best"),
    ],
)
def test_epsilon_greedy_samples_ties_and_random_actions_uniformly(algorithm, q_values, epsilon, expected):
    actions = collect_actions(algorithm, q_values, **(GREEDY_PARAMS | {"epsilon": epsilon}))
    assert compute_frequencies(actions) == pytest.approx(expected, abs=0.025)


def test_action_repeat_lengthens_random_actions_without_changing_frequencies():
    repeated_actions, independent_actions = (
        collect_actions("dqn", [0, 1, 0], 12_000, epsilon_schedule="constant", epsilon=0.3, hold_random=repeat_count)
        for repeat_count in (9, 1)
    )
    assert compute_frequencies(repeated_actions) == pytest.approx([0.1, 0.8, 0.1], abs=0.03)
    assert np.count_nonzero(np.diff(repeated_actions)) < np.count_nonzero(np.diff(independent_actions)) / 3


def test_softmax_samples_boltzmann_distribution():
    actions = collect_actions("q-learning", 2 * np.log([1, 3, 6]), exploration="softmax", temperature=2)
    assert compute_frequencies(actions) == pytest.approx([0.1, 0.3, 0.6], abs=0.025)


def test_inference_breaks_ties_deterministically():
    agent = Agent(Run(make_default_config(toys.OneState, "q-learning")))
    assert {agent.act(0) for _ in range(30)} == {0}
