"""A page's results are displayed only if the run on screen supports them."""

from dataclasses import replace
from pathlib import Path

import pytest

from rltui.diagnostics.snapshot import Snapshot
from rltui.lessons import claims
from rltui.lessons.lesson import load_course, load_lesson
from rltui.run.config import Budget
from rltui.run.training_loop import TrainingLoop
from tests.support.app import async_test, run_test_app
from tests.support.runs import train_run

RESULT_INDEX = 1
LESSON_TEXT = """+++
env = "GridWorld"
algorithm = "q-learning"
steps = 2_000
speed = "max"
env_args = { map = "a = 1 end\\nG = 10\\naS..G\\n" }
params = { gamma = 0.9, epsilon = 1.0, evaluate_every = 500 }
+++

## Train

```lesson
goal = ["epsilon == 1", "finished"]
```

## Worth the walk

It heads right.

Patience pays.

```lesson
claims = ["score == 10", "learning_rate > 0.01", "map == unchanged", "score >= earlier"]
result_paragraphs = 1
```

## Another run

```lesson
run = { params = { gamma = 0.1 } }
```
"""


@pytest.fixture
def lesson():
    Path("own.md").write_text(LESSON_TEXT)
    return load_lesson(Path("own.md"))


def take_snapshot(lesson, steps=None, seed=0, **params):
    config = lesson.pages[0].config
    run = train_run(replace(config, seed=seed, params={**config.params, **params}), steps)
    return Snapshot.from_run(run, "run", "finished" if run.finished else "paused")


def test_another_seed_with_the_same_result_is_no_contradiction(lesson):
    assert claims.report_contradictions(lesson, RESULT_INDEX, take_snapshot(lesson, seed=3)) == ""


@pytest.mark.parametrize(
    ("options", "expected_fragments"),
    [
        ({"steps": 0}, ["has not been trained"]),
        ({"steps": 1500}, ["has not finished", "After 1,500 steps the greedy score is 10"]),
        ({"epsilon": 0.5}, ["ε is **0.5** (expected: 1)"]),
        ({"gamma": 0.1, "seed": 3}, ["greedy score is **1** (expected: 10)", "γ is **0.1**", "seed is **3**"]),
    ],
)
def test_report_gives_the_measured_values(lesson, options, expected_fragments):
    report = claims.report_contradictions(lesson, RESULT_INDEX, take_snapshot(lesson, **options))
    assert all(fragment in report for fragment in expected_fragments), report


def test_claim_about_a_setting_must_hold_throughout_the_run(lesson):
    run = train_run(lesson.pages[0].config, 1500)
    run.change_settings({"learning_rate": 0.005})
    TrainingLoop(run).advance(Budget(2000))
    report = claims.report_contradictions(lesson, RESULT_INDEX, Snapshot.from_run(run, "run", "finished"))
    assert "became 0.005 at step 1,500 (expected: above 0.01)" in report


def test_claim_is_compared_with_the_earlier_run(lesson):
    snapshot = take_snapshot(lesson)
    earlier_snapshot = replace(snapshot, evaluation=snapshot.evaluation._replace(value=12))
    assert "(expected: at least 12)" in claims.report_contradictions(lesson, RESULT_INDEX, snapshot, earlier_snapshot)


def test_every_built_in_result_requires_a_finished_run():
    for lesson in load_course():
        for index in (index for index, page in enumerate(lesson.pages) if page.claims):
            assert "finished" in map(str, claims.get_premises(lesson, index))


@async_test
async def test_result_is_replaced_after_skipping_and_after_going_back(lesson):
    async with run_test_app(size=(80, 24), lesson=lesson) as driver:
        await driver.wait_until(lambda: driver.playground.lessons.pane.has_focus)
        await driver.press_keys("right")
        await driver.wait_for_text("What happened in your run.*has not been trained.*Patience pays")
        assert "heads right" not in driver.text and "Worth the walk" not in driver.text
        await driver.press_keys("space")
        await driver.wait_for_text("Worth the walk.*It heads right")
        await driver.press_keys("right", "left")
        await driver.wait_for_text("has not been trained")
        await driver.press_keys("left")
        assert (await driver.wait_for_idle()).config.params["gamma"] == 0.9
