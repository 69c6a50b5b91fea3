"""Every use of Textual's private API. pyproject.toml pins Textual's minor version for this module."""

import codecs
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rich.console import Console, RenderableType
from rich.segment import Segment
from textual._compositor import ChopsUpdate, CompositorUpdate, LayoutUpdate
from textual.app import App
from textual.screen import Screen
from textual.strip import Strip

from rltui.tui.terminal.diff_encoder import TerminalDiffEncoder

_X10_MOUSE_REPORT = re.compile(rb"\x1b\[M(.)(.)(.)", re.DOTALL)  # Button, x and y, each a byte offset by 32.


class DiffEncodingApp(App[None]):
    """An app whose screen updates are encoded by `diff_encoder`, or by Textual while that is None."""

    diff_encoder: TerminalDiffEncoder | None = None

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if self.diff_encoder and not self._batch_count and isinstance(renderable, LayoutUpdate | ChopsUpdate):
            output = self.diff_encoder.encode_update(self.size, _iter_update_spans(renderable))
            renderable = _EncodedUpdate(output) if output else None  # type: ignore[assignment]
        super()._display(screen, renderable)


def render_screen_strips(screen: Screen[Any]) -> list[Strip]:
    """Render `screen` to one strip per row."""
    return screen._compositor.render_strips()


class _EncodedUpdate(CompositorUpdate):
    def __init__(self, output: str) -> None:
        self._output = output

    def render_segments(self, console: Console) -> str:
        return self._output


def _iter_update_spans(update: LayoutUpdate | ChopsUpdate) -> Iterator[tuple[int, int, Iterable[Segment]]]:
    """Yield (x, y, segments) for each horizontal span that `update` redraws."""
    if isinstance(update, LayoutUpdate):
        for y, strips in enumerate(update.strips, update.region.y):
            yield update.region.x, y, [segment for strip in strips for segment in strip]
        return
    for y, start, end in update.spans:
        for (x, strip), strip_end in zip(update.chops[y].items(), update.chop_ends[y], strict=False):
            if strip is not None and x < end and strip_end > start:
                yield x, y, strip


def patch_input_decoder(on_end: Callable[[], None]) -> None:
    """Make Textual's POSIX driver accept X10 mouse reports and invalid UTF-8, and call `on_end` at end of input.

    Unpatched, it decodes strict UTF-8, which an X10 report is not, and busy-loops at end of input.
    """
    if sys.platform == "win32":
        return
    from textual.drivers import linux_driver

    class LenientDecoder(codecs.getincrementaldecoder("utf-8")):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__("ignore")

        def decode(self, data: bytes, final: bool = False) -> str:
            if not data and not final:
                on_end()
            return super().decode(_X10_MOUSE_REPORT.sub(_convert_to_sgr_report, data), final)

    linux_driver.getincrementaldecoder = lambda _name: LenientDecoder  # type: ignore[attr-defined, assignment]


def _convert_to_sgr_report(match: re.Match[bytes]) -> bytes:
    button, x, y = (max(field[0] - 32, 0) for field in match.groups())
    is_release = button & 0b1100011 == 3  # Button 3, with neither the motion bit nor the wheel bit.
    button, terminator = (0, b"m") if is_release else (button, b"M")
    return b"\x1b[<%d;%d;%d%s" % (button, max(x, 1), max(y, 1), terminator)
