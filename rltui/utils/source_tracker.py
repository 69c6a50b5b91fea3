"""The files that the user's code depends on, each with its digest at the time that it was read.

`user_modules.py` reports modules. An audit hook reports the files that those modules open and the directories that they
list, at any later time.
"""

import glob
import os
import re
import sys
import sysconfig
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

from rltui.utils.file_digests import Digests, compute_digest

MODIFIED = "modified"  # Replaces the digest of a file that was read in more than one version.
RECHECK_INTERVAL_SECONDS = 0.05  # An environment may open one file at every step.
PACKAGE_DIRECTORY = f"{Path(__file__).parents[1]}{os.sep}"

_LIBRARY_PREFIXES = (PACKAGE_DIRECTORY, sysconfig.get_path("stdlib") + os.sep)
_SYSTEM_PREFIXES = ("/dev/", "/etc/", "/proc/", "/sys/", "/usr/lib/", "/usr/share/")
_LIBRARY_DIRECTORY_NAMES = frozenset({"site-packages", "dist-packages", "__pycache__"})
_FILE_NAME = re.compile(r"[^\0\n*?\[]{0,200}\w\.[A-Za-z]\w{0,11}")
_WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_LISTING_EVENTS = frozenset({"os.listdir", "os.scandir"})
_GLOB_PREFIXES = {"pathlib.Path.glob": "", "pathlib.Path.rglob": "**/"}
_EVENTS = frozenset({"open", "os.rename", "glob.glob/2", *_LISTING_EVENTS, *_GLOB_PREFIXES})

_digests: Digests = {}
_output_paths: set[str] = set()
_paths_by_reader: defaultdict[str, set[str]] = defaultdict(set)
_recheck_times: dict[tuple[str, str], float] = {}  # By path and reader.
_code_paths: set[str] = set()  # Never cleared, because a run keeps executing the code that it was created with.


@lru_cache(maxsize=4096)
def is_library_path(path: str) -> bool:
    """Return whether the absolute `path` belongs to Python, rltui, an installed package or the operating system."""
    is_installed = not _LIBRARY_DIRECTORY_NAMES.isdisjoint(path.split(os.sep))  # noqa: PTH206
    return is_installed or (path + os.sep).startswith(_LIBRARY_PREFIXES + _SYSTEM_PREFIXES)


def track_path(path: str | Path, reader: str = "") -> None:
    """Record the current digest of `path`: a file, a directory or a glob pattern, which need not exist.

    `reader` is the module file that reads it, if that is known.
    """
    path = os.path.abspath(path)  # noqa: PTH100
    _paths_by_reader[reader].add(path)
    if path not in _output_paths and _digests.get(path) != MODIFIED:
        digest = compute_digest(path)
        if _digests.setdefault(path, digest) != digest:
            _digests[path] = MODIFIED


def track_code(path: str) -> None:
    """Track the module file at `path`, and from now on every file that its code reads."""
    _install_audit_hook()
    _code_paths.add(path)
    track_path(path, reader=path)


def track_file_names(values: Iterable[Any], directories: Iterable[Path], reader: str = "") -> None:
    """Track each of `values` that has the form of a file name, relative to each of `directories`.

    The audit hook sees neither a file that native code reads nor a test of whether a file exists.
    """
    names = {value for value in values if isinstance(value, str) and _FILE_NAME.fullmatch(value)}
    for path in {str(directory / name) for directory in directories for name in names}:
        if not is_library_path(path):
            track_path(path, reader)


def get_paths_read_by(readers: Iterable[str]) -> set[str]:
    """Return the module files `readers`, and the tracked paths that they name or have read."""
    return {path for reader in readers if reader for path in _paths_by_reader[reader].copy()}


def get_digests() -> Digests:
    """Return the digest of each tracked path. A file that the user's code has written is an output, and is omitted."""
    return {path: digest for path, digest in _digests.copy().items() if path not in _output_paths}


def find_changed_paths(digests: Digests) -> list[str]:
    """Return the paths in `digests` whose content is now different."""
    return [path for path, digest in digests.items() if compute_digest(path) != digest]


def clear_digests() -> None:
    """Forget every tracked path."""
    _digests.clear()
    _output_paths.clear()
    _paths_by_reader.clear()
    _recheck_times.clear()


def find_calling_module(frame: FrameType | None) -> str | None:
    """Return the user's module file that `frame` runs for, or None if it runs for rltui or for a library's import."""
    while frame:
        filename = frame.f_code.co_filename
        if filename in _code_paths:
            return filename
        if filename.startswith((PACKAGE_DIRECTORY, "<frozen importlib")):
            return None
        frame = frame.f_back
    return None


@cache
def _install_audit_hook() -> None:
    sys.addaudithook(_handle_audit_event)


def _handle_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not (reader := find_calling_module(caller := sys._getframe().f_back)):
        return
    target = arguments[1] if event == "os.rename" else arguments[0] or "."
    if not isinstance(target, str | bytes | os.PathLike):  # A file descriptor.
        return
    root_directory = arguments[2] if event == "glob.glob/2" else None
    path = os.path.abspath(os.path.join(os.fsdecode(root_directory or ""), os.fsdecode(target)))  # noqa: PTH100, PTH118
    if is_library_path(path):
        return
    if event == "os.rename" or (event == "open" and arguments[2] & _WRITE_FLAGS):
        _output_paths.add(path)
        if not Path(path).parent.is_dir():  # The write is about to fail, so a remote worker needs this directory.
            track_path(Path(path).parent)
    elif event in _GLOB_PREFIXES:
        track_path(f"{glob.escape(path)}/{_GLOB_PREFIXES[event]}{arguments[1]}", reader)
    elif event not in _LISTING_EVENTS:
        if time.monotonic() >= _recheck_times.get((path, reader), 0):
            track_path(path, reader)
            _recheck_times[path, reader] = time.monotonic() + RECHECK_INTERVAL_SECONDS
    elif not _is_glob_frame(caller):  # A glob's own event has the narrower pattern.
        track_path(f"{glob.escape(path)}/*", reader)


def _is_glob_frame(frame: FrameType | None) -> bool:
    module_name = frame.f_globals.get("__name__", "") if frame else ""
    return module_name.partition(".")[0] in ("glob", "pathlib") and bool(frame and frame.f_code.co_name != "iterdir")
