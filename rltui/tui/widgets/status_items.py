"""The status bar's items for a run."""

from rltui.diagnostics.snapshot import Snapshot
from rltui.run.config import RunConfig
from rltui.session.speed_limiter import Speed
from rltui.tui.widgets.bars import BarItem
from rltui.utils.formatting import format_abbreviated, format_score

_STATE_SYMBOLS_AND_COLORS = {
    "ready": ("○", "accent"),
    "training": ("●", "good"),
    "paused": ("‖", "warn"),
    "scoring": ("●", "accent"),
    "rewinding": ("●", "cool"),
    "finished": ("■", "accent"),
}


def format_speed(speed: Speed) -> str:
    """Format `speed` as "auto", "max" or steps per second."""
    return speed if isinstance(speed, str) else f"{format_abbreviated(speed)}/s"


def create_title_items(config: RunConfig) -> list[BarItem]:
    """Create the items that name the environment and the algorithm of `config`."""
    return [BarItem("", config.definition.title, priority=1), BarItem("", config.algorithm.title, priority=4)]


def create_run_items(snapshot: Snapshot, speed: Speed | None = None, state: str = "") -> list[BarItem]:
    """Create the items that describe `snapshot` and `speed`. A non-empty `state` overrides the snapshot's."""
    state = state or snapshot.state
    symbol, color = _STATE_SYMBOLS_AND_COLORS.get(state, ("■", "warn"))
    items = [
        *create_title_items(snapshot.config),
        BarItem("seed", str(snapshot.config.seed), priority=7),
        BarItem("", f"{symbol} {state}", "bad" if snapshot.error_message else color),
        BarItem("step", f"{snapshot.history.steps:,}"),
        BarItem("episode", f"{snapshot.history.episode_count:,}"),
    ]
    if "epsilon" in snapshot.scheduled_values:
        items.append(BarItem("ε", f"{snapshot.scheduled_values['epsilon']:.2f}", priority=6))
    if speed:
        items.append(BarItem("speed", format_speed(speed), priority=5))
    if snapshot.evaluation:
        score = format_score(snapshot.evaluation.value, snapshot.evaluation.cut_at) + (" ✓" if snapshot.solved else "")
        items.append(BarItem("greedy", score, "good" if snapshot.solved else "text", priority=2))
    return [*items, BarItem("run", snapshot.name, "muted", priority=8)]
