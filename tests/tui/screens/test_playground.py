"""Training, changing settings and selecting environments, by keyboard and mouse."""

import re
from threading import current_thread

import pytest

from rltui.policies.table import TablePolicy
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.storage import paths
from rltui.storage.agent_file import AgentFile
from rltui.tui.state.bindings import PLAYGROUND_BINDINGS
from tests.support import toys
from tests.support.app import async_test, make_cartpole_config, run_test_app
from tests.support.runs import compute_fingerprint, make_default_config, make_small_config


def count_braille_cells(pane):
    return len(re.findall("[⠁-⣿]", pane.canvas.to_text()))


def get_background_colors(pane):
    """Excludes the legend, which always shows the whole color scale."""
    return {style.background for row in pane.canvas.cells[:-2] for _, style in row} - {None}


@pytest.mark.parametrize("size", [(80, 24), (120, 36), (200, 50)])
@async_test
async def test_space_trains_and_fills_the_plot_and_the_heatmap(size):
    async with run_test_app(make_cartpole_config(30_000), size, speed="max") as driver:
        charts = driver.playground.charts
        await driver.wait_for_text("Press space to start")
        assert (count_braille_cells(charts.plot), get_background_colors(charts.heatmap)) == (0, set())
        await driver.press_keys("space")
        await driver.wait_for_text(r"finished step 30,000 episode [\d,]+.*greedy score .* Space trains on")
        assert count_braille_cells(charts.plot) > 20
        assert len(get_background_colors(charts.heatmap)) > 4
        assert all(title in driver.text for title in ("3 Settings", "4 Reward", "5 Q-values", "6 World"))
        assert ("1 Environment" in driver.text) == (size != (80, 24))
        await driver.press_keys("space")
        await driver.wait_until(lambda: driver.snapshot.history.steps > 30_000)


@async_test
async def test_dragging_epsilon_overrides_its_schedule_and_the_change_log_reproduces_the_run():
    async with run_test_app() as driver:
        before = await driver.train_steps(300)
        left, y = await driver.find_text("exploration ε")
        await driver.pilot.mouse_down(offset=(left + 20, y + 1))
        for x in (left + 12, left + 5):
            await driver.pilot.hover(offset=(x, y + 1))
        await driver.pilot.mouse_up(offset=(left + 5, y + 1))
        await driver.pilot.hover(offset=(left + 15, y + 1))
        await driver.wait_for_text("Held; Backspace hands it back")

        overridden = await driver.train_steps(300)
        assert overridden.scheduled_values["epsilon"] == pytest.approx(0.2, abs=0.03)
        assert {(change.steps, change.name, change.value) for change in overridden.history.changes} == {
            (before.history.steps, "epsilon", overridden.scheduled_values["epsilon"]),
            (before.history.steps, "epsilon_schedule", "constant"),
        }
        await driver.wait_for_text("┊ change")

        await driver.press_keys("backspace")
        await driver.wait_for_text("On schedule")
        last = await driver.train_steps(300)
        assert last.scheduled_values["epsilon"] == pytest.approx(1 - 0.95 * last.history.steps / 200_000)

    reproduced_run = Run(make_cartpole_config())
    for change in last.history.changes:
        TrainingLoop(reproduced_run).advance(Budget(change.steps))
        reproduced_run.change_settings({change.name: change.value})
    TrainingLoop(reproduced_run).advance(Budget(last.history.steps))
    assert compute_fingerprint(AgentFile(driver.app.exit_result.autosave_path).resume_run()) == compute_fingerprint(
        reproduced_run
    )


@async_test
async def test_setting_is_stepped_or_typed_and_an_invalid_value_is_rejected():
    async with run_test_app() as driver:
        await driver.train_steps()
        await driver.select_setting("gamma")
        await driver.press_keys("right")
        await driver.wait_for_text(r"At 0\.995 the agent looks about 200 steps ahead")
        await driver.press_keys("enter")
        for invalid_text in ("1.5", "nan", "[/]"):
            await driver.submit_prompt(invalid_text)
            await driver.wait_for_text(f"(?i)gamma must be a number from 0 to 1, not {re.escape(invalid_text)}")
        assert (await driver.wait_for_idle()).settings["gamma"] == 0.995
        await driver.submit_prompt(".875")
        await driver.wait_for_text(r"discount γ 0\.875")
        assert (await driver.wait_for_idle()).settings["gamma"] == 0.875


