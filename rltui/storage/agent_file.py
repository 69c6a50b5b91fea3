"""Saving a run to an agent file, and loading it. docs/file-format.md describes the format."""

import hashlib
import json
import platform
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rltui import registry
from rltui.core.errors import FileError, InputError, OverwriteError
from rltui.core.jit.decorators import get_processor_name
from rltui.core.metrics.history import EvalResult, SettingChange, VisitCounts
from rltui.core.serialization.state_dict import StateDict, add_prefix, select_prefix
from rltui.core.settings import SettingValues
from rltui.core.spaces import Spaces
from rltui.core.tasks.definition import EnvDefinition
from rltui.core.tasks.env_ids import format_code_options, is_code_reference, split_env_name
from rltui.core.tasks.env_source import add_wrappers, split_env_source
from rltui.envs.task_factory import make_task
from rltui.policies.base import Policy
from rltui.run.checkpoints import Checkpoint, load_checkpoints, load_saved_policy
from rltui.run.config import SEED, Budget, RunConfig, fill_defaults, require_compatible, validate_env_args
from rltui.run.evaluation import Evaluator
from rltui.run.run import Run
from rltui.storage import safetensors_io
from rltui.storage.safetensors_io import convert_parse_errors
from rltui.storage.summary import read_summary

# Together with the setting changes, these fields of a record determine the run.
IDENTITY_KEYS = ("env", "env_args", "algorithm", "params", "seed", "run_id")


class AgentContents(NamedTuple):
    """What an agent file holds: the JSON `record` and the `arrays`."""

    record: dict[str, Any]
    arrays: StateDict


def save_run(run: Run, path: Path, overwrite: bool = False) -> None:
    """Write `run` to `path`. `overwrite` is as for `write_agent`."""
    write_agent(path, serialize_run(run), overwrite)


def serialize_run(run: Run) -> AgentContents:
    """Return the file contents for `run`. They are views, valid only until its next step."""
    config, evaluation, state = run.config, run.latest_evaluation, run.state_dict()
    arrays = {key: value for key, value in state.items() if isinstance(value, np.ndarray)}
    record = {
        **_get_identity(run),
        "plugin": Path(config.algorithm.plugin_path).name,
        "preset": config.preset,
        "reward_threshold": config.reward_threshold,
        "masked": run.task.masked,
        "spaces": asdict(run.task.spaces),
        "versions": get_versions(),
        **{key: value for key, value in state.items() if key not in arrays},
        # Derived from the state, so that a listing needs no arrays.
        "steps": run.steps,
        "episodes": run.episodes,
        "finished": run.finished,
        "failed": run.failed or run.diverged,
        "latest_evaluation": evaluation,
        "solved": bool(evaluation and run.is_solved_by(evaluation)),
    }
    return AgentContents(record, arrays | add_prefix("initial_policy", config.initial_policy_state or {}))


def write_agent(path: Path, contents: AgentContents, overwrite: bool = False) -> None:
    """Write `contents` to `path`.

    Raises:
        OverwriteError: `overwrite` is False, and `path` holds anything but an earlier state of the same run, or
            the run has crashed or diverged since that state.
    """
    record, arrays = contents
    try:
        safetensors_io.write_file(path, record, arrays, overwrite or _is_earlier_state(path, record))
    except FileExistsError:
        if record.get("failed"):
            raise OverwriteError(path, "already exists, and this run has crashed or diverged") from None
        raise OverwriteError(path, "already exists, and is not an earlier state of this agent") from None


def would_replace_another(path: Path, run: Run) -> bool:
    """Return whether saving `run` to `path`, at the end of its budget, would raise `OverwriteError`."""
    final_record = _get_identity(run) | {"changes": run.changes, "steps": run.budget.steps}
    return path.exists() and not _is_earlier_state(path, final_record)


@cache
def get_versions() -> dict[str, str]:
    """Return the library versions and the machine type, on which exact reproduction depends."""
    libraries = {name: version(name) for name in ("rltui", "gymnasium", "numba", "numpy", "torch")}
    return libraries | {
        "python": platform.python_version(),
        "machine": f"{platform.system()} {platform.machine()} {get_processor_name()}",
    }


