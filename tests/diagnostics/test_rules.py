"""Each diagnostic rule fires on a run with the matching fault, and its remedy improves the training return."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from rltui.core.errors import DivergedError
from rltui.core.metrics.history import SettingChange
from rltui.diagnostics.rules import RULES, RunStatistics, diagnose_run
from rltui.diagnostics.snapshot import Snapshot
from rltui.lessons.facts import FACTS
from rltui.run.config import Budget, create_config
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support.runs import GREEDY_PARAMS, make_default_config

SEEDS = range(3)
DQN_PARAMS = {
    "copies": 32,
    "learning_rate": 0.003,
    "learning_rate_half_life": 60_000,
    "batch_size": 128,
    "n_step": 4,
    "target_every": 25,
    "reward_scale": 0.05,
    "epsilon_span": 20_000,
    "evaluate_every": 10_000,
}
MOUNTAIN_CAR_DQN = ("MountainCar-v0", "dqn", 40_000, DQN_PARAMS | {"hold_random": 40})
MOUNTAIN_CAR_TABULAR = (
    "MountainCar-v0",
    "q-learning",
    600_000,
    {"bins": 20, "epsilon_span": 1000, "evaluate_every": 200_000},
)
CARTPOLE_TABULAR = ("CartPole-v1", "q-learning", 10**6, {"bins": 7, "epsilon_span": 300_000, "evaluate_every": 200_000})
FROZEN_LAKE_TABULAR = ("FrozenLake-v1", "q-learning", 300_000, {"epsilon_span": 100_000, "learning_rate_decay": 0.001})
OVERSIZED_RANGES = [[-50, 50], [-50, 50], [-5, 5], [-50, 50]]

CORRECTED_RETURN_CACHE = {}  # Several remedies produce the same config.

# (rule name, baseline run, faulty overrides, minimum improvement in training return from the remedy)
CASES = [
    ("detect_divergence", ("CartPole-v1", "dqn", 20_000, DQN_PARAMS), {"learning_rate": 10.0}, 30),
    ("detect_unscaled_inputs", MOUNTAIN_CAR_DQN, {"scale_inputs": False}, 15),
    ("detect_small_buffer", MOUNTAIN_CAR_DQN, {"buffer_size": 500}, 15),
    ("detect_early_epsilon_decay", MOUNTAIN_CAR_DQN, GREEDY_PARAMS, 15),
    ("detect_missing_reward", MOUNTAIN_CAR_DQN, {"hold_random": 1, "epsilon_end": 0.2, "epsilon_span": 30_000}, 15),
    ("detect_missing_reward", MOUNTAIN_CAR_TABULAR, {"initial_q": -1000.0}, 10),
    ("detect_high_epsilon", MOUNTAIN_CAR_TABULAR, {"epsilon_span": 10**7}, 10),
    ("detect_poor_binning", CARTPOLE_TABULAR, {"bins": 2}, 80),
    ("detect_poor_binning", CARTPOLE_TABULAR, {"ranges": OVERSIZED_RANGES}, 80),
    ("detect_short_horizon", FROZEN_LAKE_TABULAR, {"gamma": 0.5}, 0.15),
]


def advance_and_snapshot(run, until=None):
    with suppress(DivergedError):
        TrainingLoop(run).advance(until)
    return Snapshot.from_run(run, "", "paused")


def get_diagnoses(snapshot):
    diagnoses = {diagnosis.rule: diagnosis for diagnosis in diagnose_run(snapshot)}
    for diagnosis in diagnoses.values():
        assert len(diagnosis.problem + diagnosis.remedy) <= 66, diagnosis
    return diagnoses


def make_faulty_config(baseline, overrides, seed=0):
    env, algorithm, steps, params = baseline
    return make_default_config(env, algorithm, steps, seed, **(params | overrides))


def measure_improvement(diagnosis, snapshot):
    """Return the training return of a new run with `diagnosis.changes` applied, minus that of `snapshot`."""
    config = replace(snapshot.config, params=snapshot.config.apply_changes(snapshot.settings, diagnosis.changes))
    cache_key = repr((config.definition.id, config.params, config.seed, config.budget))
    if cache_key not in CORRECTED_RETURN_CACHE:
        CORRECTED_RETURN_CACHE[cache_key] = FACTS["training"](advance_and_snapshot(Run(config)))
    return CORRECTED_RETURN_CACHE[cache_key] - FACTS["training"](snapshot)


@pytest.mark.parametrize(
    ("rule", "baseline", "overrides", "min_improvement"), CASES, ids=[f"{case[0]}-{min(case[2])}" for case in CASES]
)
def test_rule_fires_and_remedy_improves_return(rule, baseline, overrides, min_improvement):
    snapshots = [advance_and_snapshot(Run(make_faulty_config(baseline, overrides, seed))) for seed in SEEDS]
    improvements = [
        measure_improvement(diagnosis, snapshot)
        for snapshot in snapshots
        if (diagnosis := get_diagnoses(snapshot).get(rule))
    ]
    assert len(improvements) >= 2  # One seed may succeed despite the fault.
    assert np.mean(improvements) > min_improvement


def test_score_collapse_is_detected_and_lower_learning_rate_improves_return():
    improvements = []
    for seed in SEEDS:
        config = make_faulty_config(
            FROZEN_LAKE_TABULAR, {"learning_rate_decay": 0.0, "learning_rate": 0.05, "evaluate_every": 10_000}, seed
        )
        run = Run(config, scheduled_changes=[SettingChange(200_000, 0, "learning_rate", 1.0)])
        assert "detect_score_collapse" not in get_diagnoses(advance_and_snapshot(run, Budget(200_000)))
        snapshots = (advance_and_snapshot(run, Budget(steps)) for steps in range(230_000, 300_001, 10_000))
        snapshot = next(snapshot for snapshot in snapshots if "detect_score_collapse" in get_diagnoses(snapshot))
        improvements.append(
            measure_improvement(get_diagnoses(snapshot)["detect_score_collapse"], advance_and_snapshot(run))
        )
    assert min(improvements) > 0.15


def test_score_collapse_rule_ignores_low_learning_rate():
    config = make_faulty_config(
        FROZEN_LAKE_TABULAR, {"learning_rate_decay": 0.0, "learning_rate": 0.05, "evaluate_every": 10_000}
    )
    run = Run(config, scheduled_changes=[SettingChange(200_000, 0, "learning_rate", 1.0)])
    snapshots = (advance_and_snapshot(run, Budget(steps)) for steps in range(230_000, 300_001, 10_000))
    collapsed = next(snapshot for snapshot in snapshots if "detect_score_collapse" in get_diagnoses(snapshot))
    low_rate_snapshot = replace(collapsed, settings={**collapsed.settings, "learning_rate": 0.001})
    assert "detect_score_collapse" not in get_diagnoses(low_rate_snapshot)


def test_every_rule_has_a_test_case():
    assert {case[0] for case in CASES} | {"detect_score_collapse"} == {rule.__name__ for rule in RULES}


def test_live_remedy_works_without_restart():
    run = Run(make_faulty_config(MOUNTAIN_CAR_TABULAR, {"epsilon_span": 10**7}))
    diagnosis = get_diagnoses(advance_and_snapshot(run, Budget(450_000)))["detect_high_epsilon"]
    assert not diagnosis.needs_restart and run.get_history().returns_constant
    run.change_settings(diagnosis.changes)
    assert advance_and_snapshot(run).history.first_success


@pytest.mark.parametrize("env", ["MountainCar-v0", "FrozenLake8x8-v1"])
def test_optimistic_table_triggers_no_epsilon_or_binning_diagnosis(env):
    snapshot = advance_and_snapshot(Run(make_default_config(env, "q-learning", 3000, **GREEDY_PARAMS)))
    assert snapshot.history.returns_constant
    assert get_diagnoses(snapshot).keys() == ({"detect_missing_reward"} if "Lake" in env else set())


@pytest.mark.parametrize(
    ("env", "algorithm"),
    [
        ("CartPole-v1", "q-learning"),
        ("CartPole-v1", "ppo"),
        ("MountainCar-v0", "dqn"),
        ("MountainCar-v0", "tile-sarsa"),
        ("FrozenLake-v1", "q-learning"),
        ("FrozenLake8x8-v1", "sarsa"),
        ("CliffWalking-v1", "sarsa"),
        ("Taxi-v4", "q-learning"),
        ("rltui/Canteen-v0", "q-learning"),
        ("rltui/Bandit-v0", "q-learning"),
    ],
)
def test_tuned_run_triggers_no_diagnosis(env, algorithm):
    run = Run(create_config(env, algorithm))
    for twentieths in range(1, 21):
        budget = Budget(*(count // 20 * twentieths for count in run.budget))
        assert diagnose_run(advance_and_snapshot(run, budget)) == []


def test_diagnoses_are_suppressed_for_tuned_run_with_short_budget():
    snapshot = advance_and_snapshot(Run(create_config("CartPole-v1", "q-learning", budget=Budget(2000))))
    assert any(rule(RunStatistics(snapshot)) for rule in RULES)
    assert diagnose_run(snapshot) == []


def test_mountain_car_tutorial_faults_are_diagnosed():
    """Uses the published settings with 1/50 of the episodes and 50 times the epsilon decay rate."""
    params = {"epsilon_decay": 0.9995**50}
    run = Run(create_config("MountainCar-v0", "dqn", preset="tutorial", params=params, budget=Budget(episodes=40)))
    diagnoses = get_diagnoses(advance_and_snapshot(run, Budget(episodes=31)))
    assert diagnoses["detect_unscaled_inputs"].problem.startswith("position spans 1")
    assert diagnoses["detect_small_buffer"].problem.endswith("a success in 10 episodes.")
    assert diagnoses["detect_high_epsilon"].problem == "ε is still 0.46 near the end."
    assert "detect_early_epsilon_decay" not in diagnoses
