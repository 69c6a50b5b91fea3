"""Access to a screen's message queue, workers and timers, without access to the screen."""

from collections.abc import Callable

from textual.dom import DOMNode
from textual.message import Message
from textual.worker import Worker

from rltui.tui.state.messages import HintPosted


class Dispatcher:
    """Posts messages to `node`, and starts workers and timers that are canceled when `node` is unmounted."""

    def __init__(self, node: DOMNode) -> None:
        self._node = node

    def post_message(self, message: Message) -> None:
        """Queue `message`. Thread-safe."""
        self._node.post_message(message)

    def post_hint(self, text: str, color: str = "muted") -> None:
        """Show `text` in the hint bar, in the palette role `color`. Thread-safe."""
        self.post_message(HintPosted(text, color))

    def start_worker(self, function: Callable[[], None], name: str) -> Worker[None]:
        """Run `function` in a Textual thread worker named `name`."""
        # Without a description, Textual would build one from the repr of `function` and its arguments.
        return self._node.run_worker(function, name, description=name, thread=True)

    def set_timer(self, delay_seconds: float, callback: Callable[[], None]) -> None:
        """Call `callback` once, on the UI thread, after `delay_seconds`."""
        self._node.set_timer(delay_seconds, callback)
