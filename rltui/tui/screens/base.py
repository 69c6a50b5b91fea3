"""The base class of full screens."""

from typing import TypeVar

from textual.screen import Screen

from rltui.tui.state.dispatcher import Dispatcher
from rltui.tui.state.messages import HintPosted
from rltui.tui.widgets.bars import HintBar
from rltui.tui.widgets.render_context import get_render_context

Result = TypeVar("Result")


class BaseScreen(Screen[Result]):
    """A screen with a hint bar, which subclasses must yield from `compose`. Create it inside a running app."""

    def __init__(self) -> None:
        super().__init__()
        self.render_context = get_render_context(self)
        self.dispatcher = Dispatcher(self)
        self.hint_bar = HintBar("hint")

    def on_hint_posted(self, hint: HintPosted) -> None:
        self.hint_bar.show_hint(hint)

    def action_close_screen(self) -> None:
        """Return to the previous screen, or quit if there is none."""
        if self is self.app.screen_stack[0]:
            self.app.exit()
        else:
            self.dismiss()
