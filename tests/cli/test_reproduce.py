"""`rltui reproduce`."""

from pathlib import Path

import pytest

from rltui.run.config import Budget
from rltui.run.training_loop import TrainingLoop
from rltui.storage import agent_file
from tests.support.commands import run_in_process, save_agent
from tests.support.runs import TABULAR_AND_DEEP_ALGORITHMS, make_small_config, train_run

UNSEEDED_ENV_SOURCE = """
import random
from tests.support.toys import OneState

class UnseededEnv(OneState):
    def step(self, action):
        return 0, random.random(), True, False, {}
"""


@pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)
def test_run_with_setting_changes_is_reproduced(algorithm):
    run = train_run(make_small_config(algorithm=algorithm, seed=3), 150)
    run.change_settings({"gamma": 0.5})
    TrainingLoop(run).advance(Budget(450))
    run.change_settings({"learning_rate": 0.01})  # At the final step.
    status, output, _ = run_in_process("reproduce", save_agent(run, "agent"))
    assert status == 0
    assert (
        output == "Identical after 450 steps from seed 3 and 2 changes.\nThe machine and the versions are the same.\n"
    )


def test_altered_agent_is_not_identical_and_version_difference_is_reported(monkeypatch):
    run, versions = train_run(make_small_config(), 150), agent_file.get_versions()
    run.change_settings({"gamma": 0.5})
    TrainingLoop(run).run_to_end()
    run.changes = []
    with monkeypatch.context() as patch:
        patch.setattr(agent_file, "get_versions", lambda: versions | {"numpy": "0.1"})
        path = save_agent(run, "agent")
    status, output, _ = run_in_process("reproduce", path)
    assert (status, output[:14]) == (1, "Not identical:")
    assert f"Differences: numpy was 0.1, and is {versions['numpy']}." in output


def test_environment_that_ignores_its_seed_is_not_reproduced():
    Path("unseeded.py").write_text(UNSEEDED_ENV_SOURCE)
    status, output, _ = run_in_process(
        "reproduce",
        save_agent(train_run(make_small_config("unseeded.py:UnseededEnv")), "agent"),
        "--env=unseeded.py:UnseededEnv",
    )
    assert (status, output[:14]) == (1, "Not identical:")
