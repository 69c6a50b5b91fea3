"""`rltui reproduce`."""

from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from rltui.cli.exit_status import EXIT_FAILURE
from rltui.cli.output import print_line
from rltui.cli.progress import show_progress
from rltui.core.errors import DivergedError
from rltui.core.serialization.plugin_state import CHECKSUM_SUFFIX
from rltui.core.serialization.state_dict import add_prefix
from rltui.run.callbacks import ProgressCallback
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.storage import agent_file, paths
from rltui.storage.agent_file import AgentFile
from rltui.utils.formatting import format_number


def run_reproduce(options: Namespace) -> int:
    """Retrain the agent in `options.file` from its seed. Return 0 if the result is identical, and 1 otherwise."""
    file = AgentFile(paths.require_agent(options.file))
    original = file.resume_run(options.allowed_env)
    rerun = _retrain_run(original)

    differing_keys = _find_differing_keys(original, rerun)
    is_identical = not differing_keys and rerun.episodes == original.episodes
    if is_identical:
        seed, change_count = original.config.seed, len(original.changes)
        print_line(f"Identical after {original.steps:,} steps from seed {seed} and {change_count} changes.")
    else:
        original_score, rerun_score = (format_number(run.evaluate_policy().value, 4) for run in (original, rerun))
        names = ", ".join(key.partition(":")[0] for key in differing_keys[:3]) or "the number of episodes"
        print_line(
            f"Not identical: it scored {original_score}, and the rerun scores {rerun_score}. They differ in {names}."
        )
    print_line(_describe_version_changes(file.record["versions"]))
    return 0 if is_identical else EXIT_FAILURE


def _retrain_run(original: Run) -> Run:
    rerun = Run(original.config.with_step_budget(original.steps), original.task.spaces, original.changes)
    if original.diverged:
        rerun.budget = rerun.budget.add_offset(1, 0)
    with show_progress("reproduce") as report_progress, suppress(DivergedError):
        callback = ProgressCallback(
            lambda _: report_progress(rerun.steps / max(original.steps, 1), f"step {rerun.steps:,}")
        )
        TrainingLoop(rerun, [callback]).run_to_end()
    return rerun


def _find_differing_keys(original: Run, rerun: Run) -> list[str]:
    """Return the keys of the policy and learner arrays that differ. Checksums never repeat, so they are skipped."""
    expected, actual = (
        add_prefix("policy", run.get_policy().arrays) | run.learner.state_dict() for run in (original, rerun)
    )
    return [
        key
        for key, array in expected.items()
        if not key.endswith(CHECKSUM_SUFFIX) and not np.array_equal(actual.get(key, ()), array, equal_nan=True)
    ]


def _describe_version_changes(saved_versions: Mapping[str, Any]) -> str:
    changes = [
        f"{name} was {saved_versions.get(name)!s:.60}, and is {version}"
        for name, version in agent_file.get_versions().items()
        if saved_versions.get(name) != version
    ]
    return f"Differences: {'; '.join(changes)}." if changes else "The machine and the versions are the same."
