"""Named metrics."""

import numpy as np
import pytest

from rltui.core.errors import InputError
from rltui.core.metrics.episode_statistics import MAX_BUCKETS, create_statistics, record_episode
from rltui.core.metrics.history import History
from rltui.core.metrics.logger import MAX_METRICS, MetricLogger


def create_logger():
    return MetricLogger(create_statistics(0, 1, False, None))


def log_episodes(logger, values_by_episode, name="train/entropy"):
    for values in values_by_episode:
        for value in values:
            logger.record(name, value)
        record_episode(logger.statistics, 1.0, 1)


def test_series_is_the_mean_per_episode_and_nan_where_nothing_was_recorded():
    logger = create_logger()
    log_episodes(logger, [[], [1, 2], [], [7]])
    np.testing.assert_array_equal(logger.get_episode_series().metrics["train/entropy"], [np.nan, 1.5, np.nan, 7])


def test_merged_buckets_weight_each_recorded_value_equally():
    logger = create_logger()
    log_episodes(logger, [[0, 0, 0], [4]] * (MAX_BUCKETS // 2))
    assert logger.get_episode_series().metrics["train/entropy"].tolist() == [1] * (MAX_BUCKETS // 2)


def test_state_dict_restores_names_series_and_pending_values():
    logger, restored = create_logger(), create_logger()
    log_episodes(logger, [[3]], "z")
    logger.record("a", 5)
    restored.load_state_dict(logger.state_dict())
    log_episodes(restored, [[7]], "a")

    metrics = restored.get_episode_series().metrics
    np.testing.assert_array_equal([metrics["z"], metrics["a"]], [[3, np.nan], [np.nan, 6]])


def test_recorded_metric_gets_a_plot_tab():
    logger = create_logger()
    log_episodes(logger, [[1]])
    labels = [metric.label for metric in History(episodes=logger.get_episode_series()).plotted_metrics]
    assert labels == ["reward", "loss", "length", "entropy"]


@pytest.mark.parametrize("name", ["", "a\x1b[2J", "x" * 61, "rollout/ep_rew_mean"])
def test_invalid_name_is_rejected(name):
    with pytest.raises(InputError, match="name"):
        create_logger().record(name, 0)


def test_metric_count_is_limited():
    logger = create_logger()
    for index in range(MAX_METRICS - 1):
        logger.record(str(index), 0)
    with pytest.raises(InputError, match=f"at most {MAX_METRICS}"):
        logger.record("another", 0)
