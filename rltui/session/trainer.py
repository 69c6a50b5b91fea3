"""The state machine of an interactive run: start, pause, single-step, fork and save."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rltui.algorithms.update_trace import UpdateTrace
from rltui.core.errors import InputError, RunError, format_error
from rltui.core.settings import SettingValues
from rltui.core.tasks.task import Task
from rltui.diagnostics.optimal_values import OptimalValues
from rltui.diagnostics.snapshot import Snapshot, TrainerState
from rltui.policies.base import Policy
from rltui.run.config import Budget
from rltui.session.speed_limiter import Speed, SpeedLimiter
from rltui.storage import compaction, paths
from rltui.storage.autosave import Autosave

# The modules that import numba are imported on first use, after the first paint.
if TYPE_CHECKING:
    from rltui.run.run import Run
    from rltui.run.training_loop import TrainingLoop

Result = TypeVar("Result")

CHUNK_SECONDS = 0.004
THROTTLE_SECONDS = 0.02  # The wait between chunks while the run is on schedule.
IDLE_SECONDS = 0.25
POLICY_COPY_BYTES_PER_SECOND = 30e6

logger = logging.getLogger(__name__)


class AutosaveError(RunError):
    """The current run could not be autosaved, so it has been kept open."""


class Trainer:
    """Owns the open run, which trains at `speed`. Its methods are the commands of the `TrainerThread`.

    `warn` receives messages for the user. Where a method takes `discard`, True proceeds even if the current run
    cannot be autosaved, instead of raising `AutosaveError`.
    """

    def __init__(self, speed: Speed, warn: Callable[[str], object]) -> None:
        self.autosave: Autosave | None = None
        self.state: TrainerState = "ready"
        self.error_message = ""
        self.optimal_values_requested = False
        self._speed = speed
        self._warn = warn
        self._loop: TrainingLoop | None = None
        self._rewind_steps = 0
        self._saved_as: Path | None = None
        self._last_trace: tuple[int, UpdateTrace] | None = None  # With the step count after the traced step.
        self._optimal_values_cache: tuple[Task, float, OptimalValues | None] | None = None  # With its task and γ.
        self._policy_copy: Policy | None = None
        self._policy_copy_expiry_time = 0.0

    @property
    def run(self) -> "Run":
        """The open run. Raises `InputError` if there is none."""
        if self.autosave is None:
            raise InputError("No run is open.")
        return self.autosave.run

    @property
    def busy(self) -> bool:
        """Whether `run_chunk` has work to do."""
        return self.state in ("training", "scoring", "rewinding")

    def open_run(
        self, create_run: Callable[[], "Run"], origin: Path | None = None, discard: bool = False, keep: bool = True
    ) -> None:
        """Switch to `create_run()`, which was loaded from `origin`, if given. If it raises, nothing changes.

        With `keep`, the current run is autosaved first.
        """
        from rltui.run.run import EPISODE_RESTARTED_MESSAGE

        if keep:
            self.save_autosave(discard)
        run = create_run()
        dropped_data_warning = origin and compaction.read_resume_warning(origin)
        self.close_run()
        self.autosave, self.error_message = Autosave(run, origin, warn=self._warn), ""
        self._last_trace = self._policy_copy = None
        self._saved_as = origin if origin and origin.parent == paths.get_saves_directory() else None
        self.state = "ready" if run.steps == 0 else "finished" if run.finished else "paused"
        if not run.env.batched_env.backend.episodes_restored:
            self._warn(EPISODE_RESTARTED_MESSAGE)
        if dropped_data_warning:
            self._warn(dropped_data_warning)

    def change_settings(self, create_run: Callable[[], "Run"], changes: SettingValues) -> None:
        """Apply `changes` to live settings. A run without steps is replaced by `create_run()`, so any can differ."""
        if self.autosave and self.run.steps > 0:
            self.run.change_settings(changes)
            return
        was_busy = self.busy
        self.open_run(create_run)
        if was_busy:
            self.start_training()

    def save_autosave(self, discard: bool = False, always: bool = False) -> None:
        """Autosave the run if it has unsaved changes, or `always`."""
        try:
            if self.autosave:
                self.autosave.save_run(always)
        except RunError as error:
            if not discard:
                raise AutosaveError(f"The run could not be autosaved. {error}") from error

    def close_run(self) -> None:
        """Release the run's lock and close its environments, without saving."""
        autosave, state = self.autosave, self.state
        self.autosave, self._loop, self.state = None, None, "ready"  # First, since closing an environment may block.
        if autosave:
            if state != "taken":
                autosave.release_lock(self.error_message)
            autosave.run.close()

    def start_training(self) -> None:
        """Start or resume training. A finished run gets its preset's budget again."""
        self.run.extend_budget(None)
        self.state, self.error_message, self._loop = "training", "", None
        self.set_speed(self._speed)

    def pause_training(self) -> None:
        """Pause, if busy."""
        self.state = "paused" if self.busy else self.state

    def pause_and_autosave(self, always_save: bool = False) -> None:
        """Pause, and autosave if there are unsaved changes or `always_save`."""
        self.pause_training()
        self.save_autosave(always=always_save)

    def toggle_training(self) -> None:
        """Pause if busy, and otherwise start."""
        (self.pause_training if self.busy else self.start_training)()

    def step_once(self, until_update: bool = False) -> None:
        """Pause, and trace one vector step or, with `until_update`, the next one that includes an update."""
        from rltui.diagnostics.step_inspection import inspect_step
        from rltui.run.training_loop import TrainingLoop

        run = self.run
        if self._pause_on_error(lambda: TrainingLoop(run).advance(Budget(run.steps), max_seconds=1)) is False:
            self._warn("An evaluation is due first, and is taking a while. Press again.")
            return
        run.extend_budget(None)
        self.state, self.error_message = "paused", ""
        if trace := self._pause_on_error(lambda: inspect_step(run, until_update)):
            self._last_trace = (run.steps, trace)

    def fork_run(self, steps: int, discard: bool = False) -> None:
        """Keep the run as an autosave, and switch to a new one that is identical up to `steps`."""
        from rltui.run.run import Run

        parent = self.run
        if steps >= parent.steps and self.autosave:
            self.save_autosave(discard, always=True)
            self.autosave.release_lock()
            self.autosave, self._saved_as = Autosave(parent, warn=self._warn), None
            self.pause_training()
            return
        # A run is a pure function of its config and changes, so retraining from step 0 reproduces any step.
        changes = [change for change in parent.changes if change.steps < steps]
        self.open_run(lambda: Run(parent.config, parent.task.spaces, changes), discard=discard)
        self.run.budget, self._rewind_steps, self.state = parent.budget, steps, "rewinding"

    def set_speed(self, speed: Speed) -> None:
        """Limit training to `speed`, but to no less than one vector step per second."""
        self._speed = speed
        if self.autosave:
            run = self.run
            speed = max(speed, run.env.batched_env.num_envs) if isinstance(speed, int) else speed
            preset_budget = run.config.get_preset_config().budget
            self._speed_limiter = SpeedLimiter(speed, preset_budget, Budget(run.steps, run.episodes))

    def set_budget(self, budget: Budget) -> None:
        """Replace the run's budget with `budget`, counted from step 0."""
        self.run.budget = budget
        if self.state == "finished" and not self.run.finished:
            self.state = "paused"

    def save_agent(self, path: Path, overwrite: bool) -> None:
        """Save the run to `path`. With `overwrite`, a different agent there is replaced."""
        from rltui.storage import agent_file

        self.run.evaluate_if_fast()
        agent_file.save_run(self.run, path, overwrite)
        self._saved_as = path
        if self.autosave:
            self.autosave.mark_superseded(path)

    def run_chunk(self) -> float:
        """Do up to CHUNK_SECONDS of work. Returns the seconds that the thread may then wait for a command."""
        if self.autosave is None:
            return IDLE_SECONDS
        # Not a callback of the loop, because a paused run must be saved and answer handover requests too.
        try:
            if self.state != "taken" and self.autosave.save_if_due(self.state, self.error_message):
                self.autosave.release_lock()
                self.state = "taken"
        except Exception as error:
            self._warn(f"Autosave failed. {format_error(error)}")
        if not self.busy:
            return IDLE_SECONDS
        return self._pause_on_error(self._advance_rewind if self.state == "rewinding" else self._advance_training) or 0

    def take_snapshot(self) -> Snapshot | None:
        """Return a snapshot of the open run, if there is one."""
        if self.autosave is None:
            return None
        run, last_trace = self.run, self._last_trace
        return replace(
            Snapshot.from_run(run, self.autosave.name, self.state, self.error_message, self._get_policy_copy()),
            saved_as=self._saved_as,
            update_trace=last_trace[1] if last_trace and last_trace[0] == run.steps else None,
            optimal_values=self.get_optimal_values() if self.optimal_values_requested else None,
        )

    def get_optimal_values(self) -> OptimalValues | None:
        """Return the task's optimal values at the current γ, or None if they cannot be computed."""
        task, gamma, cache = self.run.task, self.run.settings.get("gamma", 1.0), self._optimal_values_cache
        if cache is None or cache[0] is not task or cache[1] != gamma:
            cache = self._optimal_values_cache = (task, gamma, OptimalValues.from_task(task, gamma))
        return cache[2]

    def _get_policy_copy(self) -> Policy:
        """During training, a very large policy is copied less often than snapshots are taken."""
        now = time.monotonic()
        if self._policy_copy is None or self.state != "training" or now >= self._policy_copy_expiry_time:
            policy = self.run.get_policy().clone()
            if self._policy_copy is None:
                policy.load_kernels()
            policy_bytes = sum(array.nbytes for array in policy.arrays.values())
            self._policy_copy, self._policy_copy_expiry_time = policy, now + policy_bytes / POLICY_COPY_BYTES_PER_SECOND
        return self._policy_copy

    def _advance_rewind(self) -> float:
        from rltui.run.training_loop import TrainingLoop

        if TrainingLoop(self.run).advance(Budget(self._rewind_steps), CHUNK_SECONDS):
            self.state = "paused" if self.run.steps else "ready"
        return 0

    def _advance_training(self) -> float:
        from rltui.run.training_loop import TrainingLoop

        run = self.run
        loop = self._loop = self._loop or TrainingLoop(run, final_evaluation=True)
        on_schedule = loop.advance(self._speed_limiter.get_target(), CHUNK_SECONDS)
        self._speed_limiter.record_progress(on_schedule, Budget(run.steps, run.episodes))
        if loop.phase != "training":
            self.state = "scoring" if loop.phase == "final_evaluation" else "finished"
        return THROTTLE_SECONDS if on_schedule else 0

    def _pause_on_error(self, action: Callable[[], Result]) -> Result | None:
        """Return `action()`. If the environment or the learner raises, pause and autosave the run instead."""
        try:
            return action()
        except Exception as error:
            logger.exception("The run failed")
            self.state, self.error_message = "paused", format_error(error)
            self.save_autosave(discard=True)
            return None
