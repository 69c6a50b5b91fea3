"""The command line: one module for each command, imported on demand to keep startup fast."""

import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from rltui.cli import interrupts
from rltui.cli.exit_status import EXIT_FAILURE, EXIT_INTERRUPTED, get_exit_status
from rltui.cli.parser import parse_arguments
from rltui.core.errors import InputError, RunError
from rltui.utils import system


def main() -> None:
    """Run the command in `sys.argv`, and exit the process with its status."""
    system.limit_compute_threads()
    interrupts.start_listener()
    system.exit_immediately(run_command(sys.argv[1:]))


def run_command(arguments: Sequence[str]) -> int:
    """Run the command in `arguments` (without the program name), print any error, and return the exit status."""
    try:
        return _dispatch_command(arguments)
    except SystemExit as exit_request:  # Raised by --help and --version.
        return int(exit_request.code or 0)
    except (InputError, RunError) as error:
        from rltui.cli.output import print_error

        print_error(str(error))
        return get_exit_status(error)
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:  # The reader closed the pipe, as in `rltui list agents | head`.
        return 0
    except Exception as error:
        from rltui.cli.output import print_unexpected_error

        print_unexpected_error(error)
        return EXIT_FAILURE


def _dispatch_command(arguments: Sequence[str]) -> int:
    options = parse_arguments(arguments)
    may_run_user_code = options.command != "list" or options.plugins
    if may_run_user_code:
        from rltui.cli.output import redirect_output_to_log

        redirect_output_to_log()
    if options.plugins:
        from rltui.registry import register_plugin

        for plugin in options.plugins:
            register_plugin(Path(plugin))
    if options.network:
        from rltui.policies.networks.factories import register_network

        register_network(options.network)
    module_name, _, function_name = options.handler.partition(":")
    gc.disable()  # Imports create many objects and little garbage. Collecting during them costs 40 ms.
    try:
        handler = getattr(import_module(f"rltui.cli.{module_name}"), function_name)
    finally:
        gc.enable()
    return handler(options) or 0
