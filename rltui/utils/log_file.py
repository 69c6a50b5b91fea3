"""An append-only log file whose size stays bounded while any process, or C code, writes to it."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

MAX_LOG_BYTES = 2**20
TRIM_INTERVAL_SECONDS = 0.25
_open_logs: list[BinaryIO] = []
_trim_lock = threading.Lock()


def open_bounded_log(path: Path) -> int:
    """Open `path`, or else the null device, for appending, and return its descriptor. A thread keeps it trimmed."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _open_logs.append(path.open("a+b", buffering=0))
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)  # Its offset is independent of the trimming thread's.
    except OSError:
        return os.open(os.devnull, os.O_WRONLY)
    threading.Thread(target=_trim_periodically, name="log-trimmer", daemon=True).start()
    return descriptor


def trim_open_logs() -> None:
    """Cut each open log that exceeds `MAX_LOG_BYTES` down to its last `MAX_LOG_BYTES` / 2 bytes."""
    for file in _open_logs:
        with _trim_lock, suppress(OSError):
            if os.fstat(file.fileno()).st_size > MAX_LOG_BYTES:
                file.seek(-MAX_LOG_BYTES // 2, os.SEEK_END)
                tail = file.read(MAX_LOG_BYTES // 2)
                file.truncate(0)  # In place, since the writers keep their descriptors.
                file.write(tail)


def _trim_periodically() -> None:
    while True:
        trim_open_logs()
        time.sleep(TRIM_INTERVAL_SECONDS)
