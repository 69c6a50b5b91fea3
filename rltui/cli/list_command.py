"""`rltui list`. The keys of each record are those that `--json` prints."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rltui import registry
from rltui.cli.output import print_error, print_json, print_table
from rltui.core.errors import InputError
from rltui.core.settings import serialize_value
from rltui.run.config import get_settings
from rltui.storage import paths, run_ipc
from rltui.storage.summary import AgentSummary
from rltui.utils.formatting import format_number

Records = Iterator[dict[str, Any]]

# The table headings that differ from their record keys.
_HEADINGS = {"solved_at": "reward threshold", "place": "launch mode", "folder": "directory"}


def run_list(options: Namespace) -> None:
    """Print the listing `options.what`, as a table or as JSON Lines."""
    if (options.what == "settings") != bool(options.algorithm):
        raise InputError("ALGO is required by `rltui list settings ALGO`, and accepted by no other listing.")
    list_records, columns = _LISTINGS[options.what]
    records = list(list_records(options))
    if options.json:
        for record in records:
            print_json(record)
    else:
        headings = [_HEADINGS.get(column, column) for column in columns]
        rows = [[_format_cell(record[column]) for column in columns] for record in records]
        print_table(headings, rows, right_aligned=("steps", "score", "reward threshold"))


def _format_cell(value: Any) -> str:
    if value is None:
        return "-"
    if type(value) is int:  # Not isinstance, which would include bool.
        return f"{value:,}"
    return format_number(value, 4) if isinstance(value, float) else str(value)


def _list_environments(_options: Namespace) -> Records:
    algorithms = registry.get_algorithms()
    for definition in registry.get_env_definitions().values():
        compatible_names = [
            name for name, algorithm in algorithms.items() if not registry.get_incompatibility(definition, algorithm)
        ]
        yield {
            "id": definition.id,
            "observations": "continuous" if definition.properties.continuous_observations else "discrete",
            "actions": "continuous" if definition.properties.continuous_actions else "discrete",
            "solved_at": definition.reward_threshold,
            "arguments": " ".join(option.name for option in definition.options),
            "about": definition.description,
            "algorithms": compatible_names,
        }


def _list_algorithms(_options: Namespace) -> Records:
    for algorithm in registry.get_algorithms().values():
        yield {
            "name": algorithm.name,
            "title": algorithm.title,
            "learns": algorithm.family,
            "about": algorithm.description,
        }


def _list_settings(options: Namespace) -> Records:
    for setting in get_settings(registry.get_algorithm(options.algorithm)):
        yield {
            "name": setting.name,
            "values": setting.allowed_values,
            "default": serialize_value(setting.default),
            "live": setting.live,
            "help": setting.help,
        }


def _list_lessons(_options: Namespace) -> Records:
    from rltui.lessons.lesson import load_course

    for number, lesson in enumerate(load_course(), 1):
        yield {"number": number, "name": lesson.name, "title": lesson.title, "about": lesson.about, "path": lesson.path}


def _list_agents(_options: Namespace) -> Records:
    summary_keys = ("name", "path", "env", "algorithm", "seed", "steps", "episodes", "score", "solved")
    for entry in paths.list_agents():
        if entry.summary is None:
            print_error(f"{entry.path}: {entry.error_message}")
        else:
            yield {key: getattr(entry.summary, key) for key in summary_keys} | {"kind": entry.kind}


def _list_runs(_options: Namespace) -> Records:
    """Yield this user's live runs, then the ended runs of the working directory."""
    live_paths = run_ipc.list_running()
    for path in live_paths:
        if status := run_ipc.read_status(path):
            yield {"name": path.stem, "running": True, **status, "path": path}
    for path in paths.list_newest_first(paths.get_autosaves_directory()):
        if path not in live_paths and (summary := paths.read_entry(path, "autosave").summary):
            error_message = run_ipc.read_error(path)
            yield {
                "name": path.stem,
                "running": False,
                "state": "crashed" if error_message is not None else _get_end_state(summary),
                "error": error_message,
                "place": None,
                "folder": os.fspath(Path.cwd()),
                "env": summary.env,
                "algorithm": summary.algorithm,
                "steps": summary.steps,
                "score": summary.score,
                "path": summary.path,
            }


def _get_end_state(summary: AgentSummary) -> str:
    if summary.finished:
        return "finished"
    return "killed" if run_ipc.was_killed(summary.path) else "stopped"


# For each listing, the function that yields its records and the keys that its table shows.
_LISTINGS: dict[str, tuple[Callable[[Namespace], Records], tuple[str, ...]]] = {
    "envs": (_list_environments, ("id", "observations", "actions", "solved_at", "arguments")),
    "algorithms": (_list_algorithms, ("name", "learns", "about")),
    "settings": (_list_settings, ("name", "values", "help")),
    "agents": (_list_agents, ("name", "kind", "env", "algorithm", "steps", "score", "path")),
    "lessons": (_list_lessons, ("number", "name", "about")),
    "runs": (_list_runs, ("name", "state", "place", "env", "algorithm", "steps", "score", "folder")),
}
