"""Sweeps and jobs on local processes: equal to standalone runs, and robust to failures and interruptions."""

import json
import os
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from rltui.experiments.jobs import Job
from rltui.experiments.sweep import Sweep
from rltui.experiments.worker_pool import WorkerConfig, run_jobs
from rltui.run.result import summarize_result
from rltui.run.run import Run
from rltui.run.run_spec import build_config, build_scheduled_changes
from rltui.run.training_loop import TrainingLoop
from tests.support.commands import COMMAND_TIMEOUT_SECONDS, run_json_command, run_rltui
from tests.support.runs import make_small_config
from tests.support.terminal import wait_until

RESULTS_PATH = Path("out/results.jsonl")


def normalize_records(records):
    return sorted(
        json.dumps(record | {"train_seconds": 0, "grid": 0, "learning_speed": 0}, sort_keys=True) for record in records
    )


def run_standalone(config, scheduled_changes=()):
    run = Run(config, scheduled_changes=scheduled_changes)
    TrainingLoop(run).run_to_end()
    run.evaluate_policy()
    return summarize_result(run)


def is_process_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


@pytest.mark.parametrize("process_count", [1, 2])
def test_run_in_a_sweep_equals_the_standalone_run(process_count):
    run_spec = {"env": "FrozenLake-v1", "algorithm": "q-learning", "steps": 2000, "seed": 7}
    run_spec["changes"] = [{"step": 500, "epsilon": 0.4}]
    sweep = Sweep(run_spec, {"gamma": [0.5, 0.9], "is_slippery": [True, False]}, 2, Path("out"))
    records = list(sweep.run_grid(WorkerConfig(process_count), lambda: False))
    assert sorted(record["seed"] for record in records) == [7] * 4 + [8] * 4 + [9, 10, 11, 12, 13]
    for record in records:
        gamma, is_slippery = record["grid"].values()
        row_spec = run_spec | {
            "seed": record["seed"],
            "params": {"gamma": gamma},
            "env_args": {"is_slippery": is_slippery},
        }
        config = build_config(row_spec)
        expected = run_standalone(config, build_scheduled_changes(row_spec, config))
        assert normalize_records([record]) == normalize_records([expected])


def test_deep_run_does_not_depend_on_earlier_jobs_of_its_worker():
    configs = [make_small_config(algorithm="dqn", seed=seed) for seed in range(3)]
    results = run_jobs([Job.from_config(None, config) for config in configs], WorkerConfig(1))
    assert normalize_records(result.record for result in results) == normalize_records(map(run_standalone, configs))


def test_failed_and_crashed_jobs_are_recorded_while_the_others_complete(corridor):
    config = make_small_config("corridor.py:Corridor")
    jobs = [Job.from_config(seed, replace(config, seed=seed)) for seed in range(6)]
    jobs[1], jobs[3] = (
        replace(jobs[1], env="corridor.py:FailingCorridor"),
        replace(jobs[3], env="corridor.py:CrashingCorridor"),
    )
    results = sorted(run_jobs(jobs, WorkerConfig(2)), key=lambda result: result.label)
    assert [result.score is None for result in results] == [False, True, False, True, False, False]
    assert "simulated failure" in results[1].record["error"]
    assert results[3].record["error"] == "Its worker process died."
    assert results[2].score == run_standalone(replace(config, seed=2))["score"]


def test_invalid_row_is_recorded_and_ranks_last():
    grid = ("--grid=epsilon=0.123,0.234", "--grid=epsilon_schedule=constant,linear")
    result = run_rltui("sweep", "FrozenLake-v1", "q-learning", "--steps=500", *grid, "--seeds=1", "--out=out")
    assert result.returncode == 0
    assert ["1 failed: epsilon would have no effect" in row for row in result.stdout.splitlines()[1:5]] == [0, 0, 1, 1]
    failures = [record for record in map(json.loads, RESULTS_PATH.read_text().splitlines()) if "error" in record]
    assert [record["grid"]["epsilon_schedule"] for record in failures] == ["linear"] * 2


