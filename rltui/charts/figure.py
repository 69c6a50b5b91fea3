"""Export of the learning curve as an image file. Requires matplotlib, from the `plots` extra."""

from pathlib import Path

from rltui.charts.curve import CurveSeries, CurveView
from rltui.core.metrics.history import History


def write_figure(history: History, title: str, path: Path) -> None:
    """Plot the returns in `history` under `title` and save to `path`, whose suffix selects the format."""
    from matplotlib.figure import Figure

    series = CurveSeries.from_history(history, CurveView())
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    if len(series.x) and not history.episodes_shortened:
        axes.fill_between(series.x, series.minimum, series.maximum, color="#0072b2", alpha=0.12, linewidth=0)
        axes.plot(series.x, series.mean, color="#0072b2", linewidth=1.5, label="training (moving mean)")
    axes.plot(series.score_x, series.scores, "o-", color="#009e73", markersize=3, linewidth=0.8, label="greedy score")
    if history.reward_threshold is not None:
        axes.axhline(history.reward_threshold, color="#666666", linestyle="--", linewidth=1, label="solved")
    for index, step in enumerate(dict.fromkeys(change.steps for change in history.changes)):
        axes.axvline(step, color="#e69f00", linestyle=":", linewidth=1, label=None if index else "a setting changed")
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="steps", ylabel="return")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=200)
