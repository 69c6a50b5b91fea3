"""Running jobs on local processes or on a Dask cluster, through the common `Executor` interface."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from multiprocessing.connection import Connection

from rltui.core import limits
from rltui.core.errors import InputError, RunError, format_error
from rltui.experiments.jobs import Job, JobResult, make_failed_result, run_job
from rltui.experiments.source_bundle import SourceBundle
from rltui.utils import system

CONNECT_TIMEOUT_SECONDS = 10
FIRST_WORKER_TIMEOUT_SECONDS = 15  # A Dask worker may have been started at the same time as the sweep.
MAX_PROCESSES = 1024


@dataclass(frozen=True)
class WorkerConfig:
    """Where jobs run.

    Attributes:
        requested_count: The number of local processes, or None for one for each core.
        scheduler_address: The address of a Dask scheduler to use instead of local processes.
    """

    requested_count: int | None = None
    scheduler_address: str | None = None

    def __post_init__(self) -> None:
        if self.requested_count is not None and not 1 <= self.requested_count <= MAX_PROCESSES:
            raise InputError(f"The number of jobs must be from 1 to {MAX_PROCESSES:,}, not {self.requested_count}.")

    @property
    def process_count(self) -> int:
        """The number of local processes, capped by the machine's worker limit."""
        count = self.requested_count or system.get_core_count()
        return min(count, limits.get_max_workers() or count)

    def start_executor(self) -> AbstractContextManager[tuple[Executor, int]]:
        """Return a context manager for `(executor, capacity)`, where `capacity` is the maximum of pending jobs."""
        if self.scheduler_address:
            return _connect_to_cluster(self.scheduler_address)
        return _start_process_pool(self.process_count)


class WorkerPool(ExitStack):
    """Workers that start with the first job, and are reused across batches until the pool is closed.

    Args:
        config: Where the jobs run.
        is_cancelled: Polled while jobs are pending; True ends the batch early.
    """

    def __init__(self, config: WorkerConfig, is_cancelled: Callable[[], bool] = lambda: False) -> None:
        super().__init__()
        self._config, self._is_cancelled = config, is_cancelled
        self._executor_and_capacity: tuple[Executor, int] | None = None
        self._bundle: SourceBundle | None = None

    def run_batch(self, jobs: Iterable[Job]) -> Iterator[JobResult]:
        """Yield results in order of completion. `jobs` is consumed lazily, so memory use is bounded."""
        queued_jobs = (self._attach_bundle(job) for job in jobs)
        while interrupted_jobs := (yield from self._run_until_broken(queued_jobs)):
            # One dead process breaks the whole executor. Retry its pending jobs one at a time to find the cause.
            for job in interrupted_jobs:
                if (yield from self._run_until_broken(iter([job]))):
                    yield make_failed_result(job, RunError("Its worker process died."))

    def _attach_bundle(self, job: Job, extra_paths: Iterable[str] = ()) -> Job:
        """Attach the user's files to a `job` for a cluster. `extra_paths` are added for every later job too."""
        if not (self._config.scheduler_address and job.has_user_code):
            return job
        self._bundle = (self._bundle or SourceBundle.from_tracked_files()).add_paths(extra_paths)
        return job.attach_bundle(self._bundle)

    def _run_until_broken(self, jobs: Iterator[Job]) -> Generator[JobResult, None, list[Job]]:
        """Yield the results of `jobs`. If the executor breaks, return the jobs that it interrupted."""
        if (first_job := next(jobs, None)) is None:
            return []
        jobs = chain([first_job], jobs)
        interrupted_jobs: list[Job] = []
        pending: dict[Future[JobResult], Job] = {}
        if self._executor_and_capacity is None:
            self._executor_and_capacity = self.enter_context(self._config.start_executor())
        executor, capacity = self._executor_and_capacity
        while not self._is_cancelled():
            free_slot_count = 0 if interrupted_jobs else capacity - len(pending)
            for job in islice(jobs, free_slot_count):
                try:
                    pending[executor.submit(run_job, job)] = job
                except BrokenExecutor:
                    interrupted_jobs.append(job)
            if not pending:
                if interrupted_jobs:
                    self.close()
                    self._executor_and_capacity = None
                return interrupted_jobs
            for future in wait(pending, timeout=0.1, return_when=FIRST_COMPLETED).done:
                # Dask cancels every future when it disconnects. The job did not fail, so no result is recorded.
                if future.cancelled():
                    raise RunError("The connection to the Dask scheduler was lost.")
                job, error = pending.pop(future), future.exception()
                if isinstance(error, BrokenExecutor):
                    interrupted_jobs.append(job)
                elif error:
                    yield make_failed_result(job, error)
                elif job.bundle and (missing_paths := job.bundle.find_missing_paths(future.result().source_digests)):
                    # The run needed files that the client had not read, so its result is discarded.
                    job = self._attach_bundle(job, missing_paths)
                    pending[executor.submit(run_job, job)] = job
                else:
                    yield future.result()
        return []


def run_jobs(
    jobs: Iterable[Job], config: WorkerConfig, is_cancelled: Callable[[], bool] = lambda: False
) -> Iterator[JobResult]:
    """Run `jobs` on a temporary `WorkerPool(config, is_cancelled)`, and yield results in order of completion."""
    with WorkerPool(config, is_cancelled) as pool:
        yield from pool.run_batch(jobs)


@contextmanager
def _start_process_pool(process_count: int) -> Iterator[tuple[Executor, int]]:
    context = multiprocessing.get_context("spawn")  # Forking a process that has threads is unsafe.
    worker_connection, parent_connection = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(process_count, context, _initialize_worker, (worker_connection,))
    try:
        yield executor, 2 * process_count
    finally:
        parent_connection.close()
        executor.shutdown(cancel_futures=True)


def _initialize_worker(connection: Connection) -> None:
    """Make this worker exit as soon as the parent closes its end of `connection`, or dies."""

    def exit_on_disconnect() -> None:
        with suppress(EOFError, OSError):
            connection.recv()
        os._exit(0)

    system.limit_compute_threads()
    system.install_signal_handler(lambda _: None, signals=("SIGINT",))  # The parent handles Ctrl+C.
    threading.Thread(target=exit_on_disconnect, daemon=True).start()


@contextmanager
def _connect_to_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs the cluster extra: pip install "dask[distributed]".') from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot connect to a Dask scheduler at {address} ({format_error(error):.100}).") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_TIMEOUT_SECONDS)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at {address} has no workers; start one with `dask worker`.") from None
        thread_count = sum(client.nthreads().values())
        # Dask itself retries the jobs of a dead worker, and fails a job that repeatedly kills workers.
        yield client.get_executor(pure=False), 4 * max(thread_count, 4)
