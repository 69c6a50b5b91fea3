"""A fork without setting changes equals its parent run."""

import pytest

from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.session.trainer import Trainer
from rltui.storage.agent_file import AgentFile
from tests.support.runs import TABULAR_AND_DEEP_ALGORITHMS, compute_fingerprint, make_small_config

pytestmark = pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)
CHANGES = {90: {"gamma": 0.8}, 180: {"epsilon": 0.3}}


def train_with_changes(config, end_step, changes=CHANGES):
    run = Run(config)
    for step, change in changes.items():
        TrainingLoop(run).advance(Budget(step))
        run.change_settings(change)
    TrainingLoop(run).advance(Budget(end_step))
    return run


def create_trainer(run):
    trainer = Trainer("max", warn=pytest.fail)
    trainer.open_run(lambda: run)
    return trainer


def run_until_idle(trainer, start=False):
    """Run `trainer` until it is idle, and return the fingerprint of its run."""
    if start:
        trainer.start_training()
    while trainer.busy:
        trainer.run_chunk()
    assert not trainer.error_message
    return compute_fingerprint(trainer.run)


@pytest.mark.parametrize(("parent_step", "fork_step"), [(450, 450), (450, 300), (600, 300), (450, 183)])
def test_fork_equals_its_parent_at_the_fork_step_and_at_the_end(algorithm, parent_step, fork_step):
    config = make_small_config(algorithm=algorithm)
    trainer = create_trainer(train_with_changes(config, parent_step))
    trainer.fork_run(fork_step)
    assert run_until_idle(trainer) == compute_fingerprint(train_with_changes(config, fork_step))
    assert trainer.state == "paused"
    assert run_until_idle(trainer, start=True) == compute_fingerprint(train_with_changes(config, 600))


@pytest.mark.parametrize(("fork_step", "retained_count"), [(0, 0), (150, 1), (180, 1)])
def test_fork_discards_changes_from_the_fork_step_onward(algorithm, fork_step, retained_count):
    config = make_small_config(algorithm=algorithm)
    trainer = create_trainer(train_with_changes(config, 450))
    trainer.fork_run(fork_step)
    run_until_idle(trainer)
    assert run_until_idle(trainer, start=True) == compute_fingerprint(
        train_with_changes(config, 600, dict(list(CHANGES.items())[:retained_count]))
    )


def test_fork_of_a_finished_run_continues_and_its_parent_stays_on_disk(algorithm, tmp_path):
    config = make_small_config(algorithm=algorithm)
    trainer, unforked = create_trainer(train_with_changes(config, 600)), train_with_changes(config, 600)
    parent_fingerprint = compute_fingerprint(unforked)
    trainer.fork_run(600)
    trainer.set_budget(Budget(900))
    unforked.extend_budget(Budget(300))
    TrainingLoop(unforked).run_to_end()
    assert run_until_idle(trainer, start=True) == compute_fingerprint(unforked)
    trainer.save_autosave()
    saved_runs = {run.steps: run for run in (AgentFile(path).resume_run() for path in tmp_path.rglob("*.safetensors"))}
    assert saved_runs.keys() == {600, 900}
    assert compute_fingerprint(saved_runs[600]) == parent_fingerprint
