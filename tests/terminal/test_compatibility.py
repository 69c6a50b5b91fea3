"""The app in a pseudo-terminal: exit paths, and terminals with limited capabilities."""

import re
import signal
from pathlib import Path

import pytest

from rltui.storage import autosave, paths

TRAINING_ARGUMENTS = ("open", "CartPole-v1", "q-learning", "--start", "--speed", 5000, "--steps", 10**9)
PRINTING_ENV_SOURCE = """
import ctypes, sys
from tests.support.toys import RandomWalkEnv

class PrintingEnv(RandomWalkEnv):
    def step(self, action):
        print("said by Python")
        print("warned by Python", file=sys.stderr)
        for descriptor in (1, 2):
            ctypes.CDLL(None).write(descriptor, b"said by C %d\\n" % descriptor, 12)
        return super().step(action)
"""


def test_quit_restores_the_terminal_and_offers_the_autosave_only_in_the_same_directory(start_terminal, monkeypatch):
    first = start_terminal()
    first.wait_for_text("CartPole.*Press space to start")
    first.send_keys(b" ")
    observed_steps = first.wait_for_step_above()
    first.send_keys(b"q")
    assert first.wait_for_exit() == 0
    assert first.is_restored
    latest_autosave = autosave.find_latest_autosave()
    assert latest_autosave.steps >= observed_steps
    assert f"rltui open {latest_autosave.name}".encode() in first.received

    second = start_terminal()
    second.wait_for_text("Press c to continue")
    second.send_keys(b"c")
    second.wait_for_text(f"paused step {latest_autosave.steps:,} ")
    second.exit_with_keys(b"q")

    Path("other_directory").mkdir()
    monkeypatch.chdir("other_directory")
    third = start_terminal()
    third.wait_for_text("ready step 0 .*q quit")
    third.send_keys(b"c")
    third.wait_for_text("This directory has no autosave")


def test_sighup_saves_the_run_and_exits(start_terminal):
    terminal = start_terminal(*TRAINING_ARGUMENTS)
    observed_steps = terminal.wait_for_step_above()
    terminal.hang_up()
    assert terminal.wait_for_exit() == 128 + signal.SIGHUP
    assert autosave.find_latest_autosave().steps >= observed_steps


@pytest.mark.parametrize("stalled", [False, True])
def test_sigterm_saves_the_run_and_restores_the_terminal_unless_stalled(start_terminal, stalled):
    terminal = start_terminal(*TRAINING_ARGUMENTS)
    observed_steps = terminal.wait_for_step_above()
    if stalled:
        terminal.suspend_output()
    terminal.process.terminate()
    assert terminal.wait_for_exit() == 128 + signal.SIGTERM
    assert autosave.find_latest_autosave().steps >= observed_steps
    assert terminal.is_restored != stalled


def test_x10_mouse_report_beyond_column_95_is_a_click(start_terminal):
    terminal = start_terminal(size=(200, 40))
    terminal.wait_for_text("ready step 0 .* visits")
    y, line = next((y, line) for y, line in enumerate(terminal.text.split("\n")) if " length " in line)
    terminal.send_keys(b"\xff\xfe\x1b[M " + bytes([33 + 150, 33 + 5]) + b"\x1b[M#" + bytes([33 + 150, 33 + 5]))
    terminal.wait_for_text("read the curve")  # The plot has the focus.
    terminal.send_keys(b"\x1b[M " + bytes([33 + line.index("length"), 33 + y]))
    terminal.wait_for_text("4 Episode length")
    assert terminal.exit_with_keys(b"q") == 0


@pytest.mark.parametrize(("flags", "variables"), [(["--ascii"], {}), ([], {"LC_ALL": "C"})], ids=["flag", "locale"])
def test_ascii_terminal_receives_only_ascii(start_terminal, flags, variables):
    terminal = start_terminal(*TRAINING_ARGUMENTS, *flags, **variables)
    terminal.wait_for_step_above(1000)
    terminal.wait_for_text(r"\*\*\*")  # The curve.
    assert terminal.text.count("?") == 1, "expected only the help key: another character has no ASCII replacement"
    terminal.send_keys(b"?")
    terminal.wait_for_text("Start or pause")
    terminal.exit_with_keys(b"\x03")
    assert terminal.received.isascii()


def test_no_color_emits_no_color_codes_and_shades_the_heatmap_with_characters(start_terminal):
    terminal = start_terminal(*TRAINING_ARGUMENTS, NO_COLOR="1")
    terminal.wait_for_step_above(1000)
    terminal.wait_for_text("[░▒▓█]{8}")
    terminal.send_keys(b"?")
    terminal.wait_for_text("Start or pause")
    codes = {code for style in re.findall(rb"\x1b\[([\d;]*)m", terminal.received) for code in style.split(b";")}
    assert codes <= {b"", b"0", b"1", b"2", b"3", b"4", b"7", b"39", b"49"}


def test_environment_output_goes_to_the_log_and_not_the_screen(start_terminal):
    Path("printing_env.py").write_text(PRINTING_ENV_SOURCE)
    repository_root = str(Path(__file__).parents[2])
    terminal = start_terminal(
        "open", "printing_env.py:PrintingEnv", "q-learning", "--start", "--speed", 300, PYTHONPATH=repository_root
    )
    observed_steps = terminal.wait_for_step_above(400)
    assert terminal.exit_with_keys(b"q") == 0
    log = paths.get_log_path().read_text()
    for message in ("said by Python", "warned by Python", "said by C 1", "said by C 2"):
        assert log.count(message) >= observed_steps, message
        assert message.encode() not in terminal.received


def test_keys_in_one_burst_follow_focus_changes(start_terminal):
    terminal = start_terminal(*TRAINING_ARGUMENTS)
    terminal.wait_for_step_above()
    terminal.send_keys(b"s\x15quarry-Rye\r")  # Ctrl+U, and then a name made of playground key bindings.
    terminal.wait_for_text("Saved to")
    assert [path.stem for path in paths.get_saves_directory().iterdir()] == ["quarry-Rye"]
