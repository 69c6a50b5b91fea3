"""Runs rltui in a pseudo-terminal and reads its screen through a terminal emulator."""

import os
import re
import select
import subprocess
import sys
import termios
import time

import pyte

from tests.support.commands import COMMAND_TIMEOUT_SECONDS, RLTUI_COMMAND

LOGIN_SCRIPT = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
EXCLUDED_VARIABLES = ("COLUMNS", "LINES", "NO_COLOR", "LC_ALL", "LC_CTYPE", "STY")
DEFAULT_VARIABLES = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}


def wait_until(condition):
    """Poll `condition` until it returns a truthy value, and return that value."""
    deadline = time.monotonic() + COMMAND_TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was not met within {COMMAND_TIMEOUT_SECONDS} s"
        time.sleep(0.02)
    return result


class TerminalProcess:
    """Runs `program` with `arguments` and environment `variables` in a pseudo-terminal of `size` (columns, rows)."""

    def __init__(self, *arguments, size=(80, 24), program=RLTUI_COMMAND, **variables):
        self.master_fd, self.slave_fd = os.openpty()
        termios.tcsetwinsize(self.slave_fd, size[::-1])
        self.initial_modes = termios.tcgetattr(self.slave_fd)
        self.screen, self.received = pyte.Screen(*size), bytearray()
        self._stream = pyte.ByteStream(self.screen)
        environment = (
            {name: value for name, value in os.environ.items() if name not in EXCLUDED_VARIABLES}
            | DEFAULT_VARIABLES
            | variables
        )
        command = [sys.executable, "-S", "-c", LOGIN_SCRIPT, *program, *map(str, arguments)]
        self.process = subprocess.Popen(command, stdin=self.slave_fd, env=environment)

    @property
    def text(self):
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)) for row in rows)

    @property
    def is_restored(self):
        """Whether the alternate screen (1049), cursor (25), mouse reporting (1000) and termios modes are restored."""
        final_modes = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", self.received))
        mode_states = [final_modes[mode] for mode in (b"1049", b"25", b"1000")]
        return mode_states == [b"l", b"h", b"l"] and termios.tcgetattr(self.slave_fd) == self.initial_modes

    def send_keys(self, keys):
        os.write(self.master_fd, keys)

    def read_output(self):
        if self.master_fd is None or not select.select([self.master_fd], [], [], 0)[0]:
            return False
        data = os.read(self.master_fd, 1 << 16)
        self.received += data
        self._stream.feed(re.sub(rb"\x1b\[[<>=][\d;]*u", b"", data))  # pyte would print the keyboard protocol's codes.
        return bool(data)

    def wait_until(self, condition):
        def read_and_check():
            has_exited = self.process.poll() is not None
            while self.read_output():
                pass
            result = condition()
            assert result or not has_exited, f"the process exited with status {self.process.returncode}"
            return result

        try:
            return wait_until(read_and_check)
        except AssertionError as error:
            raise AssertionError(f"{error}; the screen shows\n{self.text}") from None

    def wait_for_text(self, pattern):
        return self.wait_until(lambda: re.search(pattern, " ".join(self.text.split())))

    def wait_for_step_above(self, min_steps=0):
        """Wait until the displayed step count exceeds `min_steps`, and return it."""

        def read_step_count():
            match = re.search(r"step ([\d,]+) +episode", self.text)
            return match and (steps := int(match[1].replace(",", ""))) > min_steps and steps

        return self.wait_until(read_step_count)

    def wait_for_exit(self):
        self.wait_until(lambda: self.process.returncode is not None)
        while self.read_output():
            pass
        return self.process.returncode

    def exit_with_keys(self, keys):
        self.send_keys(keys)
        return self.wait_for_exit()

    def suspend_output(self):
        """Stop accepting output, to simulate a stalled connection."""
        termios.tcflow(self.slave_fd, termios.TCOOFF)

    def hang_up(self):
        if self.master_fd is not None:
            os.close(self.master_fd)
        self.master_fd = None

    def close(self):
        self.process.kill()
        self.hang_up()
        self.process.wait()
        os.close(self.slave_fd)
