"""`rltui sweep`."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from rltui.charts.sweep_map import draw_sweep_map
from rltui.cli.background import build_code_options
from rltui.cli.chart_printer import ChartPrinter
from rltui.cli.exit_status import EXIT_SIGNAL_OFFSET
from rltui.cli.output import print_json, print_line, print_notice, print_table
from rltui.cli.progress import show_progress
from rltui.cli.run_options import read_new_run_spec
from rltui.core.errors import InputError, RunError
from rltui.experiments.curves import format_short_value
from rltui.experiments.seeds import FAILURE_NOTE, format_cut_notes, mark_cut_score
from rltui.experiments.statistics import describe_difference
from rltui.experiments.sweep import Sweep
from rltui.experiments.sweep_files import BEST_CONFIG_FILENAME, OUTDATED_RESULTS_FILENAME
from rltui.experiments.sweep_row import SweepRow
from rltui.experiments.worker_pool import WorkerConfig
from rltui.policies.networks.factories import get_network_reference
from rltui.utils import system

MAX_TABLE_ROWS = 20


def run_sweep(options: Namespace) -> int:
    """Run or resume the sweep over `options.grid`, print its ranking, and return the exit status."""
    sweep = _create_sweep(options)
    worker_config = WorkerConfig(options.jobs, options.scheduler)
    run_count, completed_count = len(sweep.rows) * len(sweep.seeds), 0

    received_signals: list[int] = []
    system.install_signal_handler(received_signals.append)
    with show_progress("sweep") as report_progress:
        for record in sweep.run_grid(worker_config, lambda: bool(received_signals)):
            if record["seed"] in sweep.seeds:  # Otherwise it is a confirmation run.
                completed_count += 1
                if options.json:
                    print_json(record)
            if "error" not in record:  # If every run fails, only the error is printed.
                is_confirming = completed_count >= run_count
                status = "confirming the best" if is_confirming else f"{completed_count:,} of {run_count:,} runs"
                report_progress(completed_count / run_count, status)
    if received_signals:
        print_notice(f"Stopped after {completed_count:,} of {run_count:,} runs. The same command resumes the sweep.")
        return EXIT_SIGNAL_OFFSET + received_signals[0]
    best_row = sweep.ranking[0]
    if not best_row.valid_scores:
        raise RunError(f"Every run failed. {best_row.error_message}")

    if not options.json:
        _print_ranking(sweep)
        if len(sweep.grid) == 2:
            _print_heatmap(sweep)
    print_summary = print_notice if options.json else print_line  # With --json, stdout holds only JSON.
    for line in _format_conclusions(sweep) + _format_file_notes(sweep) + _format_next_commands(sweep):
        print_summary(line)
    return 0


def _create_sweep(options: Namespace) -> Sweep:
    run_spec = read_new_run_spec(options)
    grid: dict[str, Any] = dict(options.grid)
    if len(grid) < len(options.grid):
        raise InputError("A setting is named in two --grid options; put all its values in one.")
    sweep = Sweep(run_spec, grid, options.seeds, Path(options.out).absolute() if options.out else None)
    sweep.validate_rows()
    return sweep


def _print_ranking(sweep: Sweep) -> None:
    ranking = sweep.ranking
    rows = [_format_table_row(rank, row) for rank, row in enumerate(ranking[:MAX_TABLE_ROWS], 1)]
    print_table(["rank", *sweep.grid, "typical score (95%)", "solved", ""], rows, right_aligned=("rank",))
    if len(ranking) > MAX_TABLE_ROWS:
        print_line(f"... and {len(ranking) - MAX_TABLE_ROWS:,} more rows")
    print_line("")


def _format_table_row(rank: int, row: SweepRow) -> list[str]:
    return [
        str(rank),
        *map(format_short_value, row.values.values()),
        row.format_estimate() if row.valid_scores else "-",
        f"{row.solved_count}/{len(row.scores)}",
        row.describe_failures(),
    ]


def _print_heatmap(sweep: Sweep) -> None:
    labels = {name: [format_short_value(value) for value in values] for name, values in sweep.grid.items()}
    shape = [len(values) for values in sweep.grid.values()]
    scores = np.array([row.iqm_score for row in sweep.rows.values()]).reshape(shape)
    suffixes = np.array([mark_cut_score("", row.cut_at) for row in sweep.rows.values()]).reshape(shape)
    printer = ChartPrinter()
    printer.print_canvas(draw_sweep_map(labels, scores, printer.style, suffixes))
    print_line("")


def _format_conclusions(sweep: Sweep) -> list[str]:
    best_row, *other_rows = sweep.ranking
    lines = []
    if other_rows:
        lines.append(describe_difference(("Row 1", "row 2"), best_row.all_scores, other_rows[0].all_scores))
    # Selecting the best of many rows biases its score upward, so report its score on held-out seeds.
    estimate = best_row.format_confirmation_estimate()
    lines.append(f"On {len(best_row.confirmation_scores)} fresh seeds, row 1 scores {estimate}.")
    if any(row.error_message for row in sweep.rows.values()):
        lines.append(f"{FAILURE_NOTE} Rows with a failed seed rank last.")
    return lines + format_cut_notes([best_row.confirmation_cut_at, *(row.cut_at for row in sweep.rows.values())])


def _format_file_notes(sweep: Sweep) -> list[str]:
    lines = [
        f"{path} changed during the sweep, so these results mix its versions and will not be reused."
        for path in sweep.sources.modified_paths[:1]
    ]
    if sweep.has_archived_results:
        lines.append(f"The runs of an earlier rltui were repeated; their results are in {OUTDATED_RESULTS_FILENAME}.")
    if sweep.best_config_path and sweep.best_config_path.name != BEST_CONFIG_FILENAME:
        lines.append(
            f"{BEST_CONFIG_FILENAME} may have been edited, so it is kept; row 1 is in {sweep.best_config_path.name}."
        )
    return lines


def _format_next_commands(sweep: Sweep) -> list[str]:
    env_id, plugin_path = sweep.base_config.definition.id, sweep.base_config.algorithm.plugin_path
    plugins = [plugin_path] if plugin_path else []
    network = get_network_reference(sweep.base_config.params.get("network", ""))
    # The config file names the environment, so `train` needs no --env.
    train_command = [
        "rltui",
        "train",
        "--config",
        str(sweep.best_config_path),
        *build_code_options("", plugins, network),
    ]
    open_command = ["rltui", "open", str(sweep.directory), *build_code_options(env_id, plugins, network)]
    return [f"Use it with: {shlex.join(train_command)}", f"Browse all rows with: {shlex.join(open_command)}"]
