"""A grid search over settings and seeds, stored in a directory so that it can be interrupted and resumed."""

import hashlib
import json
import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product
from pathlib import Path
from typing import Any, BinaryIO

import tomli_w
from filelock import FileLock, Timeout

from rltui.core.errors import FileError, InputError, UnknownNameError, WriteError, format_error
from rltui.core.settings import SettingValues
from rltui.envs.grid_world.maps import migrate_embedded_map
from rltui.experiments.jobs import Job, JobResult, make_failed_result
from rltui.experiments.statistics import MIN_SEED_COUNT
from rltui.experiments.sweep_files import (
    OUTDATED_RESULTS_FILENAME,
    PLAN_FILENAME,
    RESULTS_FILENAME,
    SweepSources,
    read_plan,
    select_directory,
    write_atomically,
    write_best_config,
)
from rltui.experiments.sweep_row import Record, SweepRow
from rltui.experiments.worker_pool import WorkerConfig, WorkerPool
from rltui.run.config import RunConfig, validate_env_args
from rltui.run.run_spec import (
    build_config,
    build_scheduled_changes,
    require_trusted_env,
    to_run_spec,
    validate_run_spec,
)

MAX_RUNS = 1_000_000
_RUN_SPEC_KEY = "wishes"  # The released name of the run spec in sweep.json.
_RELEASED_CODE_DIGEST = hashlib.sha256(b"{}").hexdigest()  # Part of the released directory names and sweep.json.


