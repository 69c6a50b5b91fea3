"""Training on the background TrainerThread."""

import time
from pathlib import Path

import pytest

from rltui.core.errors import InputError
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.session.thread import TrainerThread
from rltui.session.trainer import AutosaveError, Trainer
from rltui.storage.agent_file import AgentFile
from tests.support import toys
from tests.support.runs import TABULAR_AND_DEEP_ALGORITHMS, compute_fingerprint, make_small_config, train_run

TIMEOUT_SECONDS = 120


class ThreadClient:
    """Test double for the app: submits commands, and records published snapshots and warnings."""

    def __init__(self):
        self.snapshots, self.warnings = [], []
        self.thread = TrainerThread("max", lambda snapshot, _: self.snapshots.append(snapshot), self.warnings.append)
        self.thread.start()

    def run_command(self, command):
        return self.thread.submit_command(command).result(TIMEOUT_SECONDS)

    def open_run(self, config, speed="max"):
        self.run_command(lambda trainer: trainer.open_run(lambda: Run(config)))
        self.run_command(lambda trainer: trainer.set_speed(speed))

    def take_snapshot(self):
        return self.run_command(Trainer.take_snapshot)

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition(snapshot := self.take_snapshot()):
            assert time.monotonic() < deadline, f"still {snapshot.state}: {snapshot.error_message}"
            time.sleep(0.002)
        return snapshot


@pytest.fixture
def client():
    client = ThreadClient()
    yield client
    client.thread.close()


@pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)
@pytest.mark.parametrize("speed", ["max", "auto", 1500])
def test_speed_pause_step_and_snapshot_do_not_affect_training(client, algorithm, speed):
    config = make_small_config("CartPole-v1", algorithm, steps=460)
    client.open_run(config, speed)
    client.run_command(Trainer.step_once)
    client.run_command(Trainer.start_training)
    client.wait_until(lambda snapshot: snapshot.history.steps > 30)
    client.run_command(Trainer.pause_training)
    client.run_command(lambda trainer: trainer.save_agent(Path("midway.safetensors").absolute(), False))
    client.run_command(lambda trainer: trainer.set_speed("max" if speed == "auto" else speed))
    client.run_command(lambda trainer: trainer.run.finished or trainer.start_training())
    client.wait_until(lambda snapshot: snapshot.state != "training")
    assert client.run_command(lambda trainer: compute_fingerprint(trainer.run)) == compute_fingerprint(
        train_run(config)
    )


@pytest.mark.parametrize("algorithm", TABULAR_AND_DEEP_ALGORITHMS)
def test_live_setting_change_is_reproduced_from_change_log(client, algorithm):
    config = make_small_config("CartPole-v1", algorithm, steps=10**9)
    client.open_run(config, 1000)
    client.run_command(Trainer.start_training)
    client.wait_until(lambda snapshot: snapshot.history.steps > 50)
    client.run_command(lambda trainer: trainer.change_settings(None, {"gamma": 0.5}))
    (change,) = client.take_snapshot().history.changes
    client.wait_until(lambda snapshot: snapshot.history.steps > change.steps + 50)
    live_run = AgentFile(client.thread.close().autosave_path).resume_run()
    TrainingLoop(live_run).advance(Budget(live_run.steps))  # Complete any pending evaluation.

    replayed = train_run(config, change.steps)
    replayed.change_settings({"gamma": 0.5})
    TrainingLoop(replayed).advance(Budget(live_run.steps))
    assert compute_fingerprint(live_run) == compute_fingerprint(replayed)


def test_paused_run_advances_only_by_single_steps(client):
    client.open_run(make_small_config(steps=10**9), 1000)
    client.run_command(Trainer.toggle_training)
    client.wait_until(lambda snapshot: snapshot.history.steps > 0)
    client.run_command(Trainer.toggle_training)
    steps = client.take_snapshot().history.steps
    time.sleep(0.05)
    client.run_command(Trainer.step_once)
    assert (client.take_snapshot().state, client.take_snapshot().history.steps) == ("paused", steps + 1)


def test_finished_run_publishes_full_evaluation_and_can_continue(client):
    client.open_run(make_small_config(steps=200))
    client.run_command(Trainer.start_training)
    client.wait_until(lambda _: client.snapshots[-1].state == "finished")
    evaluation = client.snapshots[-1].evaluation
    assert (evaluation.steps, evaluation.episode_count) == (200, 100)
    client.run_command(Trainer.start_training)
    assert client.wait_until(lambda snapshot: snapshot.history.steps > 200).budget != Budget(200)


def test_env_exception_pauses_run_with_error_message(client):
    faults = []
    client.open_run(make_small_config(lambda: toys.FaultyEnv(faults), steps=100))
    client.run_command(Trainer.step_once)
    faults.append("raise")
    client.run_command(Trainer.start_training)
    assert "the robot fell over" in client.wait_until(lambda snapshot: snapshot.state == "paused").error_message
    assert AgentFile(client.run_command(lambda trainer: trainer.autosave.path)).summary.steps == 1
    client.run_command(Trainer.start_training)
    assert client.wait_until(lambda snapshot: snapshot.state == "finished").error_message == ""


def test_divergence_pauses_run_with_error_message(client):
    client.open_run(make_small_config("CartPole-v1", "dqn", steps=30_000, width=64, layers=3, learning_rate=10))
    client.run_command(Trainer.start_training)
    stopped = client.wait_until(lambda snapshot: snapshot.state != "training")
    assert stopped.state == "paused"
    assert "diverged" in stopped.error_message


def test_failed_open_keeps_current_run(client):
    client.open_run(make_small_config())
    client.run_command(Trainer.step_once)
    with pytest.raises(InputError, match="fewer bins"):
        client.open_run(make_small_config(bins=1000))
    client.run_command(Trainer.step_once)
    assert client.take_snapshot().history.steps == 2


def test_autosave_failure_prevents_replacing_current_run(client):
    Path("state").write_text("a file at the state directory's path")
    client.open_run(make_small_config())
    client.run_command(Trainer.step_once)
    with pytest.raises(AutosaveError):
        client.open_run(make_small_config("FrozenLake-v1"))
    assert client.take_snapshot().config.definition.id == "CartPole-v1"


def test_closing_untrained_run_writes_no_file(client):
    client.open_run(make_small_config())
    assert client.thread.close().autosave_path is None
    assert list(Path().rglob("*.safetensors")) == []
