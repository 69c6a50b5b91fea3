"""The locations of agent files, and lookup by name."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import platformdirs

from rltui.core.errors import InputError, format_error_without_path
from rltui.storage.summary import AgentSummary, read_summary

SUFFIX = ".safetensors"
MAX_NAME_LENGTH = 60  # At 4 bytes per character, the file name stays under 255 bytes.


class AgentEntry(NamedTuple):
    """One row of an agent listing. An unreadable file has an `error_message` instead of a `summary`."""

    path: Path
    kind: str  # "saved", "autosave" or "example".
    summary: AgentSummary | None
    error_message: str = ""


def get_saves_directory() -> Path:
    """Return the directory of named saves."""
    return Path.cwd() / "saved_agents"


def get_state_directory() -> Path:
    """Return the user's state directory. XDG_STATE_HOME overrides it on every platform."""
    state_home = os.environ.get("XDG_STATE_HOME")
    return Path(state_home, "rltui") if state_home else platformdirs.user_state_path("rltui")


def get_autosaves_directory() -> Path:
    """Return the autosave directory. Each working directory has its own, which separates users of a shared account."""
    return get_state_directory() / hashlib.sha256(bytes(Path.cwd())).hexdigest()[:16]


def list_autosave_directories() -> list[Path]:
    """List the autosave directories of all working directories."""
    return sorted(get_state_directory().glob("*/"))


def get_log_path() -> Path:
    """Return the file that captures what environments print."""
    return get_autosaves_directory() / "output.log"


def list_examples() -> list[Path]:
    """Return the paths of the example agents."""
    package_directory = Path(__file__).parents[1]
    wheel_directory, checkout_directory = package_directory / "examples", package_directory.parent / "saved_agents"
    return sorted((wheel_directory if wheel_directory.is_dir() else checkout_directory).glob(f"example-*{SUFFIX}"))


def get_save_path(name: str) -> Path:
    """Return the path of the save called `name`, which may include the suffix."""
    return get_saves_directory() / f"{validate_name(name.strip().removesuffix(SUFFIX))}{SUFFIX}"


def validate_name(name: str) -> str:
    """Return `name` if it is a portable file name that cannot escape its directory, else raise `InputError`."""
    if not name or len(name) > MAX_NAME_LENGTH:
        raise InputError(f"A name must have 1 to {MAX_NAME_LENGTH} characters, not {len(name)}.")
    if not name.isprintable() or name.startswith(".") or re.search(r'[/\\:*?"<>|]', name):
        raise InputError('A name cannot start with a dot, or contain any of / \\ : * ? " < > |.')
    return name


def resolve_destination(text: str) -> Path:
    """Return the path to save to: `text` itself if it has a directory or extension, else the save of that name."""
    path = Path(text).expanduser()
    is_path = path.name != text or re.fullmatch(r"\.[A-Za-z]\w*", path.suffix)
    return path.absolute() if is_path else get_save_path(text)


def find_agent(text: str) -> Path | None:
    """Return the file for `text`, which is a path or the name of a save, autosave or example; None if there is none."""
    if os.path.isfile(path := Path(text).expanduser()):  # noqa: PTH113  Path.is_file can raise OSError.
        return path.absolute()
    file_name = text.removesuffix(SUFFIX) + SUFFIX
    if Path(file_name).name != file_name:
        return None
    example_directories = {path.parent for path in list_examples() if path.name == file_name}
    directories = [get_saves_directory(), get_autosaves_directory(), *example_directories, *list_autosave_directories()]
    return next(filter(os.path.lexists, (directory / file_name for directory in directories)), None)


def require_agent(text: str) -> Path:
    """Return `find_agent(text)`, or raise `InputError` if there is no such file."""
    if path := find_agent(text):
        return path
    raise InputError(f"There is no file or saved agent {text!r}; `rltui list agents` lists them.")


def list_agents() -> list[AgentEntry]:
    """List the saves and then the autosaves, each newest first, followed by the examples."""
    return [read_entry(path, kind) for path, kind in iterate_agent_files()]


def read_entry(path: Path, kind: str) -> AgentEntry:
    """Read the summary of the agent file at `path` into an entry of `kind`."""
    try:
        return AgentEntry(path, kind, read_summary(path))
    except (InputError, OSError) as error:
        return AgentEntry(path, kind, None, format_error_without_path(error))


def list_newest_first(directory: Path) -> list[Path]:
    """List the agent files in `directory` by descending modification time."""
    return sorted(directory.glob(f"*{SUFFIX}"), key=_get_modification_time, reverse=True)


def _get_modification_time(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def iterate_agent_files() -> Iterator[tuple[Path, str]]:
    """Yield the path and kind of each entry of `list_agents`, without reading the files."""
    examples = list_examples()
    yield from ((path, "saved") for path in list_newest_first(get_saves_directory()) if path not in examples)
    yield from ((path, "autosave") for path in list_newest_first(get_autosaves_directory()))
    yield from ((path, "example") for path in examples)
