"""The number of processes that step a run's environments."""

import multiprocessing

from rltui.core import limits
from rltui.core.tasks.env_ids import OBJECT_PREFIX
from rltui.run.config import RunConfig
from rltui.utils import system

MIN_SECONDS_PER_WORKER = 0.0015  # Of each vector step. A smaller share gains little over the cost of sending it.
BUILT_IN_WORKERS = 4  # For the robots, whose steps are not measured. Each worker takes about 100 MB.


def select_worker_count(config: RunConfig) -> int:
    """Return `config.jobs`, or by default as many as a slow environment can use. 1 means no workers."""
    definition, requested_count, num_envs = config.definition, config.jobs, config.params.get("copies", 1)
    if requested_count is None:
        useful_count = int(num_envs * definition.step_seconds / MIN_SECONDS_PER_WORKER)
        if definition.built_in and definition.is_high_dimensional:
            useful_count = BUILT_IN_WORKERS
        # An object may rely on state in this process, and the workers of a sweep already use every core.
        is_portable = OBJECT_PREFIX not in definition.id and multiprocessing.parent_process() is None
        requested_count = max(min(useful_count, system.get_core_count()), 1) if is_portable else 1
    return min(requested_count, num_envs, limits.get_max_workers() or requested_count)
