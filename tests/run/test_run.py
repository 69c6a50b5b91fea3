"""A run is a pure function of its config, seed and change log."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rltui.core.errors import InputError
from rltui.core.metrics.history import SettingChange
from rltui.diagnostics.snapshot import Snapshot
from rltui.run.config import Budget
from rltui.run.episode_runner import EpisodeRunner
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support import toys
from tests.support.runs import (
    TABULAR_AND_DEEP_ALGORITHMS,
    compute_fingerprint,
    make_default_config,
    make_small_config,
    save_and_resume,
    train_run,
)

parametrize_algorithms = pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)
ENVIRONMENTS = {"compiled": "CartPole-v1", "tabular": "FrozenLake-v1", "gymnasium": toys.RandomWalkEnv}
CHANGES = {90: {"epsilon": 0.4, "gamma": 0.9}, 240: {"learning_rate": 0.02, "epsilon_schedule": "linear"}}


def train_with_changes(config, stop_steps=(), on_stop=None):
    """Train with CHANGES applied, replacing the run by `on_stop(run)` at each of `stop_steps`."""
    run = Run(config)
    for step in sorted({*CHANGES, *stop_steps}):
        TrainingLoop(run).advance(Budget(step))
        run.change_settings(CHANGES.get(step, {}))
        if on_stop and step in stop_steps:
            run = on_stop(run)
    TrainingLoop(run).run_to_end()
    return run


@parametrize_algorithms
@pytest.mark.parametrize("backend", ENVIRONMENTS)
def test_result_depends_on_seed_but_not_on_chunk_size(algorithm, backend):
    config = make_small_config(ENVIRONMENTS[backend], algorithm, steps=330)
    uninterrupted, chunked = train_run(config), Run(config)
    while not chunked.finished:
        TrainingLoop(chunked).advance(Budget(chunked.steps + 1), max_seconds=0)
    assert compute_fingerprint(chunked) == compute_fingerprint(uninterrupted)
    other = train_run(make_small_config(ENVIRONMENTS[backend], algorithm, steps=330, seed=1))
    assert (
        other.env.observations.tolist() != uninterrupted.env.observations.tolist()
        or other.episodes != uninterrupted.episodes
    )


@parametrize_algorithms
@settings(max_examples=8)
@given(stop_steps=st.sets(st.integers(1, 329), min_size=1, max_size=4), seed=st.integers(0, 2**63 - 1))
def test_evaluation_playback_and_snapshots_do_not_affect_training(algorithm, stop_steps, seed):
    def inspect_run(run):
        EpisodeRunner(run.task).run_steps(Snapshot.from_run(run, "test", "paused").policy, 20)
        run.evaluate_policy()
        return run

    config = make_small_config("CartPole-v1", algorithm, steps=330, seed=seed)
    assert compute_fingerprint(train_with_changes(config, stop_steps, inspect_run)) == compute_fingerprint(
        train_with_changes(config)
    )


@parametrize_algorithms
@pytest.mark.parametrize("backend", ENVIRONMENTS)
def test_resumed_run_matches_uninterrupted_run(algorithm, backend):
    env = ENVIRONMENTS[backend]
    config, in_mid_episode = make_small_config(env, algorithm, steps=330), []

    def reload_run(run):
        in_mid_episode.append(run.env.batched_env.get_time_step().step > 0)
        return save_and_resume(run, env if callable(env) else None)

    # Before any step, during warmup, at a setting change, at an evaluation, and after buffer wraparound.
    stopped = train_with_changes(config, {0, 7, 90, 150, 200, 301}, reload_run)
    assert compute_fingerprint(stopped) == compute_fingerprint(train_with_changes(config))
    assert any(in_mid_episode)
    assert len(stopped.changes) == 5


def test_resume_is_exact_after_history_buckets_merge():
    config = make_default_config("FrozenLake-v1", "q-learning", steps=300_000, evaluate_every=500)
    resumed = save_and_resume(train_run(config, 200_001))
    assert len(resumed.get_history().episodes.lengths) < resumed.episodes
    TrainingLoop(resumed).run_to_end()
    assert compute_fingerprint(resumed) == compute_fingerprint(train_run(config))


def test_resume_is_exact_when_saved_during_evaluation():
    config = make_small_config("MountainCar-v0", "dqn", steps=330)
    run = Run(config)
    while run.steps < 150:
        TrainingLoop(run).advance(max_seconds=0)
    TrainingLoop(run).advance(max_seconds=0)
    assert not run.get_history().evaluations
    resumed = save_and_resume(run)
    TrainingLoop(resumed).run_to_end()
    assert compute_fingerprint(resumed) == compute_fingerprint(train_run(config))


@parametrize_algorithms
def test_change_log_reproduces_run(algorithm):
    original = train_with_changes(make_small_config("CartPole-v1", algorithm, steps=330))
    replayed = Run(original.config)
    for step in sorted({change.steps for change in original.changes}):
        TrainingLoop(replayed).advance(Budget(step))
        replayed.change_settings({change.name: change.value for change in original.changes if change.steps == step})
    TrainingLoop(replayed).run_to_end()
    assert compute_fingerprint(replayed) == compute_fingerprint(original)


@parametrize_algorithms
def test_extended_budget_matches_single_larger_budget(algorithm):
    run = train_run(make_small_config("CartPole-v1", algorithm, steps=120))
    run.extend_budget(Budget(210))
    TrainingLoop(run).run_to_end()
    expected = train_run(make_small_config("CartPole-v1", algorithm, steps=330))
    assert compute_fingerprint(run) == compute_fingerprint(expected)


@parametrize_algorithms
def test_setting_change_after_resume_is_applied_and_logged(algorithm):
    saved = train_run(make_small_config("CartPole-v1", algorithm, steps=330), 120)
    changed, unchanged = save_and_resume(saved), save_and_resume(saved)
    changed.change_settings({"learning_rate": 0.5})
    for run in (changed, unchanged):
        TrainingLoop(run).run_to_end()
    values = [run.get_policy().compute_action_values(run.env.observations * 0) for run in (changed, unchanged)]
    assert not np.array_equal(*values)
    assert save_and_resume(changed).get_history().changes == (SettingChange(120, saved.episodes, "learning_rate", 0.5),)


@parametrize_algorithms
def test_unreproducible_episode_restarts_on_resume(algorithm):
    seeds = iter(range(10**6))

    class NondeterministicEnv(toys.RandomWalkEnv):
        def reset(self, *, seed=None, options=None):
            return super().reset(seed=next(seeds))

    resumed = save_and_resume(train_run(make_small_config(NondeterministicEnv, algorithm), 30), NondeterministicEnv)
    assert not resumed.env.batched_env.backend.episodes_restored
    TrainingLoop(resumed).advance(Budget(31))
    assert resumed.env.batched_env.get_time_step().step == 1


@pytest.mark.parametrize(
    ("changes", "message"), [({"gamma": 0.5, "bins": 4}, "bins cannot change"), ({"epsilon": 0.5, "gamma": 2}, "gamma")]
)
def test_rejected_setting_change_leaves_run_unchanged(changes, message):
    run = train_run(make_small_config(), 50)
    before = compute_fingerprint(run)
    with pytest.raises(InputError, match=message):
        run.change_settings(changes)
    assert compute_fingerprint(run) == before


def test_changes_at_same_step_log_only_last_value():
    run = train_run(make_small_config(), 50)
    for gamma in (0.5, 0.6, 0.7):
        run.change_settings({"gamma": gamma})
    assert run.changes == [SettingChange(50, run.episodes, "gamma", 0.7)]


def test_budget_and_evaluation_steps_round_up_to_vector_step():
    run = train_run(make_small_config("CartPole-v1", "dqn", steps=301, copies=8, evaluate_every=100))
    assert run.steps == 304
    assert [evaluation.steps for evaluation in run.get_history().evaluations] == [104, 200, 304]


def test_episode_limit_does_not_apply_to_evaluation():
    run = train_run(make_small_config("MountainCar-v0", episode_limit=20))
    assert run.get_history().episodes_shortened
    assert set(run.get_history().episodes.lengths) == {20}
    assert run.evaluate_policy().value == -200


@parametrize_algorithms
def test_snapshot_is_not_mutated_by_further_training(algorithm):
    run = train_run(make_small_config("CartPole-v1", algorithm), 150)
    snapshot = Snapshot.from_run(run, "test", "paused")
    arrays = [
        *snapshot.policy.arrays.values(),
        *vars(snapshot.history.episodes).values(),
        snapshot.time_step.observation,
    ]
    before = [array.copy() for array in arrays]
    TrainingLoop(run).run_to_end()
    np.testing.assert_equal(arrays, before)


def test_sampled_evaluation_matches_gymnasium_rollouts():
    run = train_run(make_default_config("CartPole-v1", "q-learning", steps=5000, bins=4, epsilon_span=3000))
    env, policy, returns = gym.make("CartPole-v1"), run.get_policy(), []
    for seed in range(100):
        observation, episode_return, done = env.reset(seed=seed)[0], 0, False
        while not done:
            action = policy.select_actions(observation[None].astype(float)).item()
            observation, reward, terminated, truncated, _ = env.step(action)
            episode_return, done = episode_return + reward, terminated or truncated
        returns.append(episode_return)
    assert run.evaluate_policy().episode_count == 100
    assert run.evaluate_policy().value == pytest.approx(np.mean(returns), abs=0.5 * np.std(returns))
