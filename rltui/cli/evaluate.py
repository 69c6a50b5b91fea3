"""`rltui eval`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rltui.api import EPISODES
from rltui.cli.exit_status import get_exit_status
from rltui.cli.output import print_error, print_json, print_table
from rltui.core.errors import InputError, RunError, format_error_without_path
from rltui.core.jit.rng import create_rng_state
from rltui.core.metrics.history import EvalResult
from rltui.core.rendering.canvas import sanitize_text
from rltui.experiments.curves import format_short_value
from rltui.run.config import SEED
from rltui.run.evaluation import run_to_completion
from rltui.storage import paths
from rltui.storage.agent_file import AgentFile
from rltui.storage.exports import write_csv
from rltui.utils.formatting import format_number

CSV_COLUMNS = (
    "name",
    "env",
    "env_args",
    "algorithm",
    "seed",
    "steps",
    "score",
    "episodes",
    "solved",
    "problem",
    "cut_at",
)
TABLE_HEADINGS = ("agent", "environment", "algorithm", "score", "from", "threshold", "solved")


def run_eval(options: Namespace) -> int:
    """Evaluate the agents in `options.files`, and return the exit status.

    An invalid file does not stop the others from being evaluated. It is an error if the command line names it,
    and only a row with a "problem" if it was found in a directory.
    """
    if options.csv and options.json:
        raise InputError("Choose --csv or --json, not both.")
    episode_count, seed = EPISODES.validate_value(options.episodes), SEED.validate_value(options.seed)
    records, exit_status = [], 0
    for name, found_path in _expand_paths(options.files):
        try:
            record = _evaluate_agent_file(found_path or paths.require_agent(name), episode_count, seed, options)
        except (InputError, RunError) as error:
            if found_path is None:
                print_error(str(error))
                exit_status = max(exit_status, get_exit_status(error))
                continue
            record = dict.fromkeys(CSV_COLUMNS) | {"path": found_path, "problem": format_error_without_path(error)}
        record["name"] = sanitize_text(name if found_path else record["path"].stem)
        records.append(record)
        if options.json:
            print_json(record)
    if options.csv and sys.__stdout__:
        rows = [[_flatten_value(record[column]) for column in CSV_COLUMNS] for record in records]
        write_csv(sys.__stdout__, [CSV_COLUMNS, *rows])
    elif records and not options.json:
        print_table(TABLE_HEADINGS, map(_format_table_row, records), right_aligned=("score", "threshold"))
    return exit_status


def _expand_paths(names: list[str]) -> Iterator[tuple[str, Path | None]]:
    """Yield `(name, None)` for each name, except that a directory yields `(relative name, path)` for each file."""
    for name in names:
        directory = Path(name).expanduser()
        if not os.path.isdir(directory):  # noqa: PTH112
            yield name, None
            continue
        files = [path for path in sorted(directory.rglob("*")) if not path.is_dir() and not path.name.startswith(".")]
        if not files:
            raise InputError(f"The directory {directory} contains no files.")
        for path in files:
            yield str(path.relative_to(directory)).removesuffix(paths.SUFFIX), path


def _evaluate_agent_file(path: Path, episode_count: int, seed: int, options: Namespace) -> dict[str, Any]:
    file = AgentFile(path)
    evaluator = file.create_evaluator(options.allowed_env, trust_threshold=False)
    evaluation = evaluator.evaluate_policy(
        file.load_policy(options.best), episode_count, create_rng_state(seed, "evaluate")
    )
    result = run_to_completion(evaluation)
    return {
        "path": file.summary.path,
        "algorithm": file.summary.algorithm,
        "seed": file.summary.seed,
        "steps": file.summary.steps,
        "env": sanitize_text(evaluator.task.definition.id),
        "env_args": file.record["env_args"],
        "episodes": result.episode_count or None,  # None if the score was computed exactly.
        "score": result.value,
        "cut_at": result.cut_at,
        "solved": evaluator.task.is_solved_by(result.value),
        "reward_threshold": evaluator.task.reward_threshold,
        "problem": None,
    }


def _flatten_value(value: Any) -> Any:
    """Format a dict as space-separated `name=value` pairs, and return any other `value` unchanged."""
    if not isinstance(value, dict):
        return value
    return sanitize_text(" ".join(f"{name}={format_short_value(item)}" for name, item in value.items()))


def _format_table_row(record: dict[str, Any]) -> tuple[str, ...]:
    if record["problem"]:
        return record["name"], "-", "-", "-", "-", "-", record["problem"]
    env = f"{record['env']} {_flatten_value(record['env_args'])}".strip()
    method = EvalResult(0, 0, 0, record["episodes"] or 0, cut_at=record["cut_at"]).method
    threshold = record["reward_threshold"]
    verdict = ("none", "-") if threshold is None else (f"{threshold:g}", "yes" if record["solved"] else "no")
    return record["name"], env, record["algorithm"], format_number(record["score"], 4), method, *verdict
