"""The metrics that every run has. Their names follow Stable-Baselines3's logger."""

from typing import NamedTuple


class Metric(NamedTuple):
    """A named scalar, and how it is plotted."""

    name: str
    label: str  # The text of its plot tab.
    title: str  # The plot's heading.
    description: str  # Its legend entry.
    log_scale: bool = False

    @classmethod
    def from_name(cls, name: str) -> "Metric":
        """Describe a metric that a learner recorded as `name`, such as "train/entropy"."""
        return cls(name, name.rpartition("/")[2], name, "training")


EPISODE_RETURN = Metric("rollout/ep_rew_mean", "reward", "Reward", "training")
LOSS = Metric("train/loss", "loss", "Loss", "squared error, log scale", log_scale=True)
EPISODE_LENGTH = Metric("rollout/ep_len_mean", "length", "Episode length", "steps an episode")
EXPLORATION_RATE = Metric("rollout/exploration_rate", "ε", "Exploration rate", "ε")
EVAL_RETURN = Metric("eval/mean_reward", "greedy", "Greedy score", "greedy")

DEFAULT_TABS = (EPISODE_RETURN, LOSS, EPISODE_LENGTH)  # The other two are drawn on the first tab.
BUILT_IN_METRIC_NAMES = frozenset(metric.name for metric in (*DEFAULT_TABS, EXPLORATION_RATE, EVAL_RETURN))
