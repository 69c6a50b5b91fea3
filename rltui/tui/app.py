"""The app: themes, the command palette, the input queue and shutdown."""

import asyncio
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from textual import events
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.command import CommandPalette
from textual.screen import Screen

from rltui.tui.dialogs.modal import Dialog
from rltui.tui.screens.playground import PlaygroundScreen
from rltui.tui.state.messages import StartupFailed
from rltui.tui.terminal.capabilities import TerminalCapabilities
from rltui.tui.terminal.daemon_executor import DaemonThreadExecutor
from rltui.tui.terminal.diff_encoder import TerminalDiffEncoder
from rltui.tui.terminal.input_queue import InputQueue
from rltui.tui.terminal.textual_patches import DiffEncodingApp
from rltui.tui.terminal.themes import DARK_THEME, LIGHT_THEME
from rltui.tui.widgets.render_context import RenderContext

ScreenFactory = Callable[[], Screen[Any]]
EXIT_NOT_SAVED = 1


@dataclass
class ExitResult:
    """Why the app exited, and what the command line must do next."""

    exit_status: int = 0
    autosave_path: Path | None = None
    save_error: str = ""  # Why the run could not be saved.
    startup_error: BaseException | None = None  # The first run could not be created.
    detach_requested: bool = False  # The run must continue in a background process.
    taken_over: bool = False  # Another process took over the run.


class CommandPaletteDialog(CommandPalette, Dialog[None]):
    """Textual's command palette, with the backdrop of the other dialogs."""


class RltuiApp(DiffEncodingApp):
    """Displays the screen that `create_screen` returns, on a terminal with the capabilities `terminal`."""

    TITLE = "rltui"
    CSS_PATH = "rltui.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", priority=True),
        Binding("ctrl+l", "repaint_screen"),
    ]

    def __init__(self, create_screen: ScreenFactory, terminal: TerminalCapabilities | None = None) -> None:
        self._original_streams = (sys.stdout, sys.stderr)
        super().__init__()
        terminal = terminal or TerminalCapabilities()
        self.diff_encoder = TerminalDiffEncoder(terminal.color_system, terminal.ascii_only, terminal.bytes_per_second)
        self.render_context = RenderContext(terminal, self.diff_encoder, lambda: self.current_theme)
        self.input_queue = InputQueue(self, self._suspend_training)
        self.exit_result = ExitResult()
        self.playground: PlaygroundScreen | None = None  # None for `rltui watch` and `rltui replay`.
        self.animation_level = "none"
        self._create_screen = create_screen
        self.register_theme(DARK_THEME)
        self.register_theme(LIGHT_THEME)
        self.theme = DARK_THEME.name

    def close_session(self) -> None:
        """Autosave the run and stop the trainer thread. Thread-safe."""
        if self.playground:
            result = self.exit_result
            result.autosave_path, result.save_error, taken_over = self.playground.client.thread.close()
            result.taken_over |= taken_over
            if result.save_error:
                result.exit_status = EXIT_NOT_SAVED

    def get_default_screen(self) -> Screen[Any]:
        screen = self._create_screen()
        if isinstance(screen, PlaygroundScreen):
            self.playground = screen
            # The watchdog closes the session if the environment blocks, and the app must then exit.
            screen.client.thread.close_future.add_done_callback(lambda _: self.call_later(self.exit))
        return screen

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, PlaygroundScreen):
            yield from screen.get_palette_commands()
        yield SystemCommand("More themes", "", self.action_change_theme)

    def on_load(self) -> None:
        asyncio.get_running_loop().set_default_executor(DaemonThreadExecutor())

    def on_mount(self) -> None:
        # Textual would discard what an environment prints. The original streams are redirected to the log file.
        sys.stdout, sys.stderr = self._original_streams
        self.run_worker(self.input_queue.process_events())

    def on_unmount(self) -> None:
        self.close_session()

    async def on_event(self, event: events.Event) -> None:
        if not self.input_queue.defer_event(event):
            await super().on_event(event)

    def on_resize(self, _event: events.Resize) -> None:
        self.action_repaint_screen()

    def on_startup_failed(self, message: StartupFailed) -> None:
        self.exit_result.startup_error = message.error
        self.exit()

    def on_detach_requested(self) -> None:
        self.exit_result.detach_requested = True
        self.exit()

    def on_run_taken_over(self) -> None:
        self.exit_result.taken_over = True
        self.exit()

    async def action_quit(self) -> None:
        """Exit once the run is autosaved, or immediately if it has taken no steps."""
        if self.playground and self.playground.client.thread.has_progress:
            future = self.playground.client.submit_command(
                lambda trainer: trainer.pause_and_autosave(), on_success=lambda _: self.exit(), on_discard=self.exit
            )
            self.playground.client.thread.close_if_blocked(future)
        else:
            self.exit()

    def action_repaint_screen(self) -> None:
        """Send the whole screen to the terminal again."""
        if self.diff_encoder:
            self.diff_encoder.invalidate_screen()
        self.screen.refresh()

    def action_switch_theme(self) -> None:
        """Switch between the dark and the light theme."""
        self.theme = (LIGHT_THEME if self.current_theme.dark else DARK_THEME).name

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, CommandPalette):
            self.push_screen(CommandPaletteDialog())

    def _suspend_training(self, seconds: float) -> None:
        if self.playground:
            self.playground.client.thread.suspend_training(seconds)
