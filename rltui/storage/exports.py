"""Export of a run's curves, Q-table, settings and network in formats that other programs read."""

import csv
import json
import math
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import tomli_w

from rltui.core.metrics.definitions import LOSS
from rltui.core.metrics.history import History
from rltui.core.rendering.canvas import sanitize_text
from rltui.core.settings import serialize_value
from rltui.policies.networks.factories import get_network_reference
from rltui.policies.networks.mlp import NetworkPolicy
from rltui.policies.table import TablePolicy
from rltui.run.config import RunConfig
from rltui.run.run import Run
from rltui.run.run_spec import to_run_spec

SETTINGS_FILE_NAME = "settings.toml"
WARM_START_COMMENT = "# This agent began from another's policy; a run of these settings starts untrained.\n"
Q_TABLE_CHUNK_ROWS = 10_000


def write_csv(file: TextIO, rows: Iterable[Iterable[Any]]) -> None:
    """Write `rows` to `file`. NaN becomes an empty cell, and text is escaped against control codes and formulas."""
    csv.writer(file).writerows([_format_cell(value) for value in row] for row in rows)


def _format_cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet evaluates text that starts like a formula, unless an apostrophe precedes it.
        text = sanitize_text(value)
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    if isinstance(value, float) and math.isnan(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def export_run(run: Run, output_directory: Path) -> list[Path]:
    """Write every export that applies to `run` into `output_directory`, and return the paths."""
    history, policy = run.get_history(), run.get_policy()
    tables = {
        "training.csv": _generate_training_rows(history),
        "greedy.csv": _generate_evaluation_rows(history),
    }
    if isinstance(policy, TablePolicy):
        tables["q_table.csv"] = _generate_q_table_rows(policy)
    for name, rows in tables.items():
        with (output_directory / name).open("w", encoding="utf-8", newline="") as file:
            write_csv(file, rows)

    run_spec = to_run_spec(_get_export_config(run), run.changes)
    comment = WARM_START_COMMENT if run.config.initial_policy_state else ""
    (output_directory / SETTINGS_FILE_NAME).write_text(comment + tomli_w.dumps(run_spec), encoding="utf-8")
    (output_directory / "command.txt").write_text(f"{comment}{format_train_command(run, run_spec)}\n", encoding="utf-8")
    file_names = [*tables, SETTINGS_FILE_NAME, "command.txt"]
    if isinstance(policy, NetworkPolicy):
        from rltui.algorithms.deep.export import write_state_dict

        write_state_dict(policy, run.task, output_directory / "network.pt")
        file_names.append("network.pt")
    return [output_directory / name for name in file_names]


def _get_export_config(run: Run) -> RunConfig:
    """Return a config that ends at the current step of `run`, with its own budget unit if that is exact."""
    extra_episodes = run.episodes - run.budget.episodes  # Parallel environments may finish in the same step.
    if run.steps <= run.budget.steps and 0 <= extra_episodes < run.env.batched_env.num_envs:
        return replace(run.config, budget=run.budget)
    return run.config.with_step_budget(run.steps) if run.steps else run.config


def format_train_command(run: Run, run_spec: dict[str, Any]) -> str:
    """Return the shell command that reproduces `run`. If `run_spec` has changes, it reads the settings file."""
    arguments = ["rltui", "train"]
    if plugin_path := run.config.algorithm.plugin_path:
        arguments += ["--plugin", Path(plugin_path).name]
    if network := get_network_reference(run.settings.get("network", "")):
        arguments += ["--network", network]
    if "changes" in run_spec:
        return shlex.join([*arguments, "--config", SETTINGS_FILE_NAME])
    arguments += [run_spec["env"], run_spec["algorithm"]]
    for key in ("preset", "seed", "steps", "episodes", "solved_at"):
        if key in run_spec:
            arguments.append(f"--{key.replace('_', '-')}={run_spec[key]}")
    for flag, key in (("--env-arg", "env_args"), ("--set", "params")):
        for name, value in run_spec.get(key, {}).items():
            text = serialize_value(value) if str(value).isidentifier() else json.dumps(value)
            arguments += [flag, f"{name}={text}"]
    return shlex.join(arguments)


def _generate_training_rows(history: History) -> Iterator[Iterable[Any]]:
    yield "step", "episode", "mean_return", "lowest_return", "highest_return", "mean_length", "loss", "epsilon"
    episodes = history.episodes
    columns = [
        episodes.end_steps,
        episodes.end_episodes,
        episodes.mean_returns,
        episodes.min_returns,
        episodes.max_returns,
    ]
    columns += [episodes.lengths, episodes.get_values(LOSS), episodes.epsilons]
    yield from np.column_stack(columns).tolist()


def _generate_evaluation_rows(history: History) -> Iterator[Iterable[Any]]:
    yield "step", "episode", "score", "episodes_scored", "cut_at"
    for result in history.evaluations:
        yield result.steps, result.episodes, result.value, result.episode_count, result.cut_at


def _generate_q_table_rows(policy: TablePolicy) -> Iterator[Iterable[Any]]:
    """Yield a header and one row per state. A continuous state is identified by the centers of its bins."""
    spaces = policy.spaces
    q = np.where(policy.arrays["action_masks"], policy.arrays["q"], np.nan)  # A masked action has no learned value.
    yield *(axis.name for axis in spaces.axes), *(f"Q {name}" for name in spaces.actions.names), "visits"
    visits = policy.arrays["visit_counts"].sum(axis=1) if "visit_counts" in policy.arrays else np.full(len(q), np.nan)
    for start in range(0, len(q), Q_TABLE_CHUNK_ROWS):
        rows = np.arange(start, min(start + Q_TABLE_CHUNK_ROWS, len(q)))
        yield from np.column_stack([policy.grid.get_centers(rows).round(9), q[rows], visits[rows]]).tolist()
