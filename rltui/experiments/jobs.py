"""One run as picklable data, which a worker process or another machine can execute."""

import json
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from rltui import registry
from rltui.core.errors import DivergedError, InputError, RunError, format_error
from rltui.core.metrics.history import SettingChange
from rltui.core.settings import SettingValues
from rltui.core.tasks.definition import EnvDefinition
from rltui.core.tasks.env_ids import OBJECT_PREFIX, WRAPPER_SEPARATOR
from rltui.experiments.curves import LearningCurve, LearningSpeed, compute_learning_curve, measure_learning_speed
from rltui.experiments.source_bundle import SourceBundle, prepend_root
from rltui.policies.networks.factories import get_network_reference, register_network
from rltui.run.config import RunConfig
from rltui.utils import source_tracker, user_modules
from rltui.utils.file_digests import Digests


@dataclass(frozen=True)
class Job:
    """A run, with its environment and algorithm given by name."""

    label: Any  # Returned with the result.
    env: str
    algorithm: str
    plugin: str  # The plugin's path, or empty for a built-in algorithm.
    config_fields: SettingValues  # The other fields of the RunConfig.
    scheduled_changes: tuple[SettingChange, ...] = ()
    has_user_code: bool = False
    network: str = ""  # A reference to the user's network factory.
    bundle: SourceBundle | None = None  # The user's files, for a remote worker.
    source_paths: dict[str, str] = field(default_factory=dict)  # In `bundle`, of the files in `env` and `network`.

    @classmethod
    def from_config(cls, label: Any, config: RunConfig, scheduled_changes: Iterable[SettingChange] = ()) -> "Job":
        """Create the job that trains `config`, applying `scheduled_changes` on the way."""
        if OBJECT_PREFIX in config.definition.id:
            raise InputError("An environment given as a function cannot be sent to a worker; put it in a file.")
        fields = {
            name: value for name, value in vars(config.with_jobs(1)).items() if name not in ("definition", "algorithm")
        }
        algorithm = config.algorithm
        env, changes = config.definition.id, tuple(scheduled_changes)
        network = get_network_reference(config.params.get("network", ""))
        return cls(label, env, algorithm.name, algorithm.plugin_path, fields, changes, config.has_user_code, network)

    def attach_bundle(self, bundle: SourceBundle) -> "Job":
        """Return a copy that includes `bundle`, and the resolved paths of the files that it names."""
        sources = (name.rpartition(":")[0] for name in (*self.env.split(WRAPPER_SEPARATOR), self.network))
        paths = {source: str(Path(source).expanduser().resolve()) for source in sources if source.endswith(".py")}
        return replace(self, bundle=bundle, source_paths=paths)

    def relocate_name(self, name: str, root: Any) -> str:
        """Return `name`, the environment or the network, with each of its files under the bundle's `root`."""
        references = (part.rpartition(":") for part in name.split(WRAPPER_SEPARATOR))
        return WRAPPER_SEPARATOR.join(
            f"{prepend_root(root, self.source_paths[source]) if source in self.source_paths else source}{colon}{member}"
            for source, colon, member in references
        )


@dataclass(frozen=True)
class JobResult:
    """The result of the job with `label`, which may be a failure."""

    label: Any
    record: dict[str, Any]  # As `rltui train --json` prints it. After a failure, it has "error" and no score.
    curve: LearningCurve | None = None
    learning_speed: LearningSpeed | None = None
    is_input_error: bool = False
    source_digests: Digests = field(default_factory=dict)  # Of the files that the user's code has used.

    @property
    def score(self) -> float | None:
        """The final score, or None if the run failed."""
        return self.record["score"]

    @property
    def all_failed_error(self) -> InputError | RunError:
        """The error to raise when every job has failed as this one did."""
        message = self.record["error"]
        return InputError(message) if self.is_input_error else RunError(f"Every run failed. {message}")


def make_failed_result(job: Job, error: BaseException) -> JobResult:
    """Return the result of `job` failing with `error`."""
    record = {
        "env": job.env,
        "algorithm": job.algorithm,
        "seed": job.config_fields["seed"],
        "params": dict(job.config_fields["params"]),
        "steps": 0,
        "episodes": 0,
        "train_seconds": 0.0,
        "score": None,
        "cut_at": None,
        "solved": False,
        "error": "The values diverged." if isinstance(error, DivergedError) else format_error(error),
    }
    return JobResult(job.label, record, is_input_error=isinstance(error, InputError))


def run_job(job: Job) -> JobResult:
    """Train and evaluate `job` on a worker. A failure is returned, not raised, so that the other jobs continue."""
    if job.bundle is None:
        result = _train_job(job, job.env, job.plugin, job.network)
        return replace(result, source_digests=source_tracker.get_digests()) if job.has_user_code else result
    try:
        with job.bundle.activate() as root:
            env, network = job.relocate_name(job.env, root), job.relocate_name(job.network, root)
            result = _train_job(job, env, job.plugin and str(prepend_root(root, job.plugin)), network)
            return replace(result, source_digests=job.bundle.get_client_digests(root))
    except RunError as error:
        return make_failed_result(job, error)


def _train_job(job: Job, env: str, plugin: str, network: str) -> JobResult:
    # These import numba, which the parent process does not need.
    from rltui.run.result import summarize_result
    from rltui.run.run import Run
    from rltui.run.training_loop import TrainingLoop

    try:
        if network:
            register_network(network)
        with closing(Run(_build_job_config(job, env, plugin), scheduled_changes=job.scheduled_changes)) as run:
            TrainingLoop(run, final_evaluation=True).run_to_end()
    except (Exception, SystemExit) as error:
        return make_failed_result(job, error)
    record, history = summarize_result(run) | {"env": job.env}, run.get_history()
    learning_speed = measure_learning_speed(history, run.evaluate_policy().value)
    return JobResult(job.label, record, compute_learning_curve(history), learning_speed)


def _build_job_config(job: Job, env: str, plugin: str) -> RunConfig:
    env_args = job.config_fields["env_args"]
    source_tracker.track_file_names(env_args.values(), [Path.cwd()])
    algorithm = registry.register_plugin(Path(plugin)) if plugin else registry.get_algorithm(job.algorithm)
    definition = _load_environment(env, json.dumps(env_args, default=str), user_modules.get_code_version())
    return RunConfig(definition, algorithm, **job.config_fields)


@lru_cache(maxsize=8)
def _load_environment(name: str, env_args_json: str, _code_version: int) -> EnvDefinition:
    return registry.get_env_definition(name, json.loads(env_args_json))
