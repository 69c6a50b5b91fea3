"""The files in a sweep's directory, and the record of which source files its results depend on."""

import hashlib
import json
import sys
from itertools import count
from pathlib import Path
from typing import Any

from rltui.core.errors import RunError
from rltui.run.config import RunConfig
from rltui.utils import source_tracker, user_modules
from rltui.utils.file_digests import Digests, compute_digest

PLAN_FILENAME, RESULTS_FILENAME, BEST_CONFIG_FILENAME = "sweep.json", "results.jsonl", "best.toml"
OUTDATED_RESULTS_FILENAME = "results.outdated.jsonl"
_CHECKSUM_PREFIX = b"# rltui sweep replaces this file only while it is unedited. Checksum: "


class SweepSources:
    """The digest of each file that a sweep's results depend on.

    Paths within the working directory are relative, so that a copied project checks its own files.
    """

    def __init__(self, digests: Digests) -> None:
        self.digests = {_shorten_path(path): digest for path, digest in digests.items()}

    @classmethod
    def from_config(cls, config: RunConfig) -> "SweepSources":
        """Return the modules that were loaded for `config`, including an installed package that it names."""
        if not config.has_user_code:
            return cls({})
        tracked_digests = source_tracker.get_digests()
        paths = set(user_modules.get_module_files().values())
        if not config.definition.factory and ":" in config.definition.id:
            package = sys.modules.get(config.definition.id.partition(":")[0].partition(".")[0])
            if source_tracker.is_library_path(package_file := getattr(package, "__file__", None) or ""):
                is_package = hasattr(package, "__path__")
                paths |= set(map(str, Path(package_file).parent.rglob("*.py"))) if is_package else {package_file}
        return cls({path: tracked_digests.get(path) or compute_digest(path) for path in paths if path})

    def find_change(self, loaded: "SweepSources") -> str | None:
        """Return a path that has changed, or one in `loaded` that the results did not use, or None if all match."""
        changed_paths = source_tracker.find_changed_paths(self.digests)
        return min(changed_paths or loaded.digests.keys() - self.digests.keys(), default=None)

    def add_digests(self, digests: Digests, directory: Path) -> bool:
        """Add a run's `digests`, except those of the sweep's own files in `directory`. Return whether any was new.

        A data file that differs between runs is recorded as `MODIFIED`, so the results are never reused.

        Raises:
            RunError: The run used another version of a Python file than the earlier runs.
        """
        own_paths = {str(directory.absolute() / name) for name in (PLAN_FILENAME, RESULTS_FILENAME)}
        updates: Digests = {}
        for path, digest in digests.items():
            key = _shorten_path(path)
            if path not in own_paths and key not in self.digests:
                updates[key] = digest
            elif self.digests.get(key, digest) not in (digest, source_tracker.MODIFIED):
                updates[key] = source_tracker.MODIFIED
        for key, digest in updates.items():
            if digest == source_tracker.MODIFIED and key.endswith(".py"):
                raise RunError(f"{key} changed during the sweep; undo the edit to resume, or start a new sweep.")
        self.digests |= updates
        return bool(updates)

    @property
    def modified_paths(self) -> list[str]:
        """The data files that changed while the sweep ran."""
        return [path for path, digest in self.digests.items() if digest == source_tracker.MODIFIED]


def read_plan(directory: Path) -> Any:
    """Return the parsed, unvalidated sweep.json in `directory`."""
    return json.loads((directory / PLAN_FILENAME).read_bytes())


def select_directory(base_directory: Path, loaded: SweepSources) -> Path:
    """Return `base_directory` or a numbered sibling: the first that has no sweep with sources other than `loaded`."""
    directory = base_directory
    for number in count(2):
        try:
            if not SweepSources(read_plan(directory)["sources"]).find_change(loaded):
                break
        except (OSError, ValueError, LookupError, TypeError, AttributeError):  # Running the sweep reports damage.
            break
        directory = base_directory.with_name(f"{base_directory.name}-{number}")
    return directory


def write_best_config(directory: Path, text: str) -> Path:
    """Write `text` to best.toml in `directory`, or to a numbered sibling if that was edited. Return the path."""
    content, path = text.encode(), directory / BEST_CONFIG_FILENAME
    for number in count(2):
        if not path.exists() or _is_unedited(path.read_bytes(), content):
            break
        path = directory / f"best-{number}.toml"
    write_atomically(path, _add_checksum(content))
    return path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file at `path` with `content`, so that a killed process leaves the old or the new version."""
    temporary_path = path.with_suffix(".partial")
    temporary_path.write_bytes(content)
    temporary_path.replace(path)


def _add_checksum(content: bytes) -> bytes:
    return _CHECKSUM_PREFIX + hashlib.sha256(content).hexdigest()[:16].encode() + b"\n" + content


def _is_unedited(existing_content: bytes, new_content: bytes) -> bool:
    """The first release wrote no checksum, so its file is replaced only by the same content."""
    return existing_content in (new_content, _add_checksum(existing_content.partition(b"\n")[2]))


def _shorten_path(path: str) -> str:
    return path.removeprefix(f"{Path.cwd()}/")
