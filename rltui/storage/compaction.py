"""Writing autosaves under disk pressure. Only replay buffers and intermediate checkpoints are ever dropped."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rltui.core.errors import InputError, WriteError
from rltui.core.serialization.state_dict import StateDict, add_prefix, select_prefix
from rltui.storage import paths, run_ipc, safetensors_io

MAX_RESERVE_BYTES = 2**28
RESERVE_FRACTION = 0.05  # Of the disk's capacity.
# The values of a record's "dropped" list.
REPLAY_BUFFER = "replay buffer"
CHECKPOINTS = "intermediate checkpoints"
_REPLAY_BUFFER_PREFIX = "learner.replay_buffer."


class AutosaveWriter:
    """Writes one run's autosaves, and calls `warn` with a message whenever it drops data."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        self._warn = warn
        self._examined_paths: set[Path] = set()  # So that a disk that stays full is not rescanned at every save.
        self._last_dropped: list[str] = []

    def write_autosave(self, path: Path, record: dict[str, Any], arrays: StateDict) -> None:
        """Write `record` and `arrays` to `path`. If space is short, compact ended runs, and then this one.

        Raises:
            WriteError: Not even the compacted file could be written.
        """
        self._compact_ended_runs(path.parent, sum(array.nbytes for array in arrays.values()))
        try:
            safetensors_io.write_file(path, record, arrays)
            self._last_dropped = []
        except WriteError as error:  # Also a quota or a file size limit, which the free space does not show.
            record, arrays = drop_optional_data(record, arrays)
            if not record["dropped"]:
                raise
            safetensors_io.write_file(path, record, arrays)
            if record["dropped"] != self._last_dropped:
                self._last_dropped = record["dropped"]
                self._warn(f"Autosaved without the {' and '.join(record['dropped'])}: {error.reason}.")

    def _compact_ended_runs(self, directory: Path, required_bytes: int) -> None:
        if not _is_space_low(directory, required_bytes):
            return
        names = []
        for path in reversed(paths.list_newest_first(directory)):
            if path not in self._examined_paths and _compact_file(path):
                names.append(path.stem)
            self._examined_paths.add(path)
            if not _is_space_low(directory, required_bytes):
                break
        if names:
            subject = names[0] if len(names) == 1 else f"{len(names):,} older autosaves"
            self._warn(
                f"Disk space is low: dropped any {REPLAY_BUFFER} and {CHECKPOINTS} from {subject}. "
                "Policies are kept; `rltui clean` frees more."
            )


def drop_optional_data(record: dict[str, Any], arrays: StateDict) -> tuple[dict[str, Any], StateDict]:
    """Return `record` and `arrays` without the replay buffer and the checkpoints between the first and the last.

    The returned record's "dropped" lists what was removed.
    """
    dropped, checkpoints = [], record["checkpoints"]
    # A plugin's attribute of the same name is not optional.
    if not record["plugin"] and any(key.startswith(_REPLAY_BUFFER_PREFIX) for key in arrays):
        arrays = {key: array for key, array in arrays.items() if not key.startswith(_REPLAY_BUFFER_PREFIX)}
        dropped.append(REPLAY_BUFFER)
    if len(checkpoints) > 2:
        last_checkpoint = add_prefix("checkpoint.1", select_prefix(f"checkpoint.{len(checkpoints) - 1}", arrays))
        arrays = {
            key: array
            for key, array in arrays.items()
            if key.startswith("checkpoint.0.") or not key.startswith("checkpoint.")
        } | last_checkpoint
        checkpoints = [checkpoints[0], checkpoints[-1]]
        dropped.append(CHECKPOINTS)
    return record | {"checkpoints": checkpoints, "dropped": dropped}, arrays


def format_resume_warning(record: Any) -> str:
    """Return the warning for resuming the agent with `record`, or "" if nothing was dropped from it."""
    dropped = [name for name in (REPLAY_BUFFER, CHECKPOINTS) if name in str(record.get("dropped"))]
    consequence = " The buffer refills, so training differs from an uninterrupted run." * (REPLAY_BUFFER in dropped)
    return f"This file lost its {' and '.join(dropped)} to low disk space.{consequence}" if dropped else ""


def read_resume_warning(path: Path) -> str:
    """Return `format_resume_warning` for the agent file at `path`."""
    return format_resume_warning(safetensors_io.read_record(path))


def _is_space_low(directory: Path, required_bytes: int) -> bool:
    try:
        usage = shutil.disk_usage(directory)
    except OSError:
        return False
    return usage.free < required_bytes + min(MAX_RESERVE_BYTES, RESERVE_FRACTION * usage.total)


def _compact_file(path: Path) -> bool:
    """Drop the optional data of the autosave at `path`, unless it is live. Returns whether the file changed."""
    with suppress(OSError, InputError, WriteError), safetensors_io.convert_parse_errors(path):
        if safetensors_io.read_record(path).get("dropped"):
            return False
        with run_ipc.hold_lock(path):
            file_status = path.stat()
            record, arrays = drop_optional_data(*safetensors_io.read_file(path))
            if record["dropped"]:
                safetensors_io.write_file(path, record, arrays)
                os.utime(path, ns=(file_status.st_atime_ns, file_status.st_mtime_ns))  # Listings sort by it.
                return True
    return False
