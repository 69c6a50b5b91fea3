"""A pane that displays a scrolling list with a cursor."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from rltui.core.rendering.canvas import Canvas
from rltui.tui.widgets.pane import Pane


class ListPane(Pane):
    """A list whose subclasses implement `get_row_heights`, `draw_row` and `action_activate_row`."""

    CONTENT_OFFSET = (1, 1)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move_cursor(-1)"),
        Binding("down,j", "move_cursor(1)"),
        Binding("pageup", "move_cursor(-10)"),
        Binding("pagedown", "move_cursor(10)"),
        Binding("home", "move_cursor(-1000000)"),
        Binding("end", "move_cursor(1000000)"),
        Binding("enter", "activate_row"),
    ]

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.cursor = 0  # A row index.
        self._first_visible_row = 0
        self._visible_lines: list[tuple[int, int]] = []  # (row index, line index within that row)
        self._can_scroll = (False, False)  # (up, down)

    def get_row_heights(self) -> list[int]:
        """Return the height of each row, in lines."""
        raise NotImplementedError

    def draw_row(self, canvas: Canvas, index: int) -> None:
        """Draw the row at `index` on `canvas`, which has the row's size."""
        raise NotImplementedError

    def action_activate_row(self) -> None:
        """Activate the row at the cursor."""
        raise NotImplementedError

    def handle_row_click(self, x: int, line_index: int) -> None:
        """Handle a mouse press at column `x` and line `line_index` of the row at the cursor."""
        self.action_activate_row()

    def draw_content(self, canvas: Canvas) -> None:
        heights = self.get_row_heights()
        self.cursor = max(min(self.cursor, len(heights) - 1), 0)
        self._scroll_to_cursor(heights, canvas.height)
        self._visible_lines, index = [], self._first_visible_row
        while index < len(heights) and len(self._visible_lines) + heights[index] <= canvas.height:
            row = Canvas(canvas.width, heights[index])
            if index == self.cursor and self.has_focus:
                row.fill_rectangle(0, 0, row.width, row.height, "surface")
                row.write_text(0, 0, "▎" if self.chart_style.half_blocks else ">", "accent")
            self.draw_row(row, index)
            canvas.paste_canvas(0, len(self._visible_lines), row)
            self._visible_lines += [(index, line_index) for line_index in range(row.height)]
            index += 1
        self._can_scroll = (self._first_visible_row > 0, index < len(heights))

    def paint_canvas(self, canvas: Canvas) -> None:
        self._can_scroll = (False, False)
        super().paint_canvas(canvas)
        for can_scroll, y, arrow in zip(self._can_scroll, (1, canvas.height - 2), "▴▾", strict=True):
            if can_scroll:
                canvas.write_text(canvas.width - 1, y, arrow, "accent")

    def action_move_cursor(self, offset: int) -> None:
        """Move the cursor down by `offset` rows."""
        self.cursor = max(min(self.cursor + offset, len(self.get_row_heights()) - 1), 0)
        self.redraw_with_hint()

    def handle_click(self, x: int, y: int) -> None:
        if y < len(self._visible_lines):
            self.cursor, line_index = self._visible_lines[y]
            self.handle_row_click(x, line_index)
            self.redraw_with_hint()

    def on_mouse_scroll_down(self, _event: events.MouseScrollDown) -> None:
        self.action_move_cursor(1)

    def on_mouse_scroll_up(self, _event: events.MouseScrollUp) -> None:
        self.action_move_cursor(-1)

    def _scroll_to_cursor(self, heights: list[int], visible_height: int) -> None:
        first = max(min(self._first_visible_row, self.cursor), self.cursor - visible_height)
        while first < self.cursor and sum(heights[first : self.cursor + 1]) > visible_height:
            first += 1
        while first > 0 and sum(heights[first - 1 :]) <= visible_height:  # Fill any space below the last row.
            first -= 1
        self._first_visible_row = first