def test_sweep_in_which_every_run_failed_is_retried(corridor):
    corridor.fail_flag.touch()
    result = run_rltui(*corridor.sweep_arguments, "--seeds=1")
    assert result.returncode == 1
    assert result.stderr.startswith("rltui: Every run failed.")
    assert "simulated failure" in result.stderr
    corridor.fail_flag.unlink()
    assert [record["score"] is None for record in run_json_command(*corridor.sweep_arguments, "--seeds=1")] == [
        False,
        False,
    ]


def test_failed_run_is_retried_and_other_results_are_reused(corridor):
    command = (*corridor.sweep_arguments, "--out=out", "--jobs=1")
    first_records = run_json_command(*command, "--seeds=1")
    seed_0_lines = [line for line in RESULTS_PATH.read_text().splitlines() if json.loads(line)["seed"] == 0]
    failure = json.loads(seed_0_lines[1]) | {"score": None, "error": "simulated failure"}
    RESULTS_PATH.write_text(f"{seed_0_lines[0]}\n{json.dumps(failure)}\n")
    assert Sweep.from_directory(Path("out"), "corridor.py:Corridor").ranking[1].error_message == "simulated failure"
    retried_records = run_json_command(*command, "--seeds=1")
    assert retried_records[0] == first_records[0]
    assert normalize_records(retried_records) == normalize_records(first_records)
    assert not any(row.error_message for row in Sweep.from_directory(Path("out"), "corridor.py:Corridor").ranking)


def test_results_are_not_reused_after_user_code_changes(corridor):
    command = (*corridor.sweep_arguments, "--seeds=1", "--jobs=1")
    before, _ = run_json_command(*command)
    [sweep_directory] = Path("sweeps").iterdir()
    constants_path = Path("corridor_constants.py")
    constants_path.write_text(constants_path.read_text().replace("= 4,", "= 2 ,"))
    assert "Your code has changed" in run_rltui(*command, "--out", sweep_directory).stderr
    after, _ = run_json_command(*command)
    assert after["episodes"] > before["episodes"]


@pytest.mark.parametrize("interruption", ["ctrl+c", "kill"])
def test_interrupted_sweep_leaves_no_worker_and_resumes(corridor, start_process, interruption):
    command = (*corridor.sweep_arguments, "--seeds=12", "--jobs=2", "--out=out")
    corridor.block_midway_flag.touch()
    process = start_process(*command)
    wait_until(lambda: len(corridor.get_process_ids("blocked")) == 2)
    if interruption == "kill":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT)  # Like a terminal, signal the workers too.
    errors = process.communicate(timeout=COMMAND_TIMEOUT_SECONDS)[1]
    wait_until(lambda: not any(map(is_process_alive, corridor.get_process_ids("blocked"))))
    completed_lines = RESULTS_PATH.read_text().splitlines()
    assert 2 <= len(completed_lines) < 24
    if interruption == "kill":
        RESULTS_PATH.write_text("\n".join(completed_lines)[:-30])
        completed_lines.pop()
    else:
        assert process.returncode == 130
        assert errors.endswith(
            f"Stopped after {len(completed_lines)} of 24 runs. The same command resumes the sweep.\n"
        )

    corridor.block_midway_flag.unlink()
    records = run_json_command(*command)
    assert records[: len(completed_lines)] == list(
        map(json.loads, completed_lines)
    )  # Including train_seconds, so none was repeated.
    assert len({(record["seed"], record["params"]["learning_rate"]) for record in records}) == len(records) == 24
    assert all(record["score"] is not None for record in records)
    assert RESULTS_PATH.read_text().count("\n") == 24 + 12 + (interruption == "kill")
    assert len(Sweep.from_directory(Path("out"), "corridor.py:Corridor").ranking[0].confirmation_scores) == 12


def test_max_workers_limit_caps_the_requested_process_count(corridor, monkeypatch):
    config = make_small_config("corridor.py:Corridor")
    monkeypatch.setenv("RLTUI_MAX_WORKERS", "1")
    jobs = [Job.from_config(None, replace(config, seed=seed)) for seed in range(8)]
    assert len(list(run_jobs(jobs, WorkerConfig(4)))) == 8
    assert len(corridor.get_process_ids("stepped") - {os.getpid()}) == 1
    monkeypatch.setenv("RLTUI_MAX_WORKERS", "3")
    assert [WorkerConfig(count).process_count for count in (2, 4)] == [2, 3]
