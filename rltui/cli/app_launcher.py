"""Starting the Textual app, for the commands `open`, `learn`, `replay` and `watch`."""

import sys
from argparse import Namespace
from contextlib import suppress

from rltui.cli.background import format_detach_message, format_open_command, start_background_run
from rltui.cli.output import print_line
from rltui.core.errors import InputError, RunError
from rltui.tui.app import ExitResult, ScreenFactory
from rltui.tui.launch import run_app
from rltui.tui.screens.playground import PlaygroundScreen
from rltui.tui.state.playground_state import StartupOptions
from rltui.tui.terminal.capabilities import TerminalCapabilities

DEFAULT_ENV_ID = "CartPole-v1"


def launch_playground(startup: StartupOptions, options: Namespace) -> int:
    """Show the playground from `startup`, detach its run if the user asked for that, and return the exit status."""
    result = launch_app(lambda: PlaygroundScreen(startup), options)
    if result.startup_error:
        raise result.startup_error
    if result.save_error:
        raise RunError(f"The run was not saved. {result.save_error}")
    if result.detach_requested and result.autosave_path:
        start_background_run(result.autosave_path, options, [])
    with suppress(OSError):  # The terminal may have hung up.
        if result.taken_over:
            print_line("The run was saved, and stopped or taken over from another terminal.")
        elif result.autosave_path and result.detach_requested:
            print_line(format_detach_message(result.autosave_path, options))
        elif result.autosave_path:
            print_line(f"Autosaved. Go on with: {format_open_command(result.autosave_path, options)}")
    return result.exit_status


def launch_app(create_screen: ScreenFactory, options: Namespace) -> ExitResult:
    """Run the app until it exits, starting on the screen that `create_screen()` returns."""
    require_terminal()
    return run_app(create_screen, TerminalCapabilities.from_environment(options.ascii, options.low_bandwidth))


def require_terminal() -> None:
    """Raise `InputError` unless stdin and stderr are both terminals."""
    if not all(stream and stream.isatty() for stream in (sys.__stdin__, sys.__stderr__)):
        raise InputError("The app needs a terminal; use `ssh -t`, or `rltui train` in a script.")
