"""The layout, bars and view actions that the playground and the watch screen share."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Static

from rltui.tui.controllers.pane_refresh import PaneRefreshController
from rltui.tui.panes.chart_panes import ChartPanes
from rltui.tui.panes.heatmap import HeatmapPane
from rltui.tui.panes.plot import PlotPane
from rltui.tui.panes.world import WorldPane
from rltui.tui.screens.base import BaseScreen
from rltui.tui.state.playback import PlaybackAdvanced, PlaybackFailed
from rltui.tui.state.snapshot_source import SnapshotSource
from rltui.tui.widgets.bars import BarItem, KeyBar, StatusBar
from rltui.tui.widgets.pane import Pane

MIN_WIDTH, MIN_HEIGHT = 60, 18
FULL_LAYOUT_WIDTH, FULL_LAYOUT_HEIGHT = 100, 30  # Below either, the pickers collapse.
WIDE_LAYOUT_WIDTH = 160


class DashboardScreen(BaseScreen[None]):
    """Displays the run of `source` in the chart panes, beside the `side_panes` that a subclass sets."""

    AUTO_FOCUS = "#settings"
    ALLOW_IN_MAXIMIZED_VIEW = "ItemBar, HintBar"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"focus_pane({number})") for number in range(7)),
        Binding("escape", "focus_pane(3)"),
    ]

    def __init__(self, source: SnapshotSource) -> None:
        super().__init__()
        self.charts = ChartPanes(PlotPane(source), HeatmapPane(), WorldPane())
        self.pane_refresh = PaneRefreshController(source, self.dispatcher, self.charts, self.render_context)
        self.side_panes: tuple[Pane, ...] = ()
        self.extra_bars: tuple[Widget, ...] = ()  # Displayed above the hint bar.
        self.status_bar = StatusBar(self.get_status_items)
        self.key_bar = KeyBar(self.get_key_items)
        self._is_animating = False
        self._animation_timer: Timer | None = None

    def get_status_items(self) -> list[BarItem]:
        """Return the status bar's items."""
        raise NotImplementedError

    def get_key_items(self) -> list[BarItem]:
        """Return the key bar's items."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield self.status_bar
        lower_row = Horizontal(self.charts.heatmap, self.charts.world, id="lower")
        right_column = Vertical(self.charts.plot, lower_row, id="right")
        yield Horizontal(Vertical(*self.side_panes, id="left"), right_column, id="panes")
        yield Static(f"rltui needs {MIN_WIDTH}×{MIN_HEIGHT} characters or more.\nq quits.", id="too-small")
        yield from self.extra_bars
        yield self.hint_bar
        yield self.key_bar

    def update_layout(self) -> None:
        """Set the CSS classes that select the layout for the terminal's size."""
        width, height = self.app.size
        self.set_class(width < MIN_WIDTH or height < MIN_HEIGHT, "-too-small")
        self.set_class(width < FULL_LAYOUT_WIDTH or height < FULL_LAYOUT_HEIGHT, "-compact")
        self.set_class(width >= WIDE_LAYOUT_WIDTH, "-wide")

    def set_animating(self, is_animating: bool) -> None:
        """Resume the world pane's animation if `is_animating`, or else pause it."""
        self._is_animating = is_animating
        if timer := self._animation_timer:
            (timer.resume if is_animating else timer.pause)()

    def reveal_pane(self, pane: Pane) -> None:
        """Make `pane`, if it is a chart, the one that is visible in layouts with space for only one."""
        if pane in self.charts:
            for chart in self.charts:
                chart.set_class(chart is pane, "-featured")
            self.query_one("#lower").set_class(pane is not self.charts.plot, "-featured")

    def focus_pane(self, pane: Pane) -> None:
        """Reveal and focus `pane`. It replaces the maximized pane, if there is one."""
        self.reveal_pane(pane)
        if self.maximized:
            self.maximize(pane, container=False)
        self.set_focus(pane)

    def on_mount(self) -> None:
        self.update_layout()
        self.reveal_pane(self.charts.plot)
        interval = self.render_context.refresh_intervals.world
        self._animation_timer = self.set_interval(interval, self._advance_animation, pause=not self._is_animating)

    def on_unmount(self) -> None:
        self.pane_refresh.close_playback()

    def on_resize(self) -> None:
        self.update_layout()

    def on_playback_advanced(self, message: PlaybackAdvanced) -> None:
        self.pane_refresh.show_playback(message)

    def on_playback_failed(self, message: PlaybackFailed) -> None:
        self.hint_bar.show_message(f"The world pane has stopped. {message.error_message}", "bad")

    def action_cycle_plot_tab(self) -> None:
        """Select the plot's next tab."""
        self.reveal_pane(self.charts.plot)
        self.charts.plot.cycle_tab()

    def action_toggle_plot_axis(self) -> None:
        """Switch the plot's x axis between steps and episodes."""
        self.charts.plot.toggle_x_axis()

    def action_change_smoothing(self, offset: int) -> None:
        """Move `offset` positions through the plot's smoothing windows."""
        self.charts.plot.change_smoothing(offset)

    def action_cycle_heatmap_tab(self) -> None:
        """Select the heatmap's next tab."""
        self.reveal_pane(self.charts.heatmap)
        self.charts.heatmap.cycle_tab()

    def action_cycle_heatmap_axes(self) -> None:
        """Select the heatmap's next pair of axes."""
        self.charts.heatmap.cycle_axes()

    def action_focus_pane(self, number: int) -> None:
        """Focus the pane numbered `number`, if there is one."""
        for pane in (*self.side_panes, *self.charts):
            if pane.number == str(number):
                self.focus_pane(pane)

    def action_toggle_maximized(self) -> None:
        """Maximize the focused pane, or restore the layout."""
        if self.maximized:
            self.minimize()
        elif self.focused:
            self.maximize(self.focused, container=False)

    def _advance_animation(self) -> None:
        if self.is_active:
            self.pane_refresh.advance_playback()
