"""The base class of the playground's controllers."""

from textual.screen import ModalScreen

from rltui.tui.controllers.messages import DialogRequested
from rltui.tui.panes.chart_panes import ChartPanes
from rltui.tui.state.dispatcher import Dispatcher
from rltui.tui.state.playground_state import PlaygroundState
from rltui.tui.state.session_client import SessionClient


class Controller:
    """Implements one feature, without a reference to the screen.

    It reads `state`, submits commands to `client`, and posts messages to the screen through `dispatcher`.
    """

    def __init__(self, state: PlaygroundState, client: SessionClient, dispatcher: Dispatcher) -> None:
        self._state, self._client, self._dispatcher = state, client, dispatcher

    def _show_dialog(self, dialog: ModalScreen[None]) -> None:
        self._dispatcher.post_message(DialogRequested(dialog))


class ChartController(Controller):
    """A controller that also changes what the panes in `charts` display."""

    def __init__(
        self, state: PlaygroundState, client: SessionClient, dispatcher: Dispatcher, charts: ChartPanes
    ) -> None:
        super().__init__(state, client, dispatcher)
        self._charts = charts
