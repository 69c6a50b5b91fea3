"""Panes 1 and 2: the environment and algorithm lists. Moving the cursor changes nothing until Enter is pressed."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from textual.message import Message

from rltui import registry
from rltui.core.errors import InputError
from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.core.tasks.definition import EnvDefinition
from rltui.tui.dialogs.prompt import PromptDialog
from rltui.tui.state.messages import HintPosted
from rltui.tui.state.playground_state import PlaygroundState
from rltui.tui.state.session_client import SessionClient
from rltui.tui.widgets.list_pane import ListPane

CUSTOM_ENV_HELP = "Any Gymnasium id, module:Id or file.py:ClassOrFactory."


class Choice(NamedTuple):
    """One row of a picker."""

    title: str
    detail: str  # Right-aligned.
    description: str
    on_select: Callable[[], object]
    is_current: bool = False
    disabled_reason: str | None = None  # A predicate that follows the title, such as "needs continuous actions".


class Picker(ListPane):
    """A list of choices, one of which is current. Subclasses implement `get_choices`."""

    class Selected(Message):
        """A choice was selected."""

    def __init__(self, state: PlaygroundState, client: SessionClient, id: str) -> None:
        super().__init__(id)
        self._state, self._client = state, client
        self.rows: list[Choice] = []

    def get_choices(self) -> list[Choice]:
        """Return the rows for the pending config."""
        raise NotImplementedError

    def select_choice(self, choice: Choice) -> None:
        """Apply `choice` unless it is already current, and post `Selected`."""
        if not choice.is_current:
            choice.on_select()
        self.post_message(self.Selected())

    def draw_content(self, canvas: Canvas) -> None:
        self.rows = self.get_choices()
        if not self.has_focus:
            self._move_cursor_to_current()
        super().draw_content(canvas)

    def get_row_heights(self) -> list[int]:
        return [1] * len(self.rows)

    def draw_row(self, canvas: Canvas, index: int) -> None:
        choice = self.rows[index]
        reason = choice.disabled_reason
        color = "faint" if reason else "accent" if choice.is_current else "text"
        canvas.write_text(1, 0, "●" if choice.is_current else "", "accent")
        end = canvas.write_text(3, 0, truncate_text(choice.title, canvas.width - 4), color, bold=choice.is_current)
        candidates = (reason.removesuffix(" actions"), "n/a") if reason else (choice.detail,)
        detail = next((text for text in candidates if len(text) + 2 <= canvas.width - end), "")
        canvas.write_right_aligned(canvas.width - 1, 0, detail, "faint" if reason else "muted")

    def get_hint(self) -> str:
        if not self.rows:
            return ""
        choice = self.rows[self.cursor]
        return f"{choice.title} {choice.disabled_reason}." if choice.disabled_reason else choice.description

    def action_activate_row(self) -> None:
        choice = self.rows[self.cursor]
        if choice.disabled_reason:
            self.post_message(HintPosted(self.get_hint(), "warn"))
        else:
            self.select_choice(choice)

    def watch_has_focus(self, has_focus: bool) -> None:
        self.rows = self.get_choices()
        if has_focus and not self.size.height:  # The pane was collapsed, so no redraw has positioned the cursor.
            self._move_cursor_to_current()
        super().watch_has_focus(has_focus)

    def _move_cursor_to_current(self) -> None:
        self.cursor = next((index for index, choice in enumerate(self.rows) if choice.is_current), 0)


class EnvironmentPicker(Picker):
    """Lists the registered environments, and any others that the user has opened."""

    number, heading = "1", "Environment"

    def __init__(self, state: PlaygroundState, client: SessionClient) -> None:
        super().__init__(state, client, "environments")
        self._definitions = dict(registry.get_env_definitions())

    def get_choices(self) -> list[Choice]:
        current = self._state.pending_config.definition
        self._definitions[current.id] = current
        choices = [
            Choice(
                definition.title,
                definition.shape_label,
                definition.description,
                partial(self._open_env, definition),
                definition is current,
                registry.get_missing_dependency(definition),
            )
            for definition in self._definitions.values()
        ]
        return [*choices, Choice("other…", "", CUSTOM_ENV_HELP, self._prompt_for_env)]

    def _open_env(self, definition: EnvDefinition) -> None:
        try:
            self._client.open_preset(definition, self._state.pending_config.algorithm.name)
        except InputError as error:
            self.post_message(HintPosted(str(error), "bad"))

    def _prompt_for_env(self) -> None:
        screen = self.screen

        def look_up_env(name: str) -> None:
            screen.post_message(HintPosted(f"Trying {name} out…", "accent"))
            # On the trainer thread, because the lookup instantiates an unknown environment, which may be slow.
            self._client.submit_command(lambda _: registry.get_env_definition(name.strip()), open_found_env)

        def open_found_env(definition: EnvDefinition) -> None:
            self.post_message(HintPosted(definition.description))
            self._open_env(definition)

        self.app.push_screen(PromptDialog("Environment", CUSTOM_ENV_HELP, "", look_up_env))


class AlgorithmPicker(Picker):
    """Lists the algorithms, disabling those that are incompatible with the environment."""

    number, heading = "2", "Algorithm"

    def __init__(self, state: PlaygroundState, client: SessionClient) -> None:
        super().__init__(state, client, "algorithms")

    def get_choices(self) -> list[Choice]:
        config = self._state.pending_config
        return [
            Choice(
                algorithm.title,
                algorithm.family,
                algorithm.description,
                partial(self._client.open_preset, config.definition, algorithm.name),
                algorithm.name == config.algorithm.name,
                registry.get_incompatibility(config.definition, algorithm),
            )
            for algorithm in registry.get_algorithms().values()
        ]
