"""Exit statuses shared by all commands."""

from rltui.core.errors import InputError, RunError

EXIT_FAILURE = 1
EXIT_BAD_INPUT = 2
EXIT_SIGNAL_OFFSET = 128  # The shell convention: 128 plus the signal number.
EXIT_INTERRUPTED = 130  # SIGINT.


def get_exit_status(error: InputError | RunError) -> int:
    """Return the exit status of a command that failed with `error`."""
    return EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FAILURE
