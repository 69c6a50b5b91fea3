"""Running a batch of jobs with a progress display, for `compare` and `ablate`."""

from argparse import Namespace
from collections.abc import Sequence

from rltui.cli.progress import show_progress
from rltui.experiments.jobs import Job, JobResult
from rltui.experiments.worker_pool import WorkerConfig, run_jobs


def collect_job_results(title: str, jobs: Sequence[Job], options: Namespace) -> list[JobResult]:
    """Run `jobs` on the workers that `options` selects, showing progress under `title`.

    Returns:
        One result for each job, in order of completion.

    Raises:
        InputError, RunError: Every job failed.
    """
    results: list[JobResult] = []
    with show_progress(title) as report_progress:
        for result in run_jobs(jobs, WorkerConfig(options.jobs, options.scheduler)):
            results.append(result)
            if result.score is not None:  # If every job fails, only the error is printed.
                report_progress(len(results) / len(jobs), f"{len(results)} of {len(jobs)} runs")
    if all(result.score is None for result in results):
        raise results[0].all_failed_error
    return results
