"""Runs that outlive their terminal: detach, watch, stop and handover."""

import sys
from pathlib import Path

from rltui.run.config import Budget
from rltui.run.training_loop import TrainingLoop
from rltui.storage import paths, run_ipc
from rltui.storage.agent_file import AgentFile
from tests.support.commands import run_json_command, run_rltui
from tests.support.runs import compute_fingerprint, train_run
from tests.support.terminal import wait_until

FROZEN_LAKE_ARGUMENTS = ("FrozenLake-v1", "q-learning", "--steps", 10**10)
SLOW_PLUGIN_SOURCE = """
import time
from rltui.algorithms.q_learning import ALGORITHM as Q_LEARNING
from rltui.algorithms.q_learning.learner import QLearning
from dataclasses import replace

class SlowLearner(QLearning):
    def run_vector_steps(self, env, num_vector_steps, max_episodes):
        time.sleep(0.005)
        super().run_vector_steps(env, 1, max_episodes)

ALGORITHM = replace(Q_LEARNING, name="throttled", title="Throttled", learner=SlowLearner)
"""
FREQUENT_AUTOSAVE_SCRIPT = (
    "from rltui import cli; from rltui.storage import autosave; autosave.INTERVAL_SECONDS = 0.2; cli.main()"
)


def prepare_slow_run():
    """Write a plugin that sleeps and return its run arguments. An unthrottled background run would starve the test."""
    Path("slow.py").write_text(SLOW_PLUGIN_SOURCE)
    return ("FrozenLake-v1", "throttled", "--steps", 10**6, "--plugin", "slow.py")


def assert_matches_uninterrupted_run(path):
    resumed = AgentFile(path).resume_run()
    assert resumed.steps > 0
    TrainingLoop(resumed).advance(Budget(resumed.steps))  # It may have been saved with an evaluation pending.
    assert compute_fingerprint(resumed) == compute_fingerprint(train_run(resumed.config, resumed.steps))


def read_step_count(path):
    return (run_ipc.read_status(path) or {}).get("steps", 0)


def test_stalled_terminal_does_not_block_training_autosave_or_handover(start_terminal):
    stalled = start_terminal(
        "open",
        *FROZEN_LAKE_ARGUMENTS,
        "--start",
        "--speed",
        5000,
        program=(sys.executable, "-c", FREQUENT_AUTOSAVE_SCRIPT),
    )
    observed_steps = stalled.wait_for_step_above()
    (path,) = run_ipc.list_running()
    stalled.suspend_output()
    stalled.send_keys(b"][" * 60)  # More frames than the app can buffer, so that it blocks.
    saved_steps = wait_until(
        lambda: path.exists() and (steps := AgentFile(path).summary.steps) > observed_steps + 15_000 and steps
    )

    second = start_terminal("open", path.stem)
    second.wait_for_text("paused")
    assert second.wait_for_step_above() >= saved_steps
    second.send_keys(b"n")
    final_steps = second.wait_for_step_above(AgentFile(path).summary.steps)
    assert second.exit_with_keys(b"q") == 0
    stalled.hang_up()
    stalled.wait_for_exit()
    assert AgentFile(path).summary.steps == final_steps, "the stalled process overwrote the run"
    assert_matches_uninterrupted_run(path)


def test_detached_run_survives_hangup_and_can_be_watched_twice_and_stopped(start_terminal):
    launcher = start_terminal("train", *prepare_slow_run(), "--detach")
    assert launcher.wait_for_exit() == 0
    name = launcher.wait_for_text(r"(\S+) is training in the background")[1]
    launcher.hang_up()

    (run_entry,) = run_json_command("list", "runs")
    assert (run_entry["name"], run_entry["running"], run_entry["place"]) == (name, True, "background")
    first_watcher, second_watcher = start_terminal("watch"), start_terminal("watch", name)
    for watcher in (first_watcher, second_watcher):
        watcher.wait_for_step_above(watcher.wait_for_step_above())
        watcher.wait_for_text("Throttled.*training.*You are only watching")
    assert first_watcher.exit_with_keys(b" nRsq") == 0
    observed_steps = second_watcher.wait_for_step_above(read_step_count(Path(run_entry["path"])))

    stop_result = run_rltui("stop", name)
    (run_entry,) = run_json_command("list", "runs")
    assert (run_entry["running"], run_entry["state"]) == (False, "stopped")
    assert run_entry["steps"] >= observed_steps
    assert f"Stopped {name} at step {run_entry['steps']:,}" in stop_result.stdout
    second_watcher.wait_for_text(f"stopped step {run_entry['steps']:,} .*It is not running now")
    assert "already ended" in run_rltui("stop", name).stdout
    assert run_rltui("stop", "no-such-run").returncode == 2


def test_detach_key_and_handover_match_an_uninterrupted_run(start_terminal):
    first = start_terminal("open", *FROZEN_LAKE_ARGUMENTS, "--start", "--speed", 5000)
    observed_steps = first.wait_for_step_above()
    assert first.exit_with_keys(b"D") == 0
    assert first.is_restored
    first.hang_up()
    (path,) = run_ipc.list_running()
    assert f"rltui watch {path.stem}".encode() in first.received

    second = start_terminal("open", path.stem)
    second.wait_for_text("paused.*learning rate")
    assert second.wait_for_step_above() > observed_steps
    assert second.exit_with_keys(b"q") == 0
    assert run_ipc.list_running() == []
    assert_matches_uninterrupted_run(path)


def test_detached_run_finishes_its_budget_and_saves_to_the_given_name():
    (line,) = run_json_command("train", "FrozenLake-v1", "q-learning", "--steps", 5000, "--detach", "--save", "night")
    wait_until(lambda: paths.find_agent("night") and not run_ipc.list_running())
    (run_entry,) = run_json_command("list", "runs")
    assert (run_entry["name"], run_entry["state"], run_entry["steps"]) == (line["name"], "finished", 5000)
    assert AgentFile(paths.require_agent("night")).summary.steps == 5000


def test_run_in_another_terminal_can_be_watched_and_stopped(start_terminal):
    trainer = start_terminal("train", *prepare_slow_run())
    (path,) = wait_until(run_ipc.list_running)
    observed_steps = start_terminal("watch").wait_for_step_above()
    assert run_rltui("stop", path.stem).returncode == 0
    assert trainer.wait_for_exit() == 0
    assert AgentFile(path).summary.steps >= observed_steps


def test_worker_limit_applies_to_the_detach_flag_and_key(start_terminal):
    assert run_rltui("train", *prepare_slow_run(), "--detach", RLTUI_MAX_WORKERS="1").returncode == 0
    for max_workers, message in [("1", "RLTUI_MAX_WORKERS allows 1"), ("many", "must be a positive integer")]:
        result = run_rltui("train", *prepare_slow_run(), "--detach", RLTUI_MAX_WORKERS=max_workers)
        assert result.returncode == 2
        assert message in result.stderr
    assert len(run_ipc.list_running()) == 1

    app = start_terminal("open", *FROZEN_LAKE_ARGUMENTS, "--start", "--speed", 100, RLTUI_MAX_WORKERS="1")
    observed_steps = app.wait_for_step_above()
    app.send_keys(b"D")
    app.wait_for_text("RLTUI_MAX_WORKERS allows 1")
    app.wait_for_step_above(observed_steps)
