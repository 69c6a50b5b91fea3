"""Parsing and running a driver-written lesson file."""

import textwrap
from pathlib import Path

import pytest

from rltui.core.errors import InputError
from rltui.lessons import lesson as lessons
from rltui.lessons.facts import Statement
from tests.support.app import async_test, run_test_app
from tests.support.terminal import TerminalProcess

LESSON_TEXT = """+++
title = "Thin ice"
env = "FrozenLake-v1"
algorithm = "sarsa"
steps = 500
speed = "max"

[params]
gamma = 0.8
+++

## Guess

Is γ high enough?

- [ ] Perhaps
- [x] Hardly

## Try

Raise it.

```lesson
run = { seed = 3, params = { learning_rate = 0.5 } }
show = "value"
focus = "gamma"
goal = ["gamma > 0.8", "finished"]
```
"""


def write_lesson(text=LESSON_TEXT, encoding="utf-8", newline="\n"):
    Path("own.md").write_text(text, encoding=encoding, newline=newline)
    return "own.md"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\n"), ("utf-8-sig", "\r\n")])
def test_parsing_ignores_byte_order_mark_and_line_endings(encoding, newline):
    lesson = lessons.find_lesson(write_lesson(LESSON_TEXT, encoding, newline))
    question_page, goal_page = lesson.pages
    assert (lesson.title, question_page.heading, question_page.text) == ("Thin ice", "Guess", "Is γ high enough?")
    assert (question_page.options, question_page.answer_index, question_page.speed) == (("Perhaps", "Hardly"), 1, "max")
    assert (goal_page.text, goal_page.show, goal_page.focus) == ("Raise it.", "value", "gamma")
    assert goal_page.goal == (Statement("gamma", ">", 0.8), Statement("finished", "==", True))
    config = goal_page.config
    assert (config.seed, config.budget.steps) == (3, 500)
    assert (config.params["gamma"], config.params["learning_rate"]) == (0.8, 0.5)


@pytest.mark.parametrize(
    ("original", "replacement", "expected_fragments"),
    [
        ("+++\ntitle", "title", ["header between two +++ lines"]),
        ('env = "FrozenLake-v1"\n', "", ["the header", "env is required"]),
        ('"Thin ice"', "Thin ice", ["the header", "line 1"]),
        ('"sarsa"', '"sarsaa"', ["the header", "sarsaa"]),
        ("gamma = 0.8", "gama = 0.8", ["the header", "gama", "gamma"]),
        ("gamma = 0.8", "gamma = 8", ["the header", "gamma", "8"]),
        ("steps = 500", "gamma = 0.5", ["the header", "[params]"]),
        ('"max"', '"quick"', ["speed must be"]),
        ('"FrozenLake-v1"', '"mine.py:Lake"', ["may not run code", "--env mine.py:Lake"]),
        ("show =", "shw =", ["page 'Try'", "shw", "show"]),
        ('"value"', '"values"', ["page 'Try'", "values"]),
        ("gamma > 0.8", "gamma is high", ["page 'Try'", "not a statement"]),
        ("params = { learning_rate = 0.5 }", "params = 3", ["page 'Try'", "params must be a table"]),
        ("{ seed = 3, params = { learning_rate = 0.5 } }", "3", ["page 'Try'", "run must be a table"]),
        ('"]\n```', '"]\n~~~', ["page 'Try'", "no closing fence"]),
        ("Raise it.", "```lesson\n```", ["page 'Try'", "2 lesson blocks"]),
        ("gamma > 0.8", "gamma > 0,8", ["page 'Try'", "ambiguous"]),
        ("gamma > 0.8", "steps > 1.000", ["page 'Try'", "ambiguous"]),
        ("gamma > 0.8", "score > high", ["page 'Try'", "with a number"]),
        ("steps = 500", "steps = 5.000", ["the header", "ambiguous"]),
        ('"finished"', '"finishd"', ["page 'Try'", "finishd", "finished"]),
        (LESSON_TEXT[LESSON_TEXT.index("## Guess") :], "", ["no text"]),
    ],
)
def test_parse_error_names_its_cause_and_location(original, replacement, expected_fragments):
    with pytest.raises(InputError) as error_info:
        lessons.find_lesson(write_lesson(LESSON_TEXT.replace(original, replacement)))
    for fragment in ("own.md", *expected_fragments):
        assert fragment in str(error_info.value)


@pytest.mark.parametrize(
    ("opening", "closing", "indent"),
    [
        ("~~~lesson", "~~~", ""),
        ("````lesson", "`````", ""),
        ("``` LESSON", "```", ""),
        ("```Lesson", "```", "  "),
        ("~~~lesson", "~~~", "    "),
        ("```lesson", "```", "\t"),
    ],
)
def test_fence_style_does_not_change_the_lesson(opening, closing, indent):
    expected = lessons.find_lesson(write_lesson())
    text, block, _ = LESSON_TEXT.replace("```lesson", "```").split("```")
    block = textwrap.indent(f"{opening}\n## A TOML comment{block}{closing}\n", indent)
    assert lessons.find_lesson(write_lesson(text + block)) == expected


def test_no_break_spaces_do_not_change_the_lesson():
    expected = lessons.find_lesson(write_lesson())
    assert lessons.find_lesson(write_lesson(LESSON_TEXT.replace(" ", "\xa0"))) == expected


def test_built_in_lesson_is_found_by_name_or_number():
    assert lessons.find_lesson("6").path == lessons.find_lesson("cliff").path
    with pytest.raises(InputError, match="cliff"):
        lessons.find_lesson("clif")


@async_test
async def test_goal_on_a_setting_requires_its_initial_value():
    lesson = lessons.find_lesson(write_lesson())
    async with run_test_app(size=(80, 24), lesson=lesson) as driver:
        pane = driver.playground.lessons.pane
        await driver.wait_until(lambda: pane.has_focus)
        await driver.press_keys("enter")
        await driver.wait_for_text("✗ Perhaps ✓ Hardly")
        await driver.press_keys("enter")
        await driver.wait_until(lambda: driver.playground.settings_pane.has_focus and driver.snapshot)
        await driver.press_keys("space")
        await driver.wait_for_state("finished")
        await driver.press_keys("right")
        await driver.wait_for_idle()
        assert not pane.is_goal_reached
        await driver.press_keys("R")
        await driver.wait_for_text("✓ enter: finish")


def test_learn_command_opens_a_file_in_ascii_mode():
    process = TerminalProcess("learn", write_lesson(LESSON_TEXT, "utf-8-sig", "\r\n"), "--ascii")
    try:
        process.wait_for_text("Is .+ high enough")
        assert process.text.isascii()
        assert process.exit_with_keys(b"q") == 0
    finally:
        process.close()