class AgentFile:
    """The verified contents of the agent file at `path`. Reading it imports and runs nothing that it names.

    Where a method takes `env`, that replaces the file's environment. It is how the user allows one that is code.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record, self._arrays = safetensors_io.read_file(path)
        self.summary = read_summary(path, self.record)
        with convert_parse_errors(path):
            self._state = self.record | self._arrays
            self.masked = bool(self.record["masked"])
            self.spaces = Spaces.from_json(self.record["spaces"])
            self.changes = [SettingChange.from_json(change) for change in self.record["changes"]]
            self.settings = {**self.record["params"], **{change.name: change.value for change in self.changes}}

    def load_policy(self, best: bool = False) -> Policy:
        """Load the last policy or, with `best`, the checkpoint with the highest score."""
        with convert_parse_errors(self.path):
            return load_saved_policy(self._state, "best" if best else "policy", self.spaces)

    def load_checkpoints(self) -> list[Checkpoint]:
        """Load the checkpoints, oldest first."""
        with convert_parse_errors(self.path):
            return load_checkpoints(self._state, self.spaces)

    def load_visit_counts(self) -> VisitCounts:
        """Load the sample of training observations."""
        with convert_parse_errors(self.path):
            reservoir = self._arrays["env.metrics.statistics.observation_reservoir"].reshape(-1, len(self.spaces.axes))
            if not np.isfinite(reservoir).all():
                raise ValueError("observation_reservoir must be finite")
            return VisitCounts.from_sample(reservoir, self.summary.steps)

    def copy_to(self, path: Path, overwrite: bool) -> None:
        """Write the agent to `path` in the current format. `overwrite` is as for `save_run`."""
        write_agent(path, AgentContents(self.record, self._arrays), overwrite)

    def create_evaluator(self, env: registry.EnvSource | None = None, trust_threshold: bool = True) -> Evaluator:
        """Create an evaluator for the file's task. It needs no learner, and so neither torch nor a plugin.

        Without `trust_threshold`, the file's own reward threshold applies only if the environment never has one.
        """
        with convert_parse_errors(self.path):
            definition, env_args = self.load_environment(env, sampled=False)
            task = make_task(definition, env_args, self.settings["action_mask"], self.spaces)
            task = task.extend_time_limit(int(self.record["max_episode_steps"]))
            threshold = self._get_reward_threshold()
            never_had_threshold = task.reward_threshold is None and not task.missing_threshold_reason
            if threshold is not None and (trust_threshold or never_had_threshold):
                task = replace(task, reward_threshold=threshold)
            latest = self.record["latest_evaluation"]
            return Evaluator(task, longest_episode=EvalResult.from_json(latest).longest_episode if latest else 0)

    def load_config(self, env: registry.EnvSource | None = None) -> RunConfig:
        """Validate and return the config that the run started with, with its current budget."""
        record = self.record
        with convert_parse_errors(self.path):
            definition, env_args = self.load_environment(env)
            if record["plugin"] and record["algorithm"] not in registry.get_algorithms():
                raise FileError(
                    self.path,
                    "was trained by a plugin, and a file may not run code by itself; "
                    f"to allow it, pass --plugin {record['plugin']!s:.80} (plugin=... in Python)",
                )
            algorithm = registry.get_algorithm(record["algorithm"])
            require_compatible(definition, algorithm)
            return RunConfig(
                definition=definition,
                algorithm=algorithm,
                preset=str(record["preset"]),
                params=fill_defaults(algorithm, record["params"]),
                env_args=env_args,
                seed=SEED.validate_value(record["seed"]),
                budget=Budget.from_json(record["budget"]),
                reward_threshold=self._get_reward_threshold(),
                initial_policy_state=select_prefix("initial_policy", self._arrays) or None,
            )

    def resume_run(self, env: registry.EnvSource | None = None, jobs: int | None = None) -> Run:
        """Reconstruct the run exactly as it was saved. `jobs` is as for `RunConfig.with_jobs`."""
        config = self.load_config(env).with_jobs(jobs)
        with convert_parse_errors(self.path):
            run = Run(config, self.spaces)
            run.load_state_dict(self._state)
            run.run_id = _get_run_id(self.record)
        return run

    def load_environment(
        self, env: registry.EnvSource | None, sampled: bool = True
    ) -> tuple[EnvDefinition, SettingValues]:
        """Return the definition and the arguments of the environment. `sampled` is as for `get_env_definition`."""
        name, env_args = self.summary.env, self.record["env_args"]
        saved_base, saved_wrappers = split_env_name(name)
        base, wrappers = split_env_source(env or "")
        # An argument can name code too, for an environment that wraps another.
        has_code_argument = not registry.find_built_in_env(saved_base) and ":" in str(list(env_args.values()))
        lacks_base = not base and (is_code_reference(saved_base) or has_code_argument)
        if lacks_base or (not wrappers and any(map(is_code_reference, saved_wrappers))):
            raise FileError(
                self.path,
                f"was trained on {name}, and a file may not run code by itself; to allow it, pass "
                f"{format_code_options(name)} (env=...{', wrappers=...' if saved_wrappers else ''} in Python)",
            )
        source = add_wrappers(base or saved_base, wrappers or saved_wrappers)
        definition = registry.get_env_definition(source, env_args, sampled)
        if not base and split_env_name(definition.id)[0] != saved_base:  # A short name must not match another one.
            raise FileError(
                self.path, f"was trained on {name}, which is not registered; name its module with --env MODULE:{name}"
            )
        return definition, validate_env_args(definition, env_args)

    def _get_reward_threshold(self) -> float | None:
        threshold = self.record["reward_threshold"]
        return None if threshold is None else float(threshold)


def _is_earlier_state(path: Path, new_record: Any) -> bool:
    """Return whether the run in `new_record` passed through the state at `path`, so that replacing it loses nothing."""

    def get_inputs(record: Any, steps: int) -> Any:
        changes = [change for change in record["changes"] if change[0] < steps]
        return json.loads(json.dumps([changes, *(record[key] for key in IDENTITY_KEYS)]))  # Tuples become lists.

    try:
        old_record = safetensors_io.read_record(path)
        steps = old_record["steps"]
        if new_record.get("failed") and not old_record.get("failed"):
            return False
        if not old_record["plugin"]:  # An older file lacks the settings that have been added since.
            old_record["params"] = fill_defaults(registry.get_algorithm(old_record["algorithm"]), old_record["params"])
        if new_record["run_id"]:
            old_record["run_id"] = _get_run_id(old_record)
        return steps <= new_record["steps"] and get_inputs(old_record, steps) == get_inputs(new_record, steps)
    except (InputError, LookupError, TypeError):
        return False


def _get_run_id(record: Any) -> str:
    """Return the `run_id` of `record`, or derive one: rltui 0.1.0 stored none for a registered environment."""
    return record["run_id"] or hashlib.sha256(repr(record["train_seconds"]).encode()).hexdigest()[:16]


def _get_identity(run: Run) -> dict[str, Any]:
    config, env_id = run.config, run.config.definition.id
    has_external_inputs = config.has_user_code or config.initial_policy_state
    return {
        "env": env_id,
        "env_args": dict(config.env_args),
        "algorithm": config.algorithm.name,
        "params": dict(config.params),
        "seed": config.seed,
        "run_id": run.run_id if has_external_inputs else None,
    }
