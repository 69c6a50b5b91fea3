"""Saving, quitting, resuming, browsing and replaying."""

import errno
import os
import re
from pathlib import Path

import pytest

from rltui.run.config import Budget
from rltui.run.training_loop import TrainingLoop
from rltui.storage import agent_file, autosave, paths, safetensors_io
from rltui.storage.agent_file import AgentFile
from tests.support.app import async_test, make_cartpole_config, run_test_app
from tests.support.runs import compute_fingerprint, make_default_config, train_run


def save_trained_agent(name, config, steps=2000):
    path = paths.get_saves_directory() / f"{name}{paths.SUFFIX}"
    agent_file.save_run(train_run(config, steps), path)
    return path


@pytest.fixture
def fill_disk(monkeypatch):
    """Yield a function that makes every write fail, until the monkeypatch that it returns is undone."""

    def raise_disk_full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        yield lambda: patch.setattr(os, "fsync", raise_disk_full) or patch


@async_test
async def test_saving_confirms_before_overwriting_a_different_agent_only():
    path = save_trained_agent("taken", make_cartpole_config(seed=1))
    original_bytes = path.read_bytes()
    async with run_test_app() as driver:
        await driver.press_keys("s")
        await driver.wait_for_text("nothing to save yet")
        first = await driver.train_steps()
        await driver.press_keys("s")
        await driver.submit_prompt("../outside")
        await driver.wait_for_text("A name cannot start with a dot")
        await driver.submit_prompt("taken")
        await driver.wait_for_text("Replace it")
        await driver.press_keys("n")
        await driver.wait_for_screen("PromptDialog")
        assert path.read_bytes() == original_bytes

        await driver.submit_prompt("taken")
        await driver.wait_for_text("Replace it")
        await driver.press_keys("y")
        await driver.wait_for_text("Saved to")
        assert str(path) in driver.flattened_text.replace(" ", "")
        assert (AgentFile(path).summary.seed, AgentFile(path).summary.steps) == (0, first.history.steps)

        later = await driver.train_steps()
        await driver.press_keys("s")
        await driver.wait_for_screen("PromptDialog")
        await driver.press_keys("enter")
        await driver.wait_until(lambda: AgentFile(path).summary.steps == later.history.steps)
    assert list(Path.cwd().rglob("outside*")) == []


@async_test
async def test_quitting_and_resuming_equals_an_uninterrupted_run():
    async with run_test_app(start=True) as driver:
        displayed_steps = await driver.wait_until(lambda: driver.snapshot.history.steps)
        await driver.press_keys("q")
        await driver.wait_for_exit()
    summary = autosave.find_latest_autosave()
    assert summary.steps >= displayed_steps

    async with run_test_app(make_default_config("FrozenLake-v1", "sarsa"), resumable_autosave=summary) as driver:
        await driver.wait_for_text(
            f"Press c to continue your last run: CartPole-v1 q-learning, {summary.steps:,} steps"
        )
        await driver.press_keys("c")
        await driver.wait_for_text(f"CartPole Q-learning .*paused step {summary.steps:,} ")
        last = await driver.train_steps(300)
    assert driver.app.exit_result.autosave_path == summary.path
    assert compute_fingerprint(AgentFile(summary.path).resume_run()) == compute_fingerprint(
        train_run(make_cartpole_config(), last.history.steps)
    )


@async_test
async def test_browser_opens_an_agent_and_survives_corrupt_files():
    save_trained_agent("lake", make_default_config("FrozenLake-v1", "sarsa", 10**6, gamma=0.75))
    corrupt = save_trained_agent("corrupt", make_cartpole_config())
    corrupt.write_bytes(corrupt.read_bytes()[:-1] + b"\x55")
    (paths.get_saves_directory() / "garbage.safetensors").write_bytes(b"garbage")
    async with run_test_app() as driver:
        before = await driver.train_steps()
        await driver.press_keys("o")
        await driver.wait_for_text("garbage It is not an rltui agent")
        await driver.click_text("garbage")
        await driver.press_keys("enter", "r")
        await driver.click_text("corrupt")
        await driver.press_keys("enter")
        await driver.wait_for_text("checksum does not match")
        await driver.wait_for_text(f"CartPole Q-learning .*paused step {before.history.steps:,} ")
        await driver.wait_until(lambda: "loading…" not in driver.text)

        await driver.press_keys("o")
        await driver.click_text("lake")
        await driver.press_keys("enter")
        await driver.wait_for_text(r"FrozenLake SARSA .*paused step 2,000 .*discount γ 0\.75")
        assert (await driver.train_steps()).history.steps > 2000


