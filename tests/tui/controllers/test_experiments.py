"""Previews, forks, other seeds, ablations and sweeps, by keyboard."""

import multiprocessing
import threading
from dataclasses import replace
from pathlib import Path

from rltui.experiments import preview, seeds
from rltui.experiments.jobs import run_job
from rltui.experiments.sweep import Sweep
from rltui.experiments.worker_pool import WorkerConfig
from rltui.run.config import Budget, create_config
from tests.support.app import async_test, make_cartpole_config, run_test_app
from tests.support.runs import make_default_config

SMALL_SIZE = (80, 24)


def make_lake_config(steps=20_000, **params):
    return make_default_config("FrozenLake-v1", "q-learning", steps, **({"evaluate_every": 5000} | params))


class PreviewGate:
    """Records each preview run's (gamma, seed), and blocks the run until `semaphore` is released."""

    def __init__(self, monkeypatch):
        self.semaphore, self.requests, run_seed = threading.Semaphore(0), [], preview._run_seed

        def run_when_released(config, *callbacks):
            self.requests.append((config.params["gamma"], config.seed))
            self.semaphore.acquire(timeout=60)
            return run_seed(config, *callbacks)

        monkeypatch.setattr(preview, "_run_seed", run_when_released)


@async_test
async def test_preview_updates_per_seed_and_a_newer_request_cancels_the_older(monkeypatch):
    gate = PreviewGate(monkeypatch)
    async with run_test_app(make_lake_config(gamma=0.9), SMALL_SIZE) as driver:
        await driver.select_setting("gamma")
        await driver.press_keys("left")
        await driver.wait_until(lambda: gate.requests)
        await driver.press_keys("left")
        newer, (older, _) = driver.playground.state.pending_config.params["gamma"], gate.requests[0]
        assert newer < older < 0.9
        gate.semaphore.release(3)
        await driver.wait_for_text(rf"What if\? .* median of 1/5 seeds .* gamma {newer} → greedy .* gamma 0.9 → greedy")
        gate.semaphore.release(8)
        await driver.wait_for_text("median of 5/5 seeds")
        assert gate.requests == [(older, 0), *((gamma, seed) for seed in range(5) for gamma in (newer, 0.9))]
        assert driver.snapshot.history.steps == 0


@async_test
async def test_no_preview_starts_during_training(monkeypatch):
    requests = []
    monkeypatch.setattr(preview.Previewer, "compute_preview", lambda _, configs, *callbacks: requests.append(configs))
    async with run_test_app(make_cartpole_config(), SMALL_SIZE) as driver:
        await driver.select_setting("gamma")
        await driver.press_keys("space")
        await driver.wait_until(lambda: driver.snapshot.history.steps)
        await driver.press_keys("left")
        await driver.wait_until(lambda: driver.snapshot.history.changes)
        await driver.press_keys("space")
        await driver.wait_for_state("paused")
        assert not requests
        await driver.press_keys("left")
        await driver.wait_until(lambda: requests)


@async_test
async def test_fork_rewinds_and_labels_curves_by_the_differing_setting():
    async with run_test_app(make_lake_config(gamma=0.9), SMALL_SIZE, speed="max") as driver:
        await driver.press_keys("f")
        await driver.wait_for_text("nothing to fork yet")
        await driver.press_keys("space")
        parent = (await driver.wait_for_state("finished")).history
        await driver.press_keys("f")
        await driver.wait_for_text("From now step 20,000 From .* step 15,000")
        await driver.press_keys("down", "enter")
        await driver.wait_for_text("paused step 15,000")
        await driver.select_setting("gamma")
        await driver.press_keys("enter")
        await driver.submit_prompt("0.5")
        await driver.wait_until(lambda: driver.snapshot.history.changes)
        await driver.press_keys("space")
        child = (await driver.wait_for_state("finished")).history
        await driver.wait_for_text(r"Compare .* now: gamma 0.5 .* gamma 0.9")
        assert (child.steps, child.evaluations[:3]) == (20_000, parent.evaluations[:3])
        assert [(change.steps, change.name) for change in child.changes] == [(15_000, "gamma")]


@async_test
async def test_other_seeds_repeat_the_run_with_its_setting_changes():
    async with run_test_app(make_lake_config(10**9), SMALL_SIZE) as driver:
        await driver.press_keys("l")
        await driver.wait_for_text("Train for a while first")
        await driver.train_steps(300)
        await driver.select_setting("gamma")
        await driver.press_keys("enter")
        await driver.submit_prompt("0.1")
        history = (await driver.train_steps(2000)).history
        await driver.press_keys("l")
        config = make_lake_config(history.steps)
        expected, without_changes = (
            seeds.summarize_results([run_job(job) for job in seeds.create_seed_jobs(None, config, changes)])
            for changes in (history.changes, ())
        )
        assert expected != without_changes
        await driver.wait_for_text(r"Was that luck\? .* 10 other seeds")
        await driver.wait_until(lambda: expected in driver.flattened_text)


@async_test
async def test_escape_cancels_other_seeds_and_terminates_the_worker_processes(monkeypatch):
    create_jobs = seeds.create_seed_jobs
    monkeypatch.setattr(
        seeds,
        "create_seed_jobs",
        lambda label, config, changes: create_jobs(label, config.with_step_budget(10**14), changes),
    )
    async with run_test_app(size=SMALL_SIZE) as driver:
        await driver.train_steps(100)
        await driver.press_keys("l")
        await driver.wait_for_text(r"Other seeds: 0 of 10 runs, about .* left. Esc cancels.")
        await driver.wait_until(multiprocessing.active_children)
        await driver.press_keys("escape")
        await driver.wait_for_text("Cancelled")
        await driver.wait_until(lambda: not multiprocessing.active_children())
        assert "Other seeds" not in driver.flattened_text


@async_test
async def test_ablation_ranks_the_largest_effect_first():
    tuned = create_config("FrozenLake-v1", "q-learning", env_args={"is_slippery": False}, budget=Budget(2000))
    params = {**tuned.params, "gamma": 0.0, "learning_rate": 0.4321}
    async with run_test_app(replace(tuned, params=params), SMALL_SIZE, speed="max") as driver:
        await driver.press_keys("space")
        await driver.wait_for_state("finished")
        await driver.press_keys("w")
        await driver.wait_for_text(
            r"Which change mattered\? .* all swapped .* gamma 0 → .* 100% learning_rate 0.4321 → .* 0% luck"
        )


@async_test
async def test_sweep_opens_and_a_row_loads_into_the_settings():
    run_spec = {"env": "FrozenLake-v1", "algorithm": "q-learning", "steps": 2000}
    sweep = Sweep(run_spec, {"gamma": [0.25, 0.75]}, 1, Path("out"))
    list(sweep.run_grid(WorkerConfig(1), lambda: False))
    first, second = (row.values["gamma"] for row in sweep.ranking)
    async with run_test_app(size=SMALL_SIZE) as driver:
        await driver.press_keys("S")
        await driver.submit_prompt("nowhere")
        await driver.wait_for_text("There is no sweep in nowhere")
        await driver.press_keys("S")
        await driver.submit_prompt("out")
        await driver.wait_for_text(f"Sweep of Q-learning on FrozenLake .* gamma {first} .* gamma {second}")
        await driver.press_keys("down", "enter")
        await driver.wait_for_text(f"FrozenLake Q-learning .* discount γ {second} ")
        await driver.wait_until(
            lambda: driver.snapshot and driver.snapshot.config == sweep.build_row_config(sweep.ranking[1])
        )
