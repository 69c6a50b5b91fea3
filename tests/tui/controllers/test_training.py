"""Training controls: restarting after an edit to the user's code, and scheduled changes."""

import sys
from pathlib import Path

from rltui import registry
from rltui.core.metrics.history import SettingChange
from rltui.run.config import Budget, create_config
from rltui.run.run import Run
from tests.support.app import async_test, run_test_app
from tests.support.user_project import ENV_NAME, INITIAL_SCORE, increment_reward, write_project

PLUGIN_SOURCE = """
import numpy as np
import plugin_helper

from rltui.plugin import Algorithm, Grid, Learner, Setting, TablePolicy


class ConstantLearner(Learner):
    def tick(self, env):
        env.step([0])

    def policy(self):
        return TablePolicy.of(self.spaces, Grid.of(self.spaces), np.full((2, 2), float(plugin_helper.REWARD)))


SETTINGS = tuple(Setting(name, name, 0.25, "") for name in ("kept", "unset"))
ALGORITHM = Algorithm("constant", "Constant", ConstantLearner, settings=SETTINGS)
"""


@async_test
async def test_restart_uses_the_edited_plugin_environment_and_helpers(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(registry.get_algorithms(), "constant", None)
    del registry.get_algorithms()["constant"]
    write_project()
    plugin_path = Path("constant.py")
    plugin_path.write_text(PLUGIN_SOURCE)
    Path("plugin_helper.py").write_text("REWARD = 1")
    config = create_config(ENV_NAME, registry.register_plugin(plugin_path), params={"kept": 0.5}, budget=Budget(100))
    async with run_test_app(config, (80, 24), speed="max") as driver:
        await driver.press_keys("space")
        assert (await driver.wait_for_state("finished")).evaluation.value == INITIAL_SCORE
        plugin_path.write_text("def (")
        await driver.press_keys("l")
        await driver.wait_for_text("Your code has changed")
        await driver.press_keys("R")
        await driver.wait_for_text("could not be imported")

        plugin_path.write_text(PLUGIN_SOURCE.replace("0.25", "0.75").replace('"unset"', '"unset", "added"'))
        for name in ("plugin_helper.py", "reward_env.py", "reward_helper.py"):
            increment_reward(name)
        await driver.press_keys("R")
        await driver.wait_for_idle()
        snapshot = await driver.wait_for_state("finished")
        assert (snapshot.evaluation.value, snapshot.policy.arrays["q"].max()) == (INITIAL_SCORE + 2, 2)
        assert [snapshot.settings[name] for name in ("kept", "unset", "added")] == [0.5, 0.75, 0.75]
        await driver.select_setting("added")


@async_test
async def test_controls_follow_a_scheduled_change_and_the_score_drop_hint_fits():
    config = create_config("CartPole-v1", "q-learning")
    changes = [SettingChange(200_000, 0, "gamma", 0.0), SettingChange(200_000, 0, "learning_rate", 1.0)]
    async with run_test_app(config, (80, 24), run=Run(config, scheduled_changes=changes), speed="max") as driver:
        await driver.wait_for_text(r"discount γ +0\.998")
        await driver.press_keys("space")
        await driver.wait_for_state("finished")
        await driver.wait_for_text(r"discount γ +0 ")
        await driver.wait_for_text("--best")
