"""An immutable copy of everything that a screen shows of a run, so that drawing never touches the run."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from rltui.algorithms.update_trace import UpdateTrace
from rltui.core.metrics.history import EvalResult, History, VisitCounts
from rltui.core.settings import SettingValues
from rltui.core.tasks.task import Task
from rltui.core.vector.buffers import TimeStep
from rltui.diagnostics.optimal_values import OptimalValues
from rltui.policies.base import Policy
from rltui.run.checkpoints import Checkpoint
from rltui.run.config import Budget, RunConfig

if TYPE_CHECKING:
    from rltui.run.run import Run

# "scoring" is the final evaluation, and "taken" follows a handover. `rltui list runs` prints these values.
TrainerState = Literal["ready", "training", "paused", "scoring", "finished", "rewinding", "taken"]


@dataclass(frozen=True)
class Snapshot:
    """The run called `name` at one step."""

    name: str
    state: TrainerState
    config: RunConfig
    task: Task
    budget: Budget
    settings: SettingValues
    scheduled_values: SettingValues  # The current value of each setting that follows a schedule.
    history: History
    evaluation: EvalResult | None  # The most recent one.
    policy: Policy
    sampled_visits: VisitCounts  # Empty if the policy counts its own visits.
    time_step: TimeStep  # Of the first training environment.
    error_message: str = ""  # Set if an error stopped the run.
    diverged: bool = False
    checkpoints: tuple[Checkpoint, ...] = ()
    train_seconds: float = 0
    evaluation_progress: tuple[int, int] | None = None  # The completed and total episodes of a slow evaluation.
    # The trainer sets the remaining fields.
    saved_as: Path | None = None
    update_trace: UpdateTrace | None = None  # Of the last step, if it was a single step.
    optimal_values: OptimalValues | None = None

    @classmethod
    def from_run(
        cls, run: "Run", name: str, state: TrainerState, error_message: str = "", policy: Policy | None = None
    ) -> "Snapshot":
        """Copy `run`. `policy`, if given, is a recent clone of its policy, to avoid another copy."""
        return cls(
            name=name,
            state=state,
            config=run.config,
            task=run.task,
            budget=run.budget,
            settings=run.settings,
            scheduled_values=run.learner.get_scheduled_values(run.env),
            history=run.get_history(),
            evaluation=run.latest_evaluation,
            policy=policy or run.get_policy().clone(),
            sampled_visits=run.env.metrics.estimate_visit_counts(),
            time_step=run.env.batched_env.get_time_step(),
            error_message=error_message,
            diverged=run.diverged,
            checkpoints=tuple(run.checkpoint_store.checkpoints),
            train_seconds=run.train_seconds,
            evaluation_progress=run.evaluator.progress,
        )

    @property
    def all_checkpoints(self) -> tuple[Checkpoint, ...]:
        """The earlier checkpoints, followed by the current policy."""
        steps, score = self.history.steps, self.evaluation.value if self.evaluation else None
        earlier = (checkpoint for checkpoint in self.checkpoints if checkpoint.steps < steps)
        return (*earlier, Checkpoint(steps, self.history.episode_count, score, self.policy))

    @cached_property
    def visits(self) -> VisitCounts:
        """The policy's exact visit counts if it has them, and otherwise the sampled ones."""
        return self.policy.get_visit_counts() or self.sampled_visits

    @property
    def has_env_steps(self) -> bool:
        """Whether training has stepped the environment. A planner never does."""
        return self.time_step.step > 0 or self.history.episode_count > 0

    @property
    def solved(self) -> bool:
        """Whether the most recent evaluation reached the reward threshold."""
        return self.evaluation is not None and self.task.is_solved_by(self.evaluation.value)
