"""Running a batch of jobs in worker processes, with a progress line."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from textual.worker import Worker, get_current_worker

from rltui.core.errors import format_error
from rltui.diagnostics.snapshot import Snapshot
from rltui.experiments.jobs import Job, JobResult
from rltui.experiments.worker_pool import WorkerConfig, run_jobs
from rltui.run.config import Budget
from rltui.tui.state.dispatcher import Dispatcher
from rltui.tui.state.messages import JobFailed, JobProgressed
from rltui.tui.widgets.bars import HintBar
from rltui.utils.formatting import format_duration

WORKER_CONFIG = WorkerConfig(2)
PROCESS_STARTUP_SECONDS = 2.0  # The time that a worker process spends importing.
EVALUATION_OVERHEAD_FACTOR = 1.25
MIN_RESULTS_FOR_MEASURED_RATE = 4

ResultsCallback = Callable[[list[JobResult], bool], None]  # Called with the results so far, and whether they are all.


@dataclass
class _Batch:
    title: str
    job_count: int
    estimated_seconds: float
    on_results: ResultsCallback
    worker: Worker[None]
    start_time: float = field(default_factory=time.monotonic)
    results: list[JobResult] = field(default_factory=list)

    @property
    def remaining_seconds(self) -> float:
        elapsed_seconds, result_count = time.monotonic() - self.start_time, len(self.results)
        if result_count >= MIN_RESULTS_FOR_MEASURED_RATE:
            return elapsed_seconds / result_count * (self.job_count - result_count)
        return max(self.estimated_seconds - elapsed_seconds, 1)


class JobRunner:
    """Runs one batch at a time in a worker of `dispatcher`, and reports its progress in `progress_bar`."""

    def __init__(self, dispatcher: Dispatcher, progress_bar: HintBar) -> None:
        self._dispatcher, self._progress_bar = dispatcher, progress_bar
        self._batch: _Batch | None = None
        self._batch_id = 0  # Of the latest batch. A canceled batch may still post messages.

    def start_batch(self, title: str, jobs: Sequence[Job], reference: Snapshot, on_results: ResultsCallback) -> None:
        """Start `jobs` under `title`, and call `on_results` after each. The run `reference` gives a time estimate."""
        self._batch_id += 1
        worker = self._dispatcher.start_worker(partial(self._run_batch, self._batch_id, jobs), "jobs")
        self._batch = _Batch(title, len(jobs), _estimate_seconds(jobs, reference), on_results, worker)
        self._update_progress_bar()

    def cancel_batch(self) -> bool:
        """Cancel the running batch, and return whether there was one."""
        batch, self._batch = self._batch, None
        if batch:
            batch.worker.cancel()
            self._update_progress_bar()
            self._dispatcher.post_hint("Cancelled.")
        return batch is not None

    def handle_progress(self, progress: JobProgressed) -> None:
        """Add the result in `progress` to the running batch."""
        if (batch := self._batch) is None or progress.batch_id != self._batch_id:
            return
        batch.results.append(progress.result)
        is_complete = len(batch.results) == batch.job_count
        if is_complete:
            self._batch = None
        self._update_progress_bar()
        batch.on_results(list(batch.results), is_complete)

    def handle_failure(self, failure: JobFailed) -> None:
        """End the batch that `failure` aborted, and display its error."""
        if failure.batch_id == self._batch_id:
            self.cancel_batch()
            self._dispatcher.post_hint(format_error(failure.error), "bad")

    def _run_batch(self, batch_id: int, jobs: Sequence[Job]) -> None:
        worker = get_current_worker()
        try:
            for result in run_jobs(jobs, WORKER_CONFIG, lambda: worker.is_cancelled):
                self._dispatcher.post_message(JobProgressed(batch_id, result))
        except Exception as error:
            self._dispatcher.post_message(JobFailed(batch_id, error))

    def _update_progress_bar(self) -> None:
        self._progress_bar.display = self._batch is not None
        if batch := self._batch:
            count, remaining = f"{len(batch.results)} of {batch.job_count}", format_duration(batch.remaining_seconds)
            text = f"{batch.title}: {count} runs, about {remaining} left. Esc cancels."
            self._progress_bar.show_message(text, "accent")


def _estimate_seconds(jobs: Sequence[Job], reference: Snapshot) -> float:
    """Scale the training time of `reference` to each job's budget."""
    history, total_seconds = reference.history, 0.0
    for job in jobs:
        budget: Budget = job.config_fields["budget"]
        fraction = budget.get_fraction_used(history.steps, history.episode_count, capped=False)
        total_seconds += reference.train_seconds / max(fraction, 1e-9)
    return PROCESS_STARTUP_SECONDS + EVALUATION_OVERHEAD_FACTOR * total_seconds / WORKER_CONFIG.process_count
