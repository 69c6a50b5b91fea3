"""The fields of a saved agent that listings show, read without loading its arrays."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rltui.core.metrics.history import EvalResult
from rltui.core.rendering.canvas import sanitize_text
from rltui.storage import safetensors_io


@dataclass(frozen=True)
class AgentSummary:
    """A summary of the agent file at `path`. Its strings have no control characters."""

    path: Path
    env: str
    algorithm: str
    seed: int
    steps: int
    episodes: int
    score: float | None  # Of the most recent evaluation.
    cut_at: int | None  # As in `EvalResult`.
    solved: bool
    finished: bool
    curve: tuple[float, ...]  # The scores of the periodic evaluations, oldest first.
    saved_at: float  # The file's modification time.
    plugin: str  # The plugin's file name, or empty for a built-in algorithm.

    @property
    def name(self) -> str:
        """The file name without its suffix."""
        return sanitize_text(self.path.stem)


def read_summary(path: Path, record: Any = None) -> AgentSummary:
    """Summarize the agent at `path`. Pass its `record` if that has already been read."""
    record = record or safetensors_io.read_record(path)
    with safetensors_io.convert_parse_errors(path):
        latest = record["latest_evaluation"]
        evaluation = None if latest is None else EvalResult.from_json(latest)
        score = None if evaluation is None else evaluation.value
        curve = tuple(float(value) for _, _, value, *_ in record["evaluations"])
        if not all(map(math.isfinite, (*curve, score or 0))):
            raise ValueError("every score must be finite")
        return AgentSummary(
            path=path,
            env=sanitize_text(str(record["env"])),
            algorithm=sanitize_text(str(record["algorithm"])),
            seed=int(record["seed"]),
            steps=int(record["steps"]),
            episodes=int(record["episodes"]),
            score=score,
            cut_at=evaluation.cut_at if evaluation else None,
            solved=bool(record["solved"]),
            finished=bool(record["finished"]),
            curve=curve,
            saved_at=path.stat().st_mtime,
            plugin=sanitize_text(str(record["plugin"])),
        )
