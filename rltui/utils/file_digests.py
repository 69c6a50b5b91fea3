"""Content digests of files, directories and glob patterns."""

import glob
import hashlib
import os
import stat
import time
from functools import lru_cache
from pathlib import Path

# Timestamps are coarse, so a second write within this interval may leave a file's metadata unchanged.
TIMESTAMP_RESOLUTION_SECONDS = 2
DIRECTORY_DIGEST = "directory"

Digests = dict[str, str | None]  # The result of `compute_digest`, by path.


def compute_digest(path: str) -> str | None:
    """Return a digest of the file at `path`, or None if it is missing or unreadable.

    A directory has `DIRECTORY_DIGEST`. The digest of a glob pattern covers the names that it matches.
    """
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        names = sorted(Path(match).name for match in find_matches(path))
        return hashlib.sha256(os.fsencode("/".join(names))).hexdigest() if names else None
    if not stat.S_ISREG(status.st_mode):
        return DIRECTORY_DIGEST if stat.S_ISDIR(status.st_mode) else None
    is_recent = time.time() - status.st_ctime < TIMESTAMP_RESOLUTION_SECONDS
    hash_file = _hash_file.__wrapped__ if is_recent else _hash_file
    try:
        return hash_file(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError:
        return None


def find_matches(path: str) -> list[str]:
    """Return `[path]` if it exists, and otherwise its matches as a glob pattern, without bytecode caches."""
    if os.path.exists(path):  # noqa: PTH110
        return [path]
    return [match for match in glob.glob(path, recursive=True) if "__pycache__" not in match]  # noqa: PTH207


@lru_cache(maxsize=4096)
def _hash_file(path: str, _metadata: tuple[int, ...]) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
