"""The result of a run as a JSON-compatible record."""

from typing import Any

from rltui.run.run import Run


def summarize_result(run: Run) -> dict[str, Any]:
    """Return the fields that `rltui train --json` prints for `run`."""
    config, evaluation = run.config, run.latest_evaluation
    return {
        "env": config.definition.id,
        "algorithm": config.algorithm.name,
        "seed": config.seed,
        "params": config.select_applicable(run.settings),
        "steps": run.steps,
        "episodes": run.episodes,
        "train_seconds": run.train_seconds,
        "score": evaluation and evaluation.value,
        "cut_at": evaluation and evaluation.cut_at,
        "solved": bool(evaluation and run.is_solved_by(evaluation)),
    }
