"""`rltui compare`."""

from argparse import Namespace
from collections.abc import Sequence
from itertools import combinations

from rltui.charts.overlay import MAX_CURVES, draw_overlay
from rltui.cli.chart_printer import ChartPrinter
from rltui.cli.job_runner import collect_job_results
from rltui.cli.output import print_line, print_table
from rltui.core.errors import InputError
from rltui.core.metrics.history import Curve
from rltui.core.rendering.canvas import Canvas
from rltui.experiments.curves import compute_learning_curve, get_run_attributes, label_differences
from rltui.experiments.jobs import JobResult
from rltui.experiments.seeds import (
    compute_seed_band,
    create_seed_jobs,
    format_cut_notes,
    get_repeat_config,
    get_scores,
    get_time_limit_cut,
    mark_cut_score,
    summarize_results,
)
from rltui.experiments.statistics import describe_difference
from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.storage import paths
from rltui.storage.agent_file import AgentFile
from rltui.utils.formatting import format_number

CHART_HEIGHT = 18


def run_compare(options: Namespace) -> None:
    """Print the scores and learning curves of `options.files`, retrained on `options.seeds` other seeds if given."""
    if len(options.files) > MAX_CURVES:
        raise InputError(f"At most {MAX_CURVES} agents can be compared; `rltui eval` takes any number.")
    files = [AgentFile(paths.require_agent(name)) for name in options.files]
    runs = [file.resume_run(options.allowed_env, jobs=1) for file in files]
    names = [file.summary.name for file in files]
    labels = label_differences([get_run_attributes(run.config, run.settings) for run in runs])

    headings = ["agent", "what differs", "steps", "score"]
    rows, curves = [], []
    for name, label, run in zip(names, labels, runs, strict=True):
        curves.append(Curve(label or name, *compute_learning_curve(run.get_history())))
        rows.append([name, label, f"{run.steps:,}", _format_run_score(run)])
    cut_limits = [run.evaluate_policy().cut_at for run in runs]
    conclusions = ["One run each cannot show whether a difference is luck; add --seeds 10."]

    if options.seeds:
        results_by_run = _retrain_on_other_seeds(runs, options)
        headings.append(f"on {options.seeds} other seeds")
        for index, results in enumerate(results_by_run):
            rows[index].append(summarize_results(results))
            curves[index] = compute_seed_band(curves[index].label, results)
        cut_limits += map(get_time_limit_cut, results_by_run)
        conclusions = _describe_pairs(names, results_by_run)

    print_table(headings, rows, right_aligned=("steps", "score"))
    for line in (*format_cut_notes(cut_limits), ""):
        print_line(line)
    _print_curves(curves, runs)
    for line in ("", *conclusions):
        print_line(line)


def _format_run_score(run: Run) -> str:
    evaluation = run.evaluate_policy()
    score = mark_cut_score(format_number(evaluation.value, 4), evaluation.cut_at)
    return f"diverged, best {score}" if run.diverged else score


def _retrain_on_other_seeds(runs: Sequence[Run], options: Namespace) -> list[list[JobResult]]:
    jobs = []
    for index, run in enumerate(runs):
        config = get_repeat_config(run.config, run.budget, Budget(run.steps, run.episodes), run.diverged)
        jobs += create_seed_jobs(index, config, run.changes, options.seeds)
    results = collect_job_results("compare", jobs, options)
    return [[result for result in results if result.label == index] for index in range(len(runs))]


def _describe_pairs(names: Sequence[str], results_by_run: Sequence[Sequence[JobResult]]) -> list[str]:
    scores = [get_scores(results) for results in results_by_run]
    return [
        describe_difference((names[first], names[second]), scores[first], scores[second])
        for first, second in combinations(range(len(names)), 2)
    ]


def _print_curves(curves: Sequence[Curve], runs: Sequence[Run]) -> None:
    thresholds = {run.task.reward_threshold for run in runs}
    shared_threshold = thresholds.pop() if len(thresholds) == 1 else None
    printer = ChartPrinter()
    canvas = Canvas(printer.width, CHART_HEIGHT)
    draw_overlay(canvas, curves, printer.style, shared_threshold)
    printer.print_canvas(canvas)
