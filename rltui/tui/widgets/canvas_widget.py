"""The base class of widgets that draw on a `Canvas`."""

from functools import cached_property

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from rltui.charts.style import ChartStyle
from rltui.core.rendering.canvas import Canvas
from rltui.tui.widgets.render_context import RenderContext, get_render_context


class CanvasWidget(Widget):
    """A widget that implements `paint_canvas`. A redraw refreshes only the rows that changed."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.canvas = Canvas(0, 0)
        self._strips_by_row: dict[int, Strip] = {}

    @cached_property
    def render_context(self) -> RenderContext:
        """The app's render context."""
        return get_render_context(self)

    @property
    def chart_style(self) -> ChartStyle:
        """The characters and colors that the terminal supports."""
        return self.render_context.chart_style

    def paint_canvas(self, canvas: Canvas) -> None:
        """Draw the widget on `canvas`, which is blank and has the widget's size."""
        raise NotImplementedError

    def redraw_canvas(self) -> None:
        """Paint a new canvas and display it. Does nothing while the widget is hidden."""
        width, height = self.size
        if not (width and height):
            return
        canvas = Canvas(width, height)
        self.paint_canvas(canvas)
        old_rows, self.canvas = self.canvas.cells, canvas
        changed_rows = [y for y, row in enumerate(canvas.cells) if y >= len(old_rows) or row != old_rows[y]]
        for y in changed_rows:
            self._strips_by_row.pop(y, None)
        if changed_rows:
            self.refresh(*(Region(0, y, width, 1) for y in changed_rows))

    def render_line(self, y: int) -> Strip:
        if y >= self.canvas.height:
            return Strip.blank(self.size.width, self.rich_style)
        if y not in self._strips_by_row:
            get_style = self.render_context.palette.get_style
            segments = [Segment(text, get_style(cell_style)) for text, cell_style in self.canvas.iter_segments(y)]
            self._strips_by_row[y] = Strip(segments, self.canvas.width)
        return self._strips_by_row[y]

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, self._apply_theme)

    def on_resize(self) -> None:
        self.redraw_canvas()

    def _apply_theme(self, _theme: object) -> None:
        self._strips_by_row.clear()
        self.refresh()
