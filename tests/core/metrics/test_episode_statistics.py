"""Episode statistics use bounded memory and preserve exact sums, minima and maxima."""

import numpy as np
import pytest

from rltui.core.metrics.episode_statistics import MAX_BUCKETS
from rltui.run.checkpoints import MAX_CHECKPOINTS
from rltui.run.evaluation import run_to_completion
from tests.support import toys
from tests.support.runs import make_default_config, train_run


class FixedReturnEnv(toys.OneState):
    """Episode n lasts 1 + n % 3 steps and gives reward `returns[n]` on its last step."""

    def __init__(self, returns):
        super().__init__()
        self.returns, self.episode_index = returns, -1

    def reset(self, *, seed=None, options=None):
        self.episode_index += 1
        self.steps_left = 1 + self.episode_index % 3
        return 0, {}

    def step(self, action):
        self.steps_left -= 1
        return 0, 0.0 if self.steps_left else self.returns[self.episode_index], not self.steps_left, False, {}


@pytest.mark.parametrize("episode_count", [1, MAX_BUCKETS - 1, MAX_BUCKETS, MAX_BUCKETS + 1, 4 * MAX_BUCKETS + 3])
def test_buckets_preserve_exact_mean_min_and_max(episode_count):
    returns = np.random.default_rng(episode_count).integers(-999, 999, episode_count).astype(float)
    lengths = 1 + np.arange(episode_count) % 3
    config = make_default_config(
        lambda: FixedReturnEnv(returns), "q-learning", steps=int(lengths.sum()), evaluate_every=10**9
    )
    episodes = train_run(config).get_history().episodes
    bucket_ends = episodes.end_episodes.astype(int)
    groups = np.split(returns, bucket_ends[:-1])
    assert bucket_ends[-1] == episode_count
    assert min(episode_count, MAX_BUCKETS // 2) <= len(bucket_ends) <= MAX_BUCKETS
    assert episodes.mean_returns.tolist() == [group.mean() for group in groups]
    assert episodes.min_returns.tolist() == [group.min() for group in groups]
    assert episodes.max_returns.tolist() == [group.max() for group in groups]
    assert episodes.lengths.tolist() == [group.mean() for group in np.split(lengths, bucket_ends[:-1])]
    assert episodes.end_steps.tolist() == lengths.cumsum()[bucket_ends - 1].tolist()


def test_long_run_has_bounded_history_and_retains_best_checkpoint():
    run = train_run(make_default_config("FrozenLake-v1", "q-learning", steps=2_000_000, evaluate_every=100))
    history, store = run.get_history(), run.checkpoint_store
    assert history.episodes.end_episodes[-1] == run.episodes > 10 * MAX_BUCKETS
    assert len(history.episodes.end_steps) <= MAX_BUCKETS
    assert 100 < len(history.evaluations) <= 256
    assert 3 < len(store.checkpoints) <= MAX_CHECKPOINTS
    assert store.best.score >= max(evaluation.value for evaluation in history.evaluations)
    actions = store.best.policy.arrays["q"].argmax(axis=1)
    assert run_to_completion(run.task.mdp.compute_expected_return(actions, 100))[0] == store.best.score


def test_first_success_is_first_episode_that_reached_goal():
    history = train_run(make_default_config("FrozenLake-v1", "q-learning", steps=8000)).get_history()
    first_index = np.flatnonzero(history.episodes.mean_returns == 1)[0]
    assert history.first_success == (history.episodes.end_steps[first_index], first_index + 1)
    assert not history.returns_constant


def test_returns_constant_is_true_when_all_rewards_are_zero():
    run = train_run(make_default_config(lambda: toys.OneState(0.0, terminal=True), "q-learning"))
    assert run.get_history().returns_constant