class Sweep:
    """Every combination of the values in `grid`, each run on `seed_count` seeds.

    Args:
        run_spec: What all runs share. Its seed is the first seed.
        grid: The values to try, by setting name or environment argument name.
        seed_count: The number of runs for each row.
        directory: The output directory. The default is under ./sweeps/, and is named by a digest of `run_spec`
            and `grid`, so that the same command resumes the same sweep. It is numbered once the user's files change.

    Attributes:
        sources: The user's files that the results depend on.
        best_config_path: The config file of the best row, once `run_grid` has written it.
        has_archived_results: Whether `run_grid` moved results of an earlier rltui to `OUTDATED_RESULTS_FILENAME`.
    """

    def __init__(
        self, run_spec: SettingValues, grid: Mapping[str, list[Any]], seed_count: int, directory: Path | None = None
    ) -> None:
        self.base_config = config = build_config(run_spec)
        self.run_spec = to_run_spec(config) | ({"changes": run_spec["changes"]} if "changes" in run_spec else {})
        self.scheduled_changes = build_scheduled_changes(run_spec, config)
        self.grid = _validate_grid(grid, config)
        run_count = seed_count * math.prod(map(len, self.grid.values()))
        if not 1 <= run_count <= MAX_RUNS:
            raise InputError(
                f"A sweep needs 1 to {MAX_RUNS:,} runs, not {run_count:,}: "
                "at least one seed, and one value of each setting."
            )
        self.seeds = range(config.seed, config.seed + seed_count)
        self.confirmation_seeds = range(self.seeds.stop, self.seeds.stop + max(seed_count, MIN_SEED_COUNT))
        points = (dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values()))
        self.rows = {_to_canonical_json(values): SweepRow(values) for values in points}
        self.sources = SweepSources.from_config(config)
        digest = _compute_digest([self.run_spec, self.grid, _RELEASED_CODE_DIGEST])
        self.directory = directory or select_directory(
            Path.cwd() / "sweeps" / f"{config.slug}-{digest[:6]}", self.sources
        )
        self.best_config_path: Path | None = None
        self.has_archived_results = False
        self._is_outdated = False  # Whether the stored results are of an older algorithm, or of unrecorded sources.
        self._first_failure: JobResult | None = None
        self._has_any_score = False  # Whether any run in the directory has a score, in this grid or an earlier one.

    @classmethod
    def from_directory(cls, directory: Path, allowed_env: str | None = None) -> "Sweep":
        """Load the sweep and results in `directory`. `allowed_env` is a code reference that it may import."""
        if not os.path.isfile(directory / PLAN_FILENAME):  # noqa: PTH113
            raise InputError(f"There is no sweep in {directory}.")
        try:
            plan = read_plan(directory)
            run_spec = plan[_RUN_SPEC_KEY]
            validate_run_spec(run_spec)
            require_trusted_env(run_spec["env"], allowed_env)
            run_spec["env_args"] = migrate_embedded_map(run_spec["env"], run_spec.get("env_args", {}))
            sweep = cls(run_spec, plan["grid"], plan["seeds"], directory)
            sweep.sources = SweepSources(plan.get("sources", {}))
            sweep._is_outdated = plan.get("revision", 0) != sweep.base_config.algorithm.revision or (
                sweep.base_config.has_user_code and "sources" not in plan
            )
            # Successes load first, so that a successful retry supersedes the failure before it.
            for _ in chain(sweep._load_records(failed=False), sweep._load_records(failed=True)):
                pass
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise FileError(directory, f"contains no sweep that can be opened ({format_error(error)})") from None
        return sweep

    @property
    def ranking(self) -> list[SweepRow]:
        """The rows, best first."""
        return sorted(self.rows.values(), key=lambda row: row.rank_key, reverse=True)

    def build_row_config(self, row: SweepRow) -> RunConfig:
        """Return the base config with the values of `row`, or raise `InputError` if that combination is invalid."""
        config = self.base_config
        env_arg_names = {option.name for option in config.definition.options}
        row_params = {name: value for name, value in row.values.items() if name not in env_arg_names}
        row_env_args = {name: value for name, value in row.values.items() if name in env_arg_names}
        params = config.apply_changes(config.params, row_params)
        env_args = validate_env_args(config.definition, {**config.env_args, **row_env_args})
        return replace(config, params=params, env_args=env_args)

    def validate_rows(self) -> None:
        """Raise the first invalid row's error if fewer than two rows are valid. Otherwise such rows fail when run."""
        errors = []
        for row in self.rows.values():
            try:
                self.build_row_config(row)
            except InputError as error:
                errors.append(error)
        if errors and len(self.rows) - len(errors) < 2:
            raise errors[0]

    def run_grid(self, worker_config: WorkerConfig, is_cancelled: Callable[[], bool]) -> Iterator[Record]:
        """Run every row and seed that has no score yet, then confirm the best row and write its config.

        Args:
            worker_config: Where the jobs run.
            is_cancelled: Polled while jobs are pending; True stops the sweep.

        Yields:
            The records already in the directory, then the new ones, then those of the new confirmation runs.
        """
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.directory / "sweep.lock", blocking=False)
            with lock, WorkerPool(worker_config, is_cancelled) as pool:
                self._check_existing_results()
                self._write_plan()
                yield from self._load_records(failed=False)  # Failed runs are retried.
                missing = ((row, seed) for seed in self.seeds for row in self.rows.values() if seed not in row.scores)
                yield from self._run_and_record(missing, pool)
                if is_cancelled():
                    return
                best_row = self.ranking[0]
                if best_row.valid_scores:
                    yield from self._confirm_row(best_row, pool)
                elif self._first_failure:
                    raise self._first_failure.all_failed_error
        except Timeout:
            raise InputError(f"Another sweep is running in {self.directory}.") from None
        except (FileExistsError, NotADirectoryError):
            raise InputError(f"{self.directory} cannot be a directory; choose another --out.") from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise WriteError(self.directory, error.strerror or str(error)) from error

    def _confirm_row(self, row: SweepRow, pool: WorkerPool) -> Iterator[Record]:
        """Run `row` on the held-out seeds, and write its config file."""
        missing = ((row, seed) for seed in self.confirmation_seeds if seed not in row.confirmation_scores)
        yield from self._run_and_record(missing, pool)
        run_spec = to_run_spec(self.build_row_config(row), self.scheduled_changes)
        self.best_config_path = write_best_config(self.directory, tomli_w.dumps(run_spec))

    def _load_records(self, failed: bool) -> Iterator[Record]:
        """Add and yield the stored records of either the `failed` runs or the successful ones."""
        results_path = self.directory / RESULTS_FILENAME
        if not results_path.exists():
            return
        with results_path.open(encoding="utf-8", errors="replace") as file:
            for line in file:
                with suppress(json.JSONDecodeError):  # A killed process may leave a truncated line.
                    record = json.loads(line)
                    if (record["score"] is None) == failed and self._add_record(record):
                        yield record

    def _check_existing_results(self) -> None:
        """An existing sweep may gain seeds or values, but its run spec and sources must not change."""
        plan_path, results_path = self.directory / PLAN_FILENAME, self.directory / RESULTS_FILENAME
        if plan_path.exists():
            existing = Sweep.from_directory(self.directory, self.run_spec["env"])
            if not existing._has_any_score:  # No result is lost, and the cause of the failures may have been fixed.
                results_path.unlink(missing_ok=True)
            elif _to_canonical_json(existing.run_spec) != _to_canonical_json(self.run_spec):
                raise InputError(f"{self.directory} contains a different sweep; choose another --out.")
            elif existing._is_outdated:
                results_path.replace(self.directory / OUTDATED_RESULTS_FILENAME)
                self.has_archived_results = True
            elif path := existing.sources.find_change(self.sources):
                raise InputError(
                    f"Your code has changed since the sweep in {self.directory} ({path}); choose another --out."
                )
            else:
                self.sources = existing.sources
        elif results_path.exists():
            raise InputError(f"{self.directory} contains results without their {PLAN_FILENAME}; choose another --out.")

    def _write_plan(self) -> None:
        plan = {
            _RUN_SPEC_KEY: self.run_spec,
            "grid": self.grid,
            "seeds": len(self.seeds),
            "code": _RELEASED_CODE_DIGEST,
        }
        if self.base_config.has_user_code:
            plan["sources"] = self.sources.digests
        if revision := self.base_config.algorithm.revision:
            plan["revision"] = revision
        write_atomically(self.directory / PLAN_FILENAME, _to_canonical_json(plan).encode())

    def _run_and_record(self, rows_and_seeds: Iterator[tuple[SweepRow, int]], pool: WorkerPool) -> Iterator[Record]:
        """Run each `(row, seed)` on `pool`, append its record to results.jsonl, and yield the record."""
        invalid_results: list[JobResult] = []

        def generate_jobs() -> Iterator[Job]:
            for row, seed in rows_and_seeds:
                try:
                    config = replace(self.build_row_config(row), seed=seed)
                    yield Job.from_config(row.values, config, self.scheduled_changes)
                except InputError as error:
                    base_job = Job.from_config(row.values, replace(self.base_config, seed=seed))
                    invalid_results.append(make_failed_result(base_job, error))

        with (self.directory / RESULTS_FILENAME).open("ab+", buffering=0) as file:
            _terminate_last_line(file)
            # `invalid_results` is complete by the time that the batch has consumed every job.
            for result in chain(pool.run_batch(generate_jobs()), invalid_results):
                # The plan is written first, so that no stored result has an unrecorded dependency.
                if result.score is not None and self.sources.add_digests(result.source_digests, self.directory):
                    self._write_plan()
                record = result.record | {"grid": result.label}
                if result.learning_speed:
                    record["learning_speed"] = result.learning_speed._asdict()
                file.write(f"{json.dumps(record)}\n".encode())
                self._add_record(record)
                if result.score is None and self._first_failure is None:
                    self._first_failure = result
                yield record

    def _add_record(self, record: Record) -> bool:
        """Add `record` to its row. Return False if it is a duplicate, or its row or seed is not in this sweep."""
        self._has_any_score |= record["score"] is not None
        row, seed = self.rows.get(_to_canonical_json(record["grid"])), record["seed"]
        if row is None or seed in row.scores or seed in row.confirmation_scores:
            return False
        if seed not in self.seeds and seed not in self.confirmation_seeds:
            return False
        row.add_record(record, is_confirmation=seed in self.confirmation_seeds)
        return True


def _validate_grid(grid: Mapping[str, list[Any]], config: RunConfig) -> dict[str, list[Any]]:
    """Return `grid` with each value validated against the settings of `config`, and without duplicates."""
    settings = {setting.name: setting for setting in (*config.definition.options, *config.settings)}
    for name in grid:
        if name not in settings:
            raise UnknownNameError("setting", name, settings)
    validated_grid = {}
    for name, values in grid.items():
        # Keyed by repr, because a value may be an unhashable list.
        unique_values = {repr(value): value for value in map(settings[name].validate_value, values)}
        validated_grid[name] = list(unique_values.values())
    return validated_grid


def _terminate_last_line(file: BinaryIO) -> None:
    """Append a newline to `file`, opened in append mode, if its last line was truncated."""
    if file.tell():
        file.seek(-1, os.SEEK_END)
        if file.read(1) != b"\n":
            file.write(b"\n")


def _to_canonical_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _compute_digest(value: Any) -> str:
    return hashlib.sha256(_to_canonical_json(value).encode()).hexdigest()
