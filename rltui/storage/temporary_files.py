"""Temporary files for atomic writes, and the removal of those that a killed process left behind."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

MIN_UNLOCKED_AGE_SECONDS = 600  # For a leftover whose lock cannot show that its writer has exited.
_NAME_PATTERN = re.compile(r"\.[0-9a-f]{12}\.partial")


@contextmanager
def create_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield an unused file path in a new, locked subdirectory of `directory`, which is removed afterwards.

    It is a subdirectory because safetensors creates a second temporary file beside the one that it is given.
    """
    subdirectory = directory / f".{secrets.token_hex(6)}.partial"
    subdirectory.mkdir()
    lock = FileLock(subdirectory / ".lock")
    try:
        with suppress(OSError, NotImplementedError):  # A file system without locks can still hold a save.
            lock.acquire()
        yield subdirectory / ".data"
    finally:
        lock.release()
        shutil.rmtree(subdirectory, ignore_errors=True)


def remove_abandoned_files(directory: Path) -> None:
    """Remove the temporary files in `directory` whose writer has exited."""
    with suppress(OSError):
        for name in filter(_NAME_PATTERN.fullmatch, os.listdir(directory)):  # noqa: PTH208  Faster than iterdir.
            with suppress(OSError, NotImplementedError):
                _remove_if_abandoned(directory / name)


def _remove_if_abandoned(path: Path) -> None:
    is_old = time.time() - path.stat().st_mtime > MIN_UNLOCKED_AGE_SECONDS
    if path.is_file():  # rltui 0.1.0 wrote a plain file, without a lock.
        if is_old:
            path.unlink()
    elif is_old or (path / ".data").exists():  # The writer takes the lock before it creates .data.
        with FileLock(path / ".lock", blocking=False):
            shutil.rmtree(path, ignore_errors=True)
