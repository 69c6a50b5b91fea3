"""A dialog that displays a list, whose rows may be selectable."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.tui.dialogs.modal import Dialog
from rltui.tui.state.messages import HintPosted
from rltui.tui.widgets.bars import HintBar
from rltui.tui.widgets.list_pane import ListPane


class MenuRow(NamedTuple):
    """One row of a menu."""

    text: str
    detail: str = ""  # Right-aligned.
    hint: str = ""
    on_select: Callable[[], object] | None = None  # None makes the row read-only.
    color: str = "text"


class MenuList(ListPane):
    """The list inside a `MenuDialog`."""

    def __init__(self, heading: str, rows: Sequence[MenuRow], default_hint: str) -> None:
        super().__init__("rows")
        self.heading, self.rows, self._default_hint = heading, rows, default_hint
        self.note = "enter picks, esc closes" if any(row.on_select for row in rows) else "esc closes"

    def get_row_heights(self) -> list[int]:
        return [1] * len(self.rows)

    def draw_row(self, canvas: Canvas, index: int) -> None:
        row = self.rows[index]
        detail = truncate_text(row.detail, canvas.width * 2 // 3)
        detail_x = canvas.write_right_aligned(canvas.width - 1, 0, detail, "muted")
        canvas.write_text(2, 0, truncate_text(row.text, detail_x - 3), row.color)

    def get_hint(self) -> str:
        return (self.rows[self.cursor].hint if self.rows else "") or self._default_hint

    def action_activate_row(self) -> None:
        on_select = self.rows[self.cursor].on_select if self.rows else None
        if on_select and self.screen.is_active:
            self.screen.dismiss()
            on_select()


class MenuDialog(Dialog[None]):
    """Displays `rows` with the cursor at `initial_index`, and `default_hint` for rows that have no hint."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss")]

    def __init__(self, heading: str, rows: Sequence[MenuRow], default_hint: str = "", initial_index: int = 0) -> None:
        super().__init__()
        self._list = MenuList(heading, rows, default_hint)
        self._list.cursor = initial_index

    def compose(self) -> ComposeResult:
        self._list.styles.height = max(min(len(self._list.rows) + 2, self.app.size.height - 3), 3)
        yield Vertical(self._list, HintBar("hint"), classes="menu")

    def on_hint_posted(self, hint: HintPosted) -> None:
        hint.stop()
        self.query_one(HintBar).show_hint(hint)
