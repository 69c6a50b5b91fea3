"""Building a new or resumed run from the command line and a config file."""

import sys
import threading
import tomllib
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltui import registry
from rltui.cli.output import print_notice
from rltui.core.errors import FileError, InputError
from rltui.core.parsing import parse_toml
from rltui.core.tasks.env_ids import join_env_name, split_env_name
from rltui.policies.networks.factories import register_network
from rltui.run.config import Budget, RunConfig
from rltui.run.run_spec import RUN_SPEC_TYPES, build_config, build_scheduled_changes, validate_run_spec
from rltui.utils import text_files

if TYPE_CHECKING:
    from rltui.run.run import Run

NOTICE_DELAY_SECONDS = 1
NEW_RUN_ONLY_KEYS = ("env", "algorithm", "preset", "seed", "env_args", "solved_at", "changes")


def read_config_file(path: Path) -> dict[str, Any]:
    """Read and validate the run spec in the TOML file at `path`."""
    try:
        run_spec = parse_toml(text_files.read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FileError(path, f"is not valid TOML: {error}") from None
    try:
        validate_run_spec(run_spec)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return run_spec


def read_run_spec(options: Namespace) -> dict[str, Any]:
    """Return the run spec in the file `options.config`, overridden by the other `options`, without unset keys."""
    run_spec = read_config_file(Path(options.config)) if options.config else {}
    if options.steps is not None or options.episodes is not None:  # Replaces the file's budget, in either unit.
        run_spec |= {"steps": None, "episodes": None}
    for key, value_type in RUN_SPEC_TYPES.items():
        override = getattr(options, key, None)
        if value_type is dict:
            run_spec[key] = run_spec.get(key, {}) | dict(override or {})
        elif override is not None:
            run_spec[key] = override
    return {key: value for key, value in run_spec.items() if value is not None and value != {}}


def read_new_run_spec(options: Namespace) -> dict[str, Any]:
    """Return `read_run_spec(options)`, and raise `InputError` unless it has both "env" and "algorithm"."""
    run_spec = read_run_spec(options)
    if not {"env", "algorithm"} <= run_spec.keys():
        raise InputError("Name an environment and an algorithm, as in `rltui train CartPole-v1 dqn`.")
    return add_user_code(run_spec, options)


def add_user_code(run_spec: dict[str, Any], options: Namespace) -> dict[str, Any]:
    """Return the spec of a new run with the wrappers and the network of `options`. Its own wrappers are replaced."""
    if options.wrappers:
        run_spec = run_spec | {"env": join_env_name(split_env_name(run_spec["env"])[0], options.wrappers)}
    if options.network:
        run_spec = run_spec | {"params": run_spec.get("params", {}) | {"network": register_network(options.network)}}
    return run_spec


def build_config_with_notice(run_spec: dict[str, Any], jobs: int | None = None) -> RunConfig:
    """Build the config for `run_spec`, and print a notice if inspecting a custom environment is slow."""
    message = f"Inspecting {run_spec['env']} to measure its observation ranges…"
    notice_timer = threading.Timer(NOTICE_DELAY_SECONDS, print_notice, [message])
    if not registry.find_built_in_env(run_spec["env"]) and sys.__stderr__ and sys.__stderr__.isatty():
        notice_timer.start()
    try:
        return build_config(run_spec).with_jobs(jobs)
    finally:
        notice_timer.cancel()


def create_run(run_spec: dict[str, Any], jobs: int | None) -> "Run":
    """Create an untrained run from `run_spec`, including its scheduled setting changes."""
    from rltui.run.run import Run

    config = build_config_with_notice(run_spec, jobs)
    return Run(config, scheduled_changes=build_scheduled_changes(run_spec, config))


def resume_run(path: Path, run_spec: dict[str, Any], allowed_env: str | None, jobs: int | None) -> "Run":
    """Resume a saved run.

    Args:
        path: The agent file.
        run_spec: The "params" to change, and the "steps" or "episodes" to add to the budget.
        allowed_env: The value of `--env`: a code reference that the file is allowed to import.
        jobs: The value of `--jobs`.

    Raises:
        InputError: `run_spec` has one of `NEW_RUN_ONLY_KEYS`.
    """
    from rltui.storage.agent_file import AgentFile

    for key in NEW_RUN_ONLY_KEYS:
        if key in run_spec:
            raise InputError(f"A saved agent keeps its {key}; omit that option, or start a new run.")
    run = AgentFile(path).resume_run(allowed_env, jobs)
    run.change_settings(run_spec.get("params", {}))
    if extra_budget := Budget.from_counts(run_spec.get("steps"), run_spec.get("episodes")):
        run.extend_budget(extra_budget)
    return run
