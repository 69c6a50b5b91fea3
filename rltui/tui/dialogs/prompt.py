"""Dialogs that ask for a line of text, or for a confirmation."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input, Static

from rltui.core.errors import InputError
from rltui.core.rendering.canvas import sanitize_text
from rltui.tui.dialogs.modal import Dialog, to_plain_content
from rltui.tui.widgets.bars import KeyBar, create_key_item


class PromptDialog(Dialog[None]):
    """Asks for text, and passes it to `on_submit`. If that raises `InputError`, the dialog shows it and stays open."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, heading: str, description: str, initial_text: str, on_submit: Callable[[str], object]) -> None:
        super().__init__()
        self._heading, self._description, self._initial_text = heading, description, initial_text
        self._submit_callback = on_submit

    def compose(self) -> ComposeResult:
        key_items = [create_key_item("enter", "accept", "submit_text"), create_key_item("esc", "cancel", "dismiss")]
        with Vertical(classes="dialog") as container:
            container.border_title = to_plain_content(self._heading)
            yield Static(to_plain_content(self._description))
            text_input = Input(sanitize_text(self._initial_text), compact=True, max_length=2000)
            text_input.cursor_blink = False
            yield text_input
            yield Static(classes="error")
            yield KeyBar(lambda: key_items)

    def on_input_submitted(self) -> None:
        self.action_submit_text()

    def action_submit_text(self) -> None:
        """Pass the text to `on_submit`, and close the dialog if it is accepted."""
        try:
            self._submit_callback(self.query_one(Input).value)
        except InputError as error:
            self.query_one(".error", Static).update(to_plain_content(str(error)))
        else:
            self.dismiss()


class ConfirmDialog(Dialog[None]):
    """Asks a yes-or-no question, and calls `on_confirm` or `on_cancel`. `confirm_label` describes the `y` key."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "submit_answer(True)"),
        Binding("n,escape", "submit_answer(False)"),
    ]

    def __init__(
        self,
        heading: str,
        description: str,
        confirm_label: str,
        on_confirm: Callable[[], None],
        on_cancel: Callable[[], None] | None = None,
    ) -> None:
        super().__init__()
        self._heading, self._description, self._confirm_label = heading, description, confirm_label
        self._confirm_callback, self._cancel_callback = on_confirm, on_cancel

    def compose(self) -> ComposeResult:
        key_items = [
            create_key_item("y", self._confirm_label, "submit_answer(True)"),
            create_key_item("n", "no", "submit_answer(False)"),
        ]
        with Vertical(classes="dialog") as container:
            container.border_title = to_plain_content(self._heading)
            yield Static(to_plain_content(self._description + "\n"))
            yield KeyBar(lambda: key_items)

    def action_submit_answer(self, confirmed: bool) -> None:
        """Close the dialog, and call `on_confirm` if `confirmed`, or else `on_cancel`."""
        if self.is_active:  # A second click may arrive after the dialog has closed.
            self.dismiss()
            if callback := self._confirm_callback if confirmed else self._cancel_callback:
                callback()
