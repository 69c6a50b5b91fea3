"""The panes that display a run."""

from typing import NamedTuple

from rltui.tui.panes.heatmap import HeatmapPane
from rltui.tui.panes.plot import PlotPane
from rltui.tui.panes.world import WorldPane


class ChartPanes(NamedTuple):
    """Panes 4 to 6, which the playground and the watch screen both have."""

    plot: PlotPane
    heatmap: HeatmapPane
    world: WorldPane
