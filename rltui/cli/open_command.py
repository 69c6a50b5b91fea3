"""`rltui open`."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from rltui import registry
from rltui.cli.app_launcher import DEFAULT_ENV_ID, launch_playground, require_terminal
from rltui.cli.background import take_over_run
from rltui.cli.run_options import add_user_code, build_config_with_notice, create_run, read_run_spec, resume_run
from rltui.storage import autosave, paths, run_ipc
from rltui.tui.state.playground_state import StartupOptions


def run_open(options: Namespace) -> int:
    """Open the playground on `options.env`: a sweep directory, a saved or running agent, or an environment."""
    run_spec = read_run_spec(options)
    if "env" in run_spec and os.path.isfile(Path(run_spec["env"], "sweep.json")):  # noqa: PTH113
        startup = _prepare_sweep(Path(run_spec["env"]), options.allowed_env)
    elif agent_path := _resolve_agent_path(run_spec):
        del run_spec["env"]
        run = resume_run(agent_path, run_spec, options.allowed_env, options.jobs)
        startup = StartupOptions(replace(run.config, params=run.settings), run, agent_path)
    else:
        startup = _prepare_new_run(add_user_code({"env": DEFAULT_ENV_ID} | run_spec, options), options.jobs)
    startup = replace(startup, start=options.start, speed=options.speed, allowed_env=options.allowed_env)
    return launch_playground(startup, options)


def _prepare_sweep(directory: Path, allowed_env: str | None) -> StartupOptions:
    from rltui.experiments.sweep import Sweep

    sweep = Sweep.from_directory(directory, allowed_env)
    return StartupOptions(sweep.base_config, sweep=sweep)


def _prepare_new_run(run_spec: dict[str, Any], jobs: int | None) -> StartupOptions:
    # A config cannot hold scheduled changes, so only a spec that has some needs its run created here.
    run = create_run(run_spec, jobs) if "changes" in run_spec else None
    config = run.config if run else build_config_with_notice(run_spec, jobs)
    return StartupOptions(config, run, resumable_autosave=autosave.find_latest_autosave())


def _resolve_agent_path(run_spec: dict[str, Any]) -> Path | None:
    """Return the agent file that `run_spec["env"]` names, if any. A built-in environment's name takes precedence."""
    name = run_spec.get("env")
    if name is None or "algorithm" in run_spec or registry.find_built_in_env(name):
        return None
    if run_ipc.find_running(name):
        require_terminal()  # Fail before the handover stops the process that owns the run.
        return take_over_run(name) or paths.require_agent(name)
    return paths.require_agent(name) if name.endswith(paths.SUFFIX) else paths.find_agent(name)
