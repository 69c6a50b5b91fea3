"""A snapshot as a file, for `rltui watch`. Reading one imports and runs nothing that it names."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from rltui import registry
from rltui.algorithms.base import Algorithm
from rltui.core.metrics.history import EpisodeSeries, EvalResult, History, SettingChange, VisitCounts
from rltui.core.serialization.state_dict import add_prefix, select_prefix
from rltui.core.settings import EnvProperties
from rltui.core.spaces import Spaces
from rltui.core.tasks.definition import EnvDefinition
from rltui.core.tasks.task import Task
from rltui.core.vector.buffers import TimeStep
from rltui.diagnostics.snapshot import Snapshot
from rltui.envs.task_factory import make_task
from rltui.policies.kinds import load_policy
from rltui.run.config import Budget, RunConfig
from rltui.storage import safetensors_io

_TASK_FIELDS = (
    "masked",
    "max_episode_steps",
    "uses_default_time_limit",
    "reward_threshold",
    "missing_threshold_reason",
)


def write_snapshot(path: Path, snapshot: Snapshot) -> None:
    """Write the parts of `snapshot` that the watch screen shows to `path`."""
    config, history, time_step = snapshot.config, snapshot.history, snapshot.time_step
    series = dict(vars(history.episodes))
    metrics = series.pop("metrics")
    record = {
        "name": snapshot.name,
        "state": snapshot.state,
        "error_message": snapshot.error_message,
        "env": config.definition.id,
        "env_args": config.env_args if config.definition.built_in else {},
        "algorithm": [config.algorithm.name, config.algorithm.title],
        "seed": config.seed,
        "budget": snapshot.budget,
        "settings": config.select_applicable(snapshot.settings),
        "scheduled_values": snapshot.scheduled_values,
        "evaluation": snapshot.evaluation,
        "history": {name: value for name, value in vars(history).items() if name != "episodes"},
        "metric_names": list(metrics),  # safetensors does not keep the order of keys.
        "task": {name: getattr(snapshot.task, name) for name in _TASK_FIELDS},
        "spaces": asdict(snapshot.task.spaces),
        "policy_kind": snapshot.policy.kind,
        "time_step": {"episode_return": time_step.episode_return, "step": time_step.step},
    }
    arrays = {
        **add_prefix("policy", snapshot.policy.state_dict()),
        **add_prefix("episodes", series),
        **add_prefix("metrics", metrics),
        **add_prefix("sampled_visits", snapshot.sampled_visits._asdict()),
        "observation": time_step.observation,
    }
    safetensors_io.write_file(path, record, arrays, durable=False)


def read_snapshot(path: Path, task: Task | None = None) -> Snapshot:
    """Read the snapshot at `path`. Pass the `task` of the run's previous snapshot to avoid creating it again."""
    record, arrays = safetensors_io.read_file(path)
    with safetensors_io.convert_parse_errors(path):
        task = task or _load_task(record)
        budget, settings, (name, title) = Budget(*record["budget"]), record["settings"], record["algorithm"]
        algorithm = registry.get_algorithms().get(name) or Algorithm(name, title, "")
        metrics = {name: arrays[f"metrics.{name}"] for name in record["metric_names"]}
        history_fields = record["history"] | {
            "episodes": EpisodeSeries(metrics=metrics, **select_prefix("episodes", arrays)),
            "evaluations": tuple(map(EvalResult.from_json, record["history"]["evaluations"])),
            "changes": tuple(map(SettingChange.from_json, record["history"]["changes"])),
        }
        return Snapshot(
            name=record["name"],
            state=record["state"],
            config=RunConfig(task.definition, algorithm, "", settings, record["env_args"], record["seed"], budget),
            task=task,
            budget=budget,
            settings=settings,
            scheduled_values=record["scheduled_values"],
            history=History(**history_fields),
            evaluation=record["evaluation"] and EvalResult.from_json(record["evaluation"]),
            policy=load_policy(record["policy_kind"], task.spaces, select_prefix("policy", arrays)),
            sampled_visits=VisitCounts(**select_prefix("sampled_visits", arrays)),
            time_step=TimeStep(arrays["observation"], **record["time_step"]),
            error_message=record["error_message"],
        )


def _load_task(record: Any) -> Task:
    """Only a built-in environment gets a backend. Any other would run the user's code."""
    spaces, fields, env_id = Spaces.from_json(record["spaces"]), record["task"], record["env"]
    if env_id in registry.get_env_definitions():
        definition = registry.get_env_definition(env_id, record["env_args"])
        return replace(make_task(definition, record["env_args"], fields["masked"], spaces), **fields)
    return Task(
        EnvDefinition(env_id, env_id.rpartition(":")[2], "", "", EnvProperties()), spaces, None, False, **fields
    )