@async_test
async def test_non_live_setting_waits_for_a_restart_which_autosaves_the_old_run():
    async with run_test_app() as driver:
        old = await driver.train_steps(300)
        await driver.select_setting("initial_q")
        await driver.wait_for_text("Needs a restart")
        await driver.press_keys("enter")
        await driver.submit_prompt("5")
        await driver.wait_for_text("Waiting for a restart: press R")
        snapshot = await driver.wait_for_idle()
        assert (snapshot.settings["initial_q"], snapshot.history.steps) == (0, old.history.steps)
        await driver.press_keys("R")
        await driver.wait_until(lambda: driver.snapshot and driver.snapshot.settings["initial_q"] == 5)
        await driver.wait_for_text("training.*last run")
        assert "R restarts" not in driver.text
        assert AgentFile(paths.require_agent(old.name)).summary.steps == old.history.steps


@async_test
async def test_any_setting_applies_immediately_before_the_first_step():
    async with run_test_app() as driver:
        await driver.select_setting("initial_q")
        await driver.press_keys("enter")
        await driver.submit_prompt("5")
        started = await driver.train_steps()
        assert (started.config.params["initial_q"], started.history.changes) == (5, ())


@async_test
async def test_moving_through_the_pickers_keeps_the_run_and_a_disabled_choice_shows_its_reason():
    async with run_test_app() as driver:
        before = await driver.train_steps()
        await driver.press_keys("1", "down", "down", "escape", "2", "down", "end")
        await driver.wait_for_text("TD3 needs continuous actions")
        await driver.press_keys("enter")
        assert driver.playground.hint_bar.color == "warn"
        await driver.press_keys("1", "enter")  # The cursor is back on the current environment.
        after = await driver.wait_for_idle()
        assert (after.name, after.history.steps) == (before.name, before.history.steps)


@pytest.mark.parametrize("size", [(80, 24), (120, 36)])
@async_test
async def test_switching_environment_and_algorithm_autosaves_the_old_run(size):
    async with run_test_app(size=size) as driver:
        old = await driver.train_steps()
        await driver.press_keys("1")
        await driver.click_text("MountainCar ")
        await driver.press_keys("2")
        titles = [row.title for row in driver.playground.algorithm_picker.rows]
        await driver.press_keys(*["down"] * titles.index("DQN"), "enter")
        await driver.wait_for_text("MountainCar DQN .*ready step 0")
        new = await driver.train_steps(200)
        assert (new.config.definition.id, new.policy.kind) == ("MountainCar-v0", "q-network")
        assert "position" in driver.playground.charts.heatmap.canvas.to_text()
        assert AgentFile(paths.require_agent(old.name)).summary.steps == old.history.steps


@pytest.mark.parametrize("theme", ["rltui-dark", "rltui-light", "ansi-dark"])
@async_test
async def test_dialog_backdrop_shows_the_playground(theme):
    async with run_test_app() as driver:
        driver.app.theme = theme
        await driver.press_keys("L")
        await driver.wait_for_text("Finding a seat")
        assert driver.lines[0].split()[:2] == ["CartPole", "Q-learning"]


@async_test
async def test_trainer_thread_evaluates_a_policy_before_the_ui_thread(monkeypatch):
    """The first call may block on compilation."""
    thread_names, compute_outputs = [], TablePolicy.compute_outputs

    def record_thread(*arguments):
        thread_names.append(current_thread().name)
        return compute_outputs(*arguments)

    monkeypatch.setattr(TablePolicy, "compute_outputs", record_thread)
    async with run_test_app() as driver:
        await driver.wait_until(lambda: "MainThread" in thread_names)
    assert thread_names[0] == "trainer"


@async_test
async def test_custom_environment_opens_and_an_unknown_name_keeps_the_run():
    async with run_test_app() as driver:
        before = await driver.train_steps()
        await driver.press_keys("1", "end", "enter")
        await driver.submit_prompt("Taxi-v3")
        await driver.wait_for_text("use Taxi-v4")
        assert (await driver.wait_for_idle()).name == before.name
        await driver.press_keys("1", "end", "enter")
        await driver.submit_prompt("tests.support.toys:Pendulum-v1")
        await driver.wait_until(lambda: driver.snapshot and driver.snapshot.task.spaces.actions.continuous)
        assert driver.snapshot.config.algorithm.name != "q-learning"


@async_test
async def test_single_stepping_and_speed_keys():
    async with run_test_app(speed=10) as driver:
        for count in (1, 2, 3):
            await driver.press_keys("n")
            await driver.wait_for_text(f"paused step {count} episode 0 .* t {count}/500")
        await driver.press_keys("minus")
        await driver.wait_for_text("speed 3/s")
        await driver.press_keys("minus", "minus")
        await driver.wait_for_text("speed 1/s")
        await driver.press_keys(*["plus"] * 12)
        await driver.wait_for_text("speed max")
        assert driver.snapshot.history.steps == 3
        assert (await driver.train_steps(100_000)).history.changes == ()


