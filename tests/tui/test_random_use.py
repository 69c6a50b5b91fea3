"""The app and its trainer thread stay responsive under random keys, clicks and resizes."""

import random

import pytest

from rltui.storage import agent_file, paths
from rltui.tui.state.bindings import PLAYGROUND_BINDINGS
from tests.support.app import async_test, run_test_app
from tests.support.runs import make_default_config, train_run

# These exit the app, or load the CPU so heavily that the pilot stalls.
EXCLUDED_ACTIONS = {"app.quit", "detach_run", "change_speed(1)", "run_other_seeds", "run_ablation"}
KEYS = [
    *(binding.keys.split(",")[0] for binding in PLAYGROUND_BINDINGS if binding.action not in EXCLUDED_ACTIONS),
    *["up", "down", "left", "right", "enter", "escape"] * 4,
    *["pageup", "pagedown", "home", "end", "tab", "shift+tab", "backspace", "ctrl+l", *"123456ebyé["],
]
SIZES = [(1, 1), (2, 40), (130, 2), (59, 17), (60, 18), (60, 18), (80, 24), (80, 24), (100, 30), (161, 41)]


def test_every_exclusion_names_a_bound_action_whose_keys_are_never_pressed():
    excluded_bindings = [binding for binding in PLAYGROUND_BINDINGS if binding.action in EXCLUDED_ACTIONS]
    assert {binding.action for binding in excluded_bindings} == EXCLUDED_ACTIONS
    assert {key for binding in excluded_bindings for key in binding.keys.split(",")}.isdisjoint(KEYS)


@pytest.mark.parametrize(
    ("seed", "env", "algorithm"),
    [(0, "CartPole-v1", "q-learning"), (1, "Blackjack-v1", "value-iteration"), (2, "Pendulum-v1", "ppo")],
)
@async_test
async def test_random_keys_clicks_and_resizes(seed, env, algorithm):
    rng = random.Random(seed)
    agent_file.save_run(train_run(make_default_config("Taxi-v4", "sarsa", 10**6), 500), paths.get_save_path("taxi"))
    async with run_test_app(make_default_config(env, algorithm, 10**6), (80, 24), start=True, speed=100) as driver:
        for _ in range(90):
            sample, offset = rng.random(), tuple(rng.randrange(length) for length in driver.app.size)
            if sample < 0.1:
                await driver.pilot.resize_terminal(*rng.choice(SIZES))
            elif sample < 0.35 and offset[1] < driver.app.size.height - 1:  # The last row has the quit item.
                await rng.choice([driver.pilot.click, driver.pilot.mouse_down, driver.pilot.hover])(offset=offset)
            elif type(driver.app.screen).__name__ == "CommandPaletteDialog":
                await driver.press_keys(rng.choice(["escape", "down", "["]))
            else:
                await driver.press_keys(rng.choice(KEYS))
            assert driver.app.is_running
        await driver.pilot.resize_terminal(120, 36)
        while driver.app.screen is not driver.playground:
            await driver.press_keys("escape")
        await driver.wait_for_idle()
        await driver.wait_for_text(r"step [\d,]+ episode")
