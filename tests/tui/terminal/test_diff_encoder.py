"""The diff encoder's output, verified with a terminal emulator."""

import inspect
import re
from pathlib import Path

import pyte
import pytest
from rich.color import ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual.drivers.headless_driver import HeadlessDriver

from rltui.tui.app import RltuiApp
from rltui.tui.terminal.capabilities import TerminalCapabilities
from rltui.tui.terminal.diff_encoder import TerminalDiffEncoder
from tests.support.app import async_test, make_cartpole_config, run_test_app
from tests.support.runs import train_run

SIZE = (80, 24)


class RecordingDriver(HeadlessDriver):
    @property
    def is_headless(self):
        return False

    def write(self, data):
        self._app.output["diff" if self._app.diff_encoder else "textual"] += data


class DualOutputApp(RltuiApp):
    """Writes every frame twice: through the diff encoder, and with Textual's own encoding."""

    CSS_PATH = Path(inspect.getfile(RltuiApp)).with_name(RltuiApp.CSS_PATH)

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.driver_class, self.output = RecordingDriver, {"diff": "", "textual": ""}

    def _display(self, screen, renderable):
        super()._display(screen, renderable)
        encoder, self.diff_encoder = self.diff_encoder, None
        super()._display(screen, renderable)
        self.diff_encoder = encoder


@pytest.fixture(autouse=True)
def enable_true_color(monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.delenv("NO_COLOR", raising=False)


def emulate_output(screen, output):
    """Feed `output` to `screen` and return the visible state of each cell. A space shows only its background."""
    pyte.Stream(screen).feed(output.replace("\n", "\r\n"))
    cells = ((x, y, screen.buffer[y][x]) for y in range(screen.lines) for x in range(screen.columns))
    return {(x, y): cell.bg if cell.data == " " and not cell.reverse else cell for x, y, cell in cells}


@async_test
async def test_screen_is_identical_with_and_without_diff_encoding():
    async with run_test_app(size=SIZE, app_class=DualOutputApp) as driver:
        screens, total_lengths = {name: pyte.Screen(*SIZE) for name in driver.app.output}, {"diff": 0, "textual": 0}

        def assert_screens_match():
            output, driver.app.output = driver.app.output, dict.fromkeys(screens, "")
            assert emulate_output(screens["diff"], output["diff"]) == emulate_output(
                screens["textual"], output["textual"]
            )
            total_lengths.update({name: total_lengths[name] + len(output[name]) for name in output})

        await driver.train_steps(1500)
        assert_screens_match()
        assert "Q-values" in "".join(screens["diff"].display)
        for key in ["h", "?", "escape", "s", "界", "é", "left", "x", "escape", "t", "1", "5", "m", "m", "o", "escape"]:
            await driver.press_keys(key)
            await driver.pilot.pause()
            assert_screens_match()
        for size in [(100, 30), (70, 20)]:
            driver.app.output = dict.fromkeys(screens, "")
            screens = {name: pyte.Screen(*size) for name in screens}
            await driver.pilot.resize_terminal(*size)
            await driver.pilot.pause()
            assert_screens_match()
        assert total_lengths["diff"] < total_lengths["textual"] / 2


@async_test
async def test_unchanged_frame_emits_nothing_until_a_repaint_is_requested():
    async with run_test_app(size=SIZE, app_class=DualOutputApp) as driver:
        await driver.wait_for_text("greedy policy")
        await driver.wait_until(lambda: "greedy policy" in driver.app.output["textual"])
        await driver.wait_for_idle()
        await driver.pilot.pause()
        driver.app.output = {"diff": "", "textual": ""}
        driver.app.screen.refresh()
        await driver.wait_until(lambda: "Settings" in driver.app.output["textual"])
        output_before_repaint = driver.app.output["diff"]
        await driver.press_keys("ctrl+l")
        await driver.wait_until(lambda: "Settings" in driver.app.output["diff"])
        assert output_before_repaint == ""


@pytest.mark.parametrize(
    ("color_system", "color_pattern"),
    [
        (ColorSystem.TRUECOLOR, r"[34]8;2;\d+;\d+;\d+"),
        (ColorSystem.EIGHT_BIT, r"[34]8;5;\d+"),
        (ColorSystem.STANDARD, r"(?:[349]|10)[0-7]"),
        (None, "never"),
    ],
)
@async_test
async def test_each_color_system_emits_only_its_own_codes(color_system, color_pattern):
    async with run_test_app(
        size=SIZE,
        app_class=DualOutputApp,
        terminal=TerminalCapabilities(color_system),
        run=train_run(make_cartpole_config(), 5000),
    ) as driver:
        await driver.press_keys("h", "?")
        await driver.wait_until(lambda: "Help" in driver.app.output["diff"])
        styles = set(re.findall(r"\x1b\[([\d;]+)m", driver.app.output["diff"]))
    allowed_pattern = f"(?:(?:{color_pattern}|[012347]|[34]9);)+"
    assert [style for style in styles if not re.fullmatch(allowed_pattern, f"{style};")] == []
    assert any(re.fullmatch(color_pattern, style) for style in styles) == (color_system is not None)


def test_only_the_changed_cell_is_emitted():
    encoder, red = TerminalDiffEncoder(ColorSystem.TRUECOLOR, False, 1000), Style(color="#ff0000")
    encoder.encode_update((20, 3), [(2, 1, [Segment("step 1,234", red)])])
    assert (
        encoder.encode_update((20, 3), [(2, 1, [Segment("step 1,284", red)])]) == "\x1b[2;11H\x1b[38;2;255;0;0m8\x1b[m"
    )


def test_wide_and_narrow_characters_overwrite_each_other():
    encoder, screen = TerminalDiffEncoder(None, False, 1000), pyte.Screen(8, 1)
    for text in ["界面ab界", "a界面b界", "abcdefgh", "ab界界界"]:
        assert emulate_output(screen, encoder.encode_update((8, 1), [(0, 0, [Segment(text)])])) == emulate_output(
            pyte.Screen(8, 1), text
        )
