"""The names that Textual resolves by string, and shutdown."""

import inspect
import pkgutil
import threading
from importlib import import_module
from pathlib import Path

import pytest
from textual import events
from textual.actions import parse as parse_action
from textual.binding import Binding
from textual.dom import DOMNode
from textual.message import Message

import rltui.tui
from rltui.run.episode_runner import EpisodeRunner
from rltui.tui.app import RltuiApp
from rltui.tui.controllers.map_editor import EDITOR_KEY_ITEMS
from tests.support.app import async_test, run_test_app
from tests.support.commands import COMMAND_TIMEOUT_SECONDS


def find_subclasses(base):
    """Return the subclasses of `base` that `rltui.tui` defines at module level."""
    modules = [import_module(info.name) for info in pkgutil.walk_packages(rltui.tui.__path__, "rltui.tui.")]
    return [
        member
        for module in modules
        for _, member in inspect.getmembers(module, inspect.isclass)
        if member.__module__ == module.__name__ and issubclass(member, base)
    ]


def check_action(node_class, action):
    namespace, name, arguments = parse_action(action)
    method = getattr(RltuiApp if namespace == "app" else node_class, f"action_{name}")
    inspect.signature(method).bind(None, *arguments)


@pytest.mark.parametrize("node_class", find_subclasses(DOMNode), ids=lambda node_class: node_class.__name__)
def test_every_binding_calls_an_action_method(node_class):
    for binding in Binding.make_bindings(vars(node_class).get("BINDINGS", ())):
        check_action(node_class, binding.action)


@async_test
async def test_every_playground_key_bar_item_calls_an_action_method():
    async with run_test_app(size=(80, 24)) as driver:
        for item in (*driver.playground.get_key_items(), *EDITOR_KEY_ITEMS):
            if item.action:
                check_action(type(driver.playground), item.action)


def test_every_message_has_a_handler_and_every_handler_has_a_message():
    node_classes = find_subclasses(DOMNode)
    nested_classes = [value for node in node_classes for value in vars(node).values() if inspect.isclass(value)]
    messages = [*find_subclasses(Message), *(value for value in nested_classes if issubclass(value, Message))]
    expected_handlers = {message.handler_name for message in messages}
    event_classes = [value for _, value in inspect.getmembers(events, inspect.isclass) if issubclass(value, Message)]
    textual_handlers = {event.handler_name for event in event_classes if event is not Message}
    textual_handlers |= {"on_input_changed", "on_input_submitted", "on_worker_state_changed"}
    handlers = {name for node in node_classes for name in vars(node) if name.startswith("on_")}
    assert handlers - textual_handlers == expected_handlers


def test_quitting_does_not_wait_for_a_blocked_worker(monkeypatch):
    blocked_threads, release = [], threading.Event()

    def block_worker(*_):
        blocked_threads.append(threading.current_thread())
        release.wait(COMMAND_TIMEOUT_SECONDS)
        raise RuntimeError("released")

    @async_test
    async def quit_app():
        async with run_test_app() as driver:
            await driver.wait_until(lambda: blocked_threads)
            await driver.press_keys("q")
            await driver.wait_for_exit()

    monkeypatch.setattr(EpisodeRunner, "__init__", block_worker)
    try:
        quit_app()
        assert blocked_threads[0].is_alive() and blocked_threads[0].daemon
    finally:
        release.set()


@async_test
async def test_discarding_a_run_that_cannot_be_saved_exits_with_status_1():
    Path("state").write_text("a file at the state directory's path")
    async with run_test_app() as driver:
        await driver.train_steps()
        await driver.press_keys("q")
        await driver.wait_for_text("Give up this run")
        await driver.press_keys("y")
        await driver.wait_for_exit()
    assert driver.app.exit_result.exit_status == 1
