"""The built-in lessons, driven by key presses in an 80×24 terminal."""

import re
from dataclasses import replace

import pytest

from rltui import registry
from rltui.lessons import lesson as lessons
from rltui.lessons.facts import EARLIER, FACTS
from rltui.tui.widgets.slider import Slider
from tests.support.app import async_test, run_test_app

LESSON_NAMES = [re.sub(r"^\d+-", "", path.stem) for path in sorted(lessons.COURSE_DIRECTORY.glob("*.md"))]


def strip_formatting(text):
    return re.sub(r"[\s*`]", "", text)


def assert_page_fits(driver, page):
    screen_text = strip_formatting(driver.flattened_text)
    assert "↓more" not in screen_text, f"{page.heading!r} does not fit:\n{driver.text}"
    for text in (page.heading, page.text, *page.options):
        assert strip_formatting(text) in screen_text, f"{page.heading!r} is truncated:\n{driver.text}"


async def set_goal_value(driver, page):
    """Press the arrow key that `page` names, on the focused setting, until the value satisfies the page's goal."""
    pane = driver.playground.settings_pane
    await driver.wait_until(lambda: pane.has_focus)
    assert pane.selected_control.setting.name == page.focus
    assert strip_formatting(pane.selected_control.setting.label) in strip_formatting(page.text)
    setting_goals = [statement for statement in page.goal if statement.name not in FACTS or statement.name == "preset"]
    assert {statement.name for statement in setting_goals} == {page.focus}

    def is_goal_value_set():
        pending_snapshot = replace(driver.snapshot, config=driver.playground.state.pending_config)
        return all(statement.is_satisfied(pending_snapshot) for statement in setting_goals)

    assert not is_goal_value_set(), "the initial value already satisfies the goal"
    arrow_key = {"←": "left", "→": "right"}[re.search("`([←→])`", page.text)[1]]
    slider = Slider.from_setting(pane.selected_control.setting)
    for _ in range(len(slider.stops) if slider else 1):
        if slider:
            pane.action_step_value(1 if arrow_key == "right" else -1)
        else:
            await driver.press_keys(arrow_key)
        if is_goal_value_set():
            await driver.wait_for_idle()
            return
    pytest.fail(f"{arrow_key} never sets {page.focus} to {setting_goals}")


async def reach_goal(driver, page):
    pane = driver.playground.lessons.pane
    assert not pane.is_goal_reached
    if page.focus:
        await set_goal_value(driver, page)
    key = re.search("`(space|n|N)`", page.text)[1]
    driver.playground.client.set_speed("max")
    for _ in range(1 if key != "n" else page.goal[0].value):
        await driver.press_keys(key)
    await driver.wait_until(lambda: pane.is_goal_reached and pane.has_focus)
    await driver.wait_for_text("✓ enter")


@pytest.mark.parametrize("name", LESSON_NAMES)
@async_test
async def test_lesson_can_be_completed_and_its_claims_are_true(name):
    lesson = lessons.find_lesson(name)
    async with run_test_app(lesson.pages[0].config, size=(80, 24), lesson=lesson) as driver:
        pane = driver.playground.lessons.pane
        for page in lesson.pages:
            await driver.wait_until(lambda page=page: pane.page is page and driver.snapshot)
            snapshot = await driver.wait_for_idle()
            assert not pane.report
            assert_page_fits(driver, page)
            for claim in (claim for claim in page.claims if claim.value != EARLIER):
                assert claim.is_satisfied(snapshot), (
                    f"{page.heading!r} claims {claim}, but it is {claim.get_actual_value(snapshot)}"
                )
            if page.goal:
                await reach_goal(driver, page)
            await driver.wait_until(lambda: pane.has_focus)
            if page.answer_index is not None:
                await driver.press_keys(*["down"] * page.answer_index, "enter")
                await driver.wait_for_text(re.escape(f"✓ {page.options[page.answer_index]}"))
            await driver.press_keys("enter")
        await driver.wait_for_screen("MenuDialog")
        await driver.wait_for_text(re.escape(lesson.title) + " ✓")


@pytest.mark.parametrize("name", LESSON_NAMES)
def test_lesson_has_a_prediction_a_setting_change_and_claims_after_each_run(name):
    pages = lessons.find_lesson(name).pages
    assert 5 <= len(pages) <= 8
    assert any(page.options and page.answer_index is None for page in pages)
    assert any(page.focus and page.config and page.goal for page in pages)
    for page, next_page in zip(pages, [*pages[1:], None], strict=True):
        if any(statement.name == "finished" for statement in page.goal):
            assert next_page and next_page.claims and not next_page.config, page.heading


def test_lessons_do_not_depend_on_the_tuned_presets(monkeypatch):
    def list_run_settings():
        configs = [
            (lesson.name, page.config) for lesson in lessons.load_course() for page in lesson.pages if page.config
        ]
        return [(name, config.select_applicable(config.params), config.budget) for name, config in configs]

    expected, get_preset = list_run_settings(), registry.get_preset
    monkeypatch.setattr(registry, "get_preset", lambda *args: {} if args[-1] == "tuned" else get_preset(*args))
    assert list_run_settings() == expected