@async_test
async def test_replay_pauses_steps_and_shows_action_values():
    save_trained_agent("car", make_default_config("MountainCar-v0", "q-learning", 10**6))
    async with run_test_app() as driver:
        await driver.press_keys("o")
        await driver.click_text("car  ")
        await driver.press_keys("r")
        await driver.wait_for_text(r"replay car ● playing episode 1 step [1-9]")
        await driver.press_keys("space", "e")
        await driver.wait_for_text("paused episode 1 step 0 ")
        for key, step in [("right", 1), ("n", 2), ("right", 3), ("left", 2), ("b", 1), ("right", 2)]:
            await driver.press_keys(key)
            await driver.wait_for_text(f"paused episode 1 step {step} ")
        actions_pane = driver.app.screen.actions_pane
        displayed = re.findall(r"(left|idle|right)[ ━]+(-?[\d.]+)", actions_pane.canvas.to_text())
        values = AgentFile(paths.require_agent("car")).load_policy().compute_step_outputs(actions_pane.time_step)
        assert [float(value) for _, value in displayed] == pytest.approx(values, abs=1e-3)

        await driver.press_keys("plus", "plus", "plus", "space")
        await driver.wait_for_text("playing .* speed 8× mean return -200")
        await driver.press_keys("q")
        await driver.wait_for_text("CartPole Q-learning .*ready")


@async_test
async def test_training_pauses_during_a_replay_and_resumes_afterward():
    async with run_test_app(start=True) as driver:
        await driver.wait_until(lambda: driver.snapshot.history.steps)
        await driver.press_keys("r")
        await driver.wait_for_text("replay CartPole")
        paused_snapshot = await driver.wait_for_state("paused")
        await driver.press_keys("escape")
        await driver.wait_until(lambda: driver.snapshot.history.steps > paused_snapshot.history.steps)


@pytest.mark.parametrize("name", ["[bold red]x[LR=0.1]", "[@click=app.quit]a\x1b[2J\x07\u202eb"])
@async_test
async def test_names_are_never_parsed_as_markup_or_escape_sequences(name):
    displayed = re.escape("".join(character if character.isprintable() else "?" for character in name))
    record, arrays = safetensors_io.read_file(path := save_trained_agent(name, make_cartpole_config(), 50))
    safetensors_io.write_file(path.with_stem("odd"), record | {"env": "[/]\x1b[2J", "algorithm": "[i]\x07"}, arrays)
    async with run_test_app() as driver:
        await driver.press_keys("o")
        await driver.wait_for_text(r"\[/\]\?\[2J \[i\]\?")
        await driver.wait_for_text(displayed)
        await driver.click_text(name[:8])
        await driver.press_keys("r")
        await driver.wait_for_text(f"replay {displayed}")
        await driver.press_keys("q", "o")
        await driver.click_text(name[:8])
        await driver.press_keys("enter")
        await driver.wait_for_text("paused step 50 ")
        await driver.press_keys("s")
        await driver.wait_for_text("Save the agent")
        await driver.wait_for_text(re.escape(name[:8]))
        assert all(line.isprintable() for line in driver.lines)


@pytest.mark.parametrize("keys", [["R"], ["1", "down", "enter"], ["q"]], ids=["restart", "switch", "quit"])
@async_test
async def test_failed_autosave_discards_the_run_only_after_confirmation(keys, fill_disk):
    async with run_test_app() as driver:
        before = await driver.train_steps()
        fill_disk()
        await driver.press_keys(*keys)
        await driver.wait_for_text("Give up this run.*No space left")
        await driver.press_keys("n")
        await driver.wait_for_text(f"CartPole Q-learning .*paused step {before.history.steps:,} ")
        await driver.wait_until(lambda: "loading…" not in driver.text)

        await driver.press_keys(*keys)
        await driver.wait_for_text("Give up this run")
        await driver.press_keys("y")
        await driver.wait_until(
            lambda: not driver.app.is_running or (driver.snapshot and driver.snapshot.name != before.name)
        )
        assert driver.app.is_running == (keys != ["q"])


@async_test
async def test_full_disk_preserves_the_run_and_the_existing_file(fill_disk):
    run = train_run(make_cartpole_config(), 500)
    agent_file.save_run(run, path := paths.get_save_path("mine"))
    original_bytes = path.read_bytes()
    TrainingLoop(run).advance(Budget(900))
    async with run_test_app(run=run, source_path=path) as driver:
        patch = fill_disk()
        await driver.press_keys("s")
        await driver.submit_prompt("mine")
        await driver.wait_for_text("could not be written: No space left")
        assert path.read_bytes() == original_bytes
        patch.undo()
        await driver.press_keys("s")
        await driver.submit_prompt("mine")
        await driver.wait_for_text("Saved to")
        assert AgentFile(path).summary.steps == 900
