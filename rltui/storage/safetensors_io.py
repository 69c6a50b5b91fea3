"""Atomic writing and verified reading of a safetensors file with a JSON record and a checksum."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from rltui.core.errors import FileError, InputError, WriteError
from rltui.core.serialization.state_dict import StateDict
from rltui.core.spaces import Array
from rltui.storage.migrations import migrate_file, migrate_record
from rltui.storage.temporary_files import create_temporary_path, remove_abandoned_files

FORMAT_VERSION = 2
MAX_FILE_BYTES = 2**32


def write_file(path: Path, record: Any, arrays: StateDict, replace: bool = True, durable: bool = True) -> None:
    """Write the JSON value `record` and `arrays` to `path` atomically. With `durable`, also flush them to disk.

    Raises:
        FileExistsError: `path` exists and `replace` is False.
        WriteError: The file could not be written.
    """
    # safetensors silently writes the wrong bytes for a non-contiguous array.
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps(record, default=_convert_to_json)
    metadata = {"rltui_format": str(FORMAT_VERSION), "record": text, "sha256": _compute_checksum(text, arrays)}
    path = Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114  Preserves a symlink.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if durable:
            remove_abandoned_files(path.parent)
        with create_temporary_path(path.parent) as temporary_path:
            _write_safetensors(temporary_path, arrays, metadata, durable)
            _move_file(temporary_path, path, replace)
    except OSError as error:
        if isinstance(error, FileExistsError) and path.exists():
            raise
        raise WriteError(path, str(error.strerror)) from error
    except SafetensorError as error:
        # It has no errno, only a message that ends with the operating system's.
        raise WriteError(path, str(error).rpartition(": ")[2]) from error


def read_record(path: Path) -> Any:
    """Read only the record at `path`, in the current format. It is not verified, which keeps listing fast."""
    with _open_file(path) as (_, metadata, version):
        return migrate_record(json.loads(metadata["record"]), version)


def read_file(path: Path) -> tuple[Any, dict[str, Array]]:
    """Verify the checksum of `path`, and return its record and arrays in the current format."""
    with _open_file(path) as (file, metadata, version):
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118  Not a dict.
        if _compute_checksum(metadata["record"], arrays) != metadata["sha256"]:
            raise FileError(path, "has been altered or damaged: its checksum does not match")
        return migrate_file(json.loads(metadata["record"]), arrays, version)


@contextmanager
def convert_parse_errors(path: Path) -> Iterator[None]:
    """Convert an error raised while interpreting the contents of `path` into a `FileError`."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError, MemoryError) as error:
        raise FileError(path, f"is damaged ({type(error).__name__}: {error!s:.120})") from error


def _write_safetensors(path: Path, arrays: dict[str, Array], metadata: dict[str, str], durable: bool) -> None:
    path.touch(exist_ok=False)
    default_mode = path.stat().st_mode
    save_file(arrays, path, metadata)
    path.chmod(default_mode)  # save_file sets 0600, whatever the umask.
    if durable:
        with path.open("rb+") as file:
            os.fsync(file.fileno())


def _move_file(source: Path, target: Path, replace: bool) -> None:
    if not replace:
        target.touch(exist_ok=False)  # Atomic, so only one of two concurrent writers gets the name.
    try:
        source.replace(target)
    except OSError:
        if not replace:
            target.unlink()
        raise


@contextmanager
def _open_file(path: Path) -> Iterator[tuple[Any, dict[str, str], int]]:
    try:
        if not path.is_file():
            raise FileError(path, "is not a file") if path.exists() else InputError(f"There is no file {path}.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FileError(path, f"is larger than an agent file can be ({MAX_FILE_BYTES >> 30} GB)")
        with convert_parse_errors(path), safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            if "rltui_format" not in metadata:
                raise FileError(path, "is a safetensors file, but not an rltui agent")
            if (version := int(metadata["rltui_format"])) > FORMAT_VERSION:
                raise FileError(path, f"has a newer format than this rltui reads ({FORMAT_VERSION}); upgrade rltui")
            yield file, metadata, version
    except SafetensorError as error:
        raise FileError(path, "is not an rltui agent, or has been cut short") from error
    except OSError as error:
        raise FileError(path, f"could not be read: {error.strerror or error}") from error


def _compute_checksum(text: str, arrays: StateDict) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _convert_to_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise InputError(f"A {type(value).__name__} cannot be saved; give the environment as a factory instead.")
