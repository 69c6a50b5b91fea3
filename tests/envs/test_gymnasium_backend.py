"""Action masks and failures in a user's environment."""

import numpy as np
import pytest

import rltui
from rltui.api import Agent
from rltui.core.errors import RunError
from rltui.run.config import Budget
from rltui.run.training_loop import TrainingLoop
from tests.support import toys
from tests.support.envs import train_briefly
from tests.support.runs import (
    TABULAR_AND_DEEP_ALGORITHMS,
    compute_fingerprint,
    make_small_config,
    save_and_resume,
    train_run,
)

for_tabular_and_deep = pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)


@for_tabular_and_deep
def test_masked_action_is_neither_selected_nor_bootstrapped_from(algorithm):
    action_log = []
    run = train_briefly(lambda: toys.MaskedActionEnv(action_log), algorithm, gamma=0.5)
    assert run.evaluate_policy().value == -10
    assert set(action_log) == {1, 2}
    # Q(2) = -1 + 0.5 Q(2) and Q(1) = -2 + 0.5 Q(2). The untried action's value, near 0, would raise both.
    assert Agent(run).action_values(0)[1:] == pytest.approx([-3, -2], abs=0.1)
    assert Agent(run).act(0, mask=[0, 1, 1]) == 2


@for_tabular_and_deep
def test_action_mask_setting_disables_masking(algorithm):
    assert train_briefly(toys.MaskedActionEnv, algorithm, gamma=0.5, action_mask=False).evaluate_policy().value == 50


def test_saved_table_keeps_observed_action_masks():
    path = Agent(train_briefly(toys.MaskedActionEnv, "q-learning", gamma=0.5)).save("masked.safetensors")
    assert rltui.load(path).act(0) == 2


@for_tabular_and_deep
@pytest.mark.parametrize(
    ("fault", "message"),
    [("raise", "the robot fell over"), ("nan reward", "NaN"), ("nan observation", "NaN"), ("infinite reward", "inf")],
)
def test_environment_failure_raises_run_error_and_preserves_the_run(algorithm, fault, message):
    faults = []

    def make_env():
        return toys.FaultyEnv(faults)

    run = train_run(make_small_config(make_env, algorithm, steps=240), 99)
    arrays_before = run.get_policy().clone().arrays
    faults.append(fault)
    with pytest.raises(RunError, match=message):
        TrainingLoop(run).run_to_end()
    assert run.steps == 99
    np.testing.assert_equal(dict(run.get_policy().arrays), arrays_before)

    resumed = save_and_resume(run, make_env)
    for continued_run in (run, resumed):
        TrainingLoop(continued_run).advance(Budget(240))
    assert run.steps == 240
    assert all(np.isfinite(array).all() for array in run.get_policy().arrays.values())
    assert np.isfinite(run.get_history().episodes.mean_returns).all()
    assert compute_fingerprint(resumed) == compute_fingerprint(run)
