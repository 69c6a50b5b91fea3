"""The app in a pseudo-terminal, for the benchmarks and the README's recording. POSIX only."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import sys
import tempfile
import termios
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import pyte


class AppProcess:
    """Runs `rltui` with `arguments` and the environment `variables`. `size` is (columns, rows)."""

    def __init__(self, arguments: Sequence[object], size: tuple[int, int] = (120, 40), **variables: str) -> None:
        self.screen = pyte.Screen(*size)
        self.bytes_received = 0
        self._stream, self._state_directory = pyte.ByteStream(self.screen), tempfile.TemporaryDirectory()
        variables = {
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
            "XDG_STATE_HOME": self._state_directory.name,
            **variables,
        }
        self.start_time = self.last_read_time = time.perf_counter()
        self.pid, self._pty_descriptor = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
            os.chdir(variables.get("PWD", self._state_directory.name))
            os.execve(sys.executable, [sys.executable, "-m", "rltui", *map(str, arguments)], os.environ | variables)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self._pty_descriptor)
        self._state_directory.cleanup()

    def send_keys(self, keys: str) -> None:
        """Write `keys` to the terminal's input."""
        os.write(self._pty_descriptor, keys.encode())

    def read_output(self, seconds: float) -> None:
        """Update `screen` from the process's output for `seconds`."""
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            self._read_chunk()

    def wait_for_text(self, pattern: str, timeout_seconds: float = 60, row_count: int | None = None) -> re.Match[str]:
        """Read output until the regex `pattern` matches the screen, or its first `row_count` rows."""
        deadline = time.perf_counter() + timeout_seconds
        while not (match := re.search(pattern, self._get_screen_text(row_count))):
            while not self._read_chunk():
                if time.perf_counter() > deadline:
                    raise TimeoutError(f"no match for {pattern!r} in {timeout_seconds} s:\n{self._get_screen_text()}")
        return match

    def measure_response_seconds(self, keys: str, pattern: str, row_count: int | None = None) -> float:
        """Time from sending `keys` until `pattern` appears. A small `row_count` keeps the search cost out of it."""
        start_time = time.perf_counter()
        self.send_keys(keys)
        self.wait_for_text(pattern, row_count=row_count)
        return self.last_read_time - start_time

    def read_step_count(self) -> int:
        """Return the step count in the status bar."""
        return int(self.wait_for_text(r"step ([\d,]+)")[1].replace(",", ""))

    def get_cpu_seconds(self) -> float:
        """Return the process's user and system CPU time."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def get_peak_memory_mb(self) -> float:
        """Return the process's peak resident set size."""
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1024

    def _get_screen_text(self, row_count: int | None = None) -> str:
        rows, columns = self.screen.buffer, range(self.screen.columns)
        return "\n".join("".join([rows[y][x].data for x in columns]) for y in range(row_count or self.screen.lines))

    def _read_chunk(self) -> bool:
        if not select.select([self._pty_descriptor], [], [], 0.005)[0]:
            return False
        data, self.last_read_time = os.read(self._pty_descriptor, 1 << 16), time.perf_counter()
        self.bytes_received += len(data)
        self._stream.feed(data)
        return True
