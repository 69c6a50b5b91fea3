"""Single steps, optimal values, checkpoints, manual play, the map editor, the glossary and diagnoses."""

import re
from pathlib import Path

import pytest

from rltui.envs.grid_world import maps
from tests.support.app import async_test, run_test_app
from tests.support.runs import make_default_config, train_run

SMALL_SIZE = (80, 24)


def run_trained_app(env, algorithm="q-learning", steps=40_000, env_args=None, **params):
    params = {"evaluate_every": max(steps // 8, 1), **params}
    run = train_run(make_default_config(env, algorithm, steps, env_args=env_args, **params))
    return run_test_app(run.config, size=SMALL_SIZE, run=run)


@async_test
async def test_single_step_shows_one_update_and_highlights_its_entry():
    async with run_test_app(make_default_config("rltui/Canteen-v0", "q-learning"), size=SMALL_SIZE) as driver:
        await driver.press_keys("n")
        match = await driver.wait_for_text(r"Q\((\w+), (\w+)\) ← .*?0 \+ 0.1 × .*? = (\S+)")
        state, action = ("crowded", "moderate", "empty").index(match[1]), ("kitchen", "scan", "door").index(match[2])
        assert driver.snapshot.history.steps == 1
        assert driver.snapshot.policy.arrays["q"][state, action] == pytest.approx(float(match[3]), rel=1e-3)
        observation, highlighted_action = driver.playground.charts.heatmap.view.highlighted_entry
        assert (observation[0], highlighted_action) == (state, action)


@async_test
async def test_step_to_update_runs_until_the_next_update():
    async with run_test_app(make_default_config("rltui/Canteen-v0", "monte-carlo"), size=SMALL_SIZE) as driver:
        await driver.press_keys("n")
        await driver.wait_for_text("No update yet")
        await driver.press_keys("N")
        await driver.wait_for_text("←")
        assert driver.snapshot.history.steps == 20


@async_test
async def test_optimal_values_follow_gamma_and_toggle_off():
    async with run_trained_app("FrozenLake-v1", gamma=0.9) as driver:
        await driver.press_keys("a")
        first = await driver.wait_until(lambda: driver.snapshot.optimal_values)
        assert driver.playground.charts.heatmap.view.mode == driver.playground.charts.plot.tab == "error"
        await driver.select_setting("gamma")
        await driver.press_keys("left")
        await driver.wait_until(lambda: driver.snapshot.optimal_values and driver.snapshot.optimal_values.gamma == 0.85)
        assert driver.snapshot.optimal_values.q.max() < first.q.max()
        await driver.press_keys("a")
        await driver.wait_until(lambda: driver.snapshot.optimal_values is None)


@async_test
async def test_enter_on_a_cell_lists_its_mdp_transitions():
    async with run_trained_app("CliffWalking-v1", gamma=1.0) as driver:
        await driver.press_keys("5", "down", "down", "down", "down", "enter")
        await driver.wait_for_text(
            r"State 36 .*up: Q\* -13, learnt \S+ the best .*100% → 24, reward -1 .*→ 36, reward -100"
        )


@async_test
async def test_inapplicable_keys_show_a_reason():
    async with run_test_app(size=SMALL_SIZE) as driver:
        for key, expected_text in (
            ("a", "needs a known model"),
            ("e", "Only a GridWorld"),
            ("A", "nothing to suggest"),
        ):
            await driver.press_keys(key)
            await driver.wait_for_text(expected_text)


@async_test
async def test_time_lapse_steps_through_checkpoints_and_returns_to_the_latest():
    async with run_trained_app("FrozenLake-v1") as driver:
        charts, checkpoints = driver.playground.charts, driver.snapshot.all_checkpoints
        await driver.press_keys("comma")
        await driver.wait_for_text(f"Time-lapse: {checkpoints[-2].label}")
        assert charts.heatmap.rendered.data.policy is checkpoints[-2].policy
        await driver.press_keys(*["comma"] * len(checkpoints))
        assert driver.playground.state.selected_checkpoint.steps == 0
        assert not charts.heatmap.rendered.data.policy.arrays["q"].any()
        await driver.press_keys(*["full_stop"] * len(checkpoints))
        await driver.wait_for_text("Back in the present")
        assert (charts.heatmap.rendered.data.policy.arrays["q"] == checkpoints[-1].policy.arrays["q"]).all()


@async_test
async def test_checkpoint_grid_plays_four_checkpoints():
    async with run_trained_app("FrozenLake-v1") as driver:
        checkpoints = driver.snapshot.all_checkpoints
        await driver.press_keys("T")
        await driver.wait_for_screen("CheckpointGridScreen")
        indices = driver.app.screen.checkpoint_indices
        assert (
            len(indices) == 4 and indices == sorted(indices) and (indices[0], indices[-1]) == (0, len(checkpoints) - 1)
        )
        for index in indices:
            await driver.wait_for_text(checkpoints[index].label)
        await driver.press_keys("2", "left")
        await driver.wait_for_text(f"2 {checkpoints[indices[1]].label}")
        await driver.press_keys("q")
        await driver.wait_for_screen("PlaygroundScreen")


@async_test
async def test_manual_play_compares_the_return_with_the_agent():
    async with run_trained_app("CliffWalking-v1", "value-iteration", 40) as driver:
        await driver.press_keys("y")
        await driver.wait_for_screen("ManualPlayScreen")
        world = driver.app.screen.world
        await driver.wait_until(lambda: world.frame)
        for step, key in enumerate(["right", "up", *["right"] * 11, "down"], 1):
            await driver.press_keys(key)
            await driver.wait_until(lambda step=step: world.frame.time_step.step == step)
        await driver.wait_for_text("You scored -113. From the same start, the agent scored -13.")
        await driver.press_keys("q")
        await driver.wait_for_screen("PlaygroundScreen")
        assert driver.snapshot.history.steps == 40


@async_test
async def test_map_edit_keeps_the_q_table_and_the_map_can_be_saved():
    async with run_trained_app("rltui/GridWorld-v0", env_args={"map": "...G\nS...\n"}) as driver:
        learned_q = driver.snapshot.policy.arrays["q"]
        await driver.press_keys("e", "right", "w")
        await driver.wait_until(
            lambda: driver.snapshot and driver.snapshot.config.initial_policy_state and driver.snapshot.history.steps
        )
        assert learned_q[1].all() and (driver.snapshot.config.initial_policy_state["q"] == learned_q).all()
        assert (
            driver.snapshot.policy.arrays["q"][1] == learned_q[1]
        ).all()  # State 1 is now a wall, so it is never updated.
        await driver.press_keys("s")
        await driver.submit_prompt("walled")
        await driver.wait_until(Path("walled.txt").exists)
        assert maps.load_map("walled.txt").rows == [".#.G", "S..."]


@async_test
async def test_glossary_filters_as_the_query_is_typed():
    async with run_test_app(size=SMALL_SIZE) as driver:
        await driver.press_keys("g")
        await driver.wait_for_text("A2C Advantage")
        await driver.press_keys(*"replay")
        await driver.wait_for_text("replay buffer A store")
        assert "A2C" not in driver.text
        await driver.press_keys(*"zz")
        await driver.wait_for_text("No entry has those words")
        await driver.press_keys("escape")
        await driver.wait_for_screen("PlaygroundScreen")


@async_test
async def test_diagnosis_fits_its_line_and_one_key_applies_it():
    async with run_trained_app("FrozenLake-v1", steps=200_000, gamma=0.5, learning_rate_decay=0.001) as driver:
        match = await driver.wait_for_text(r"Coach.* γ sees 2 steps ahead; episodes last \d+\. A set γ to (\S+)")
        await driver.press_keys("A")
        await driver.wait_until(lambda: driver.snapshot and driver.snapshot.config.params["gamma"] == float(match[1]))
        await driver.wait_for_state("training")
        await driver.wait_until(lambda: not re.search("Coach", driver.text))
