"""Exception types. Callers branch on the type and read the fields; the message is only for display."""

import sysconfig
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from traceback import extract_tb

# Each class passes its constructor arguments to the base class, which is what pickle calls it with.


class InputError(ValueError):
    """Invalid user input. The message is one sentence that names the cause."""


class UnknownNameError(InputError):
    """`name` is not among the `known` names of its `kind`, such as "setting". `hint` is appended in parentheses."""

    def __init__(self, kind: str, name: str, known: Iterable[str], hint: str = "") -> None:
        self.kind, self.name, self.known, self.hint = kind, name, list(known), hint
        self.suggestion = next(iter(get_close_matches(name, self.known, n=1)), None)
        super().__init__(kind, name, self.known, hint)

    def __str__(self) -> str:
        advice = f"did you mean {self.suggestion}" if self.suggestion else f"choose from {', '.join(self.known)}"
        hint = f" ({self.hint})" if self.hint else ""
        return f"There is no {self.kind} {self.name!r}; {advice}{hint}{'?' if self.suggestion else '.'}"


class FileError(InputError):
    """The file at `path` cannot be used. `reason` is a predicate that follows the path, such as "is damaged"."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path} {self.reason}."


class OverwriteError(FileError):
    """Saving to `path` would replace a different file."""


class RunError(RuntimeError):
    """A failure while running. The run's state is preserved."""


class WriteError(RunError):
    """Writing to `path` failed. `reason` is the cause, such as "No space left on device"."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path} could not be written: {self.reason}."


class DivergedError(RunError):
    """The learner's loss or values are non-finite, or too large to be meaningful."""

    def __str__(self) -> str:
        return "The values diverged; lower the learning rate and restart."


def format_error(error: BaseException) -> str:
    """Format `error` as one line, with its file and line number if it was raised in the user's code."""
    message = " ".join(str(error).split())
    if isinstance(error, InputError | RunError):
        return message
    frames = [frame for frame in extract_tb(error.__traceback__) if _is_user_code(Path(frame.filename))]
    location = f", at {Path(frames[-1].filename).name} line {frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}: {message}{location}"


def format_error_without_path(error: Exception) -> str:
    """Format `error` for a table row that already shows the file's path."""
    return f"It {error.reason}." if isinstance(error, FileError) else str(error)


def _is_user_code(path: Path) -> bool:
    library_roots = (Path(__file__).parents[1], Path(sysconfig.get_path("stdlib")))
    is_library = "site-packages" in path.parts or any(map(path.is_relative_to, library_roots))
    return path.suffix == ".py" and not is_library