@async_test
async def test_views_respond_to_keys_and_clicks():
    async with run_test_app() as driver:
        await driver.train_steps(600)
        for keys, expected_text in [
            (["]"], "smooth 50"),
            (["p"], "4 Loss"),
            (["x"], " episodes "),
            (["4", "left"], r"At step [\d,]+, episode \d+"),
            (["5", "left"], r"angle -?[\d.]+, spin -?[\d.]+"),
        ]:
            await driver.press_keys(*keys)
            await driver.wait_for_text(expected_text)
        await driver.click_text(" length ")
        await driver.wait_for_text("4 Episode length")
        await driver.press_keys("m")
        await driver.wait_until(lambda: "Settings" not in driver.text and "Episode length" in driver.text)
        await driver.press_keys("m")
        await driver.wait_for_text("3 Settings")


@async_test
async def test_help_lists_every_binding_and_the_palette_runs_commands():
    async with run_test_app(size=(120, 70)) as driver:
        await driver.press_keys("?")
        await driver.wait_for_text("Help")
        assert [binding for binding in PLAYGROUND_BINDINGS if binding.description not in driver.flattened_text] == []
        await driver.press_keys("escape")
        for query, expected_entry, expected_result in [
            ("one step", "key: n", "paused step 1 "),
            ("t: Taxi", "t: Taxi .*500→6", "^Taxi"),
        ]:
            await driver.press_keys(":")
            await driver.wait_for_screen("CommandPaletteDialog")
            await driver.press_keys(*query)
            await driver.wait_until(lambda: driver.app.screen.query_one("CommandList").highlighted is not None)
            await driver.wait_for_text(expected_entry)
            await driver.press_keys("enter")
            await driver.wait_for_text(expected_result)


@async_test
async def test_too_small_terminal_shows_a_notice_until_resized():
    async with run_test_app() as driver:
        await driver.pilot.resize_terminal(50, 12)
        await driver.wait_for_text("rltui needs 60×18")
        await driver.pilot.resize_terminal(80, 24)
        await driver.wait_for_text("3 Settings.*5 Q-values")


@async_test
async def test_view_keys_work_in_a_terminal_that_starts_too_small():
    async with run_test_app(size=(50, 12)) as driver:
        await driver.press_keys("p", "h")
        await driver.pilot.resize_terminal(80, 24)
        await driver.wait_for_text("4 Loss")
        assert driver.playground.charts.heatmap.view.mode == "policy"


@async_test
async def test_hint_bar_reports_constant_returns():
    async with run_test_app(
        make_default_config("MountainCar-v0", "q-learning", 10**9), start=True, speed=10_000
    ) as driver:
        await driver.wait_for_text("Nothing has been found yet")
        assert driver.snapshot.history.first_success is None


@async_test
async def test_divergence_pauses_the_run_and_keeps_a_finite_policy():
    unstable_params = {"learning_rate": 10, "layers": 4, "width": 64, "target_network": False, "updates_per_tick": 2}
    async with run_test_app(
        make_small_config(algorithm="dqn", steps=10**6, **unstable_params), start=True, speed="max"
    ) as driver:
        await driver.wait_for_text("paused.*The values diverged.*The run is kept")
        await driver.press_keys("p", "h", "space")
        stopped = await driver.wait_for_state("paused")
        assert stopped.policy.is_finite()
        assert AgentFile(paths.require_agent(stopped.name)).load_policy().is_finite()


@async_test
async def test_environment_exception_pauses_the_run_which_can_resume():
    class FailingEnv(toys.RandomWalkEnv):
        should_fail = False

        def step(self, action):
            if FailingEnv.should_fail:
                raise OSError("the [b]robot[/] fell \x1b[2Jover")
            return super().step(action)

    async with run_test_app(make_small_config(FailingEnv, steps=10**9), speed=100) as driver:
        before = await driver.train_steps()
        FailingEnv.should_fail = True
        await driver.press_keys("space")
        await driver.wait_for_text(r"paused.*the \[b\]robot\[/\] fell \?\[2Jover.*The run is kept")
        assert AgentFile(paths.require_agent(before.name)).summary.steps == before.history.steps
        FailingEnv.should_fail = False
        assert not (await driver.train_steps()).error_message
