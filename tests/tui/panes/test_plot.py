"""The plot's tabs."""

import numpy as np

from rltui.plugin import Algorithm, Grid, Learner, TablePolicy
from rltui.run.config import create_config
from tests.support.app import async_test, run_test_app


class RecordingLearner(Learner):
    def tick(self, env):
        env.step([self.random.below(2)])
        env.metrics.record("train/max_q", 42.0)
        env.metrics.record("actor/loss", 7.0)

    def policy(self):
        grid = Grid.of(self.spaces, 2)
        return TablePolicy.of(self.spaces, grid, np.zeros((grid.size, 2)))


@async_test
async def test_each_recorded_metric_gets_a_distinct_tab():
    config = create_config("CartPole-v1", Algorithm("recording", "Recording", RecordingLearner))
    async with run_test_app(config) as driver:
        await driver.train_steps(200)
        plot = driver.playground.charts.plot
        assert plot.tabs == ("reward", "loss", "length", "max_q", "loss'")

        await driver.press_keys("p", "p", "p", "4", "left")
        await driver.wait_for_text(r"train/max_q.*mean max_q 42")
