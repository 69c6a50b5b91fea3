"""How long a run's periodic evaluations may be. Every decision depends on step counts, so that runs are repeatable."""

import math
from collections.abc import Mapping
from typing import Any

from rltui.core import limits
from rltui.core.metrics.history import EvalResult
from rltui.core.tasks.task import Task

COMPILED_EPISODES = 10
MAX_EPISODES = 5  # For environments that are not compiled.
FIRST_LOOKAHEAD_INTERVALS = 2.5  # In multiples of `evaluate_every`: a tenth of a preset's budget.


class EvaluationSchedule:
    """Keeps periodic evaluations within `fraction` of the training steps. With 0, they are not limited."""

    def __init__(self, fraction: float, evaluate_every: int) -> None:
        self._fraction, self._evaluate_every = fraction, evaluate_every
        self.periodic_steps = 0.0
        self.confirmation_steps = 0.0  # Of the evaluations that test whether the task is solved.
        self.episode_steps = 0.0  # The cost of an episode in the last evaluation.

    @property
    def is_limited(self) -> bool:
        """Whether evaluation steps count against a limit."""
        return self._fraction > 0

    @property
    def earliest_step(self) -> int:
        """The training step from which one more episode is within the limit."""
        return math.ceil((self.periodic_steps + self.episode_steps) / self._fraction) if self.is_limited else 0

    def get_episode_count(self, task: Task, steps: int) -> int:
        """Return the number of episodes for the periodic evaluation after `steps` training steps."""
        if not self.is_limited:
            return COMPILED_EPISODES if task.compiled else MAX_EPISODES
        available_steps = self._fraction * steps - self.periodic_steps
        return min(max(int(available_steps / (self.episode_steps or task.max_episode_steps)), 1), MAX_EPISODES)

    def get_lookahead(self, task: Task, is_first: bool) -> int:
        """Return how long an episode may run on. Only the first evaluation pays much for one that never ends."""
        first_lookahead = min(
            round(FIRST_LOOKAHEAD_INTERVALS * self._evaluate_every), limits.MAX_INFERRED_EPISODE_STEPS
        )
        return max(2 * task.max_episode_steps, first_lookahead if is_first else 0)

    def record_periodic(self, result: EvalResult, step_count: int, lookahead_steps: int, task: Task) -> None:
        """Charge the `step_count` steps of the periodic evaluation `result`."""
        if result.cut_at and task.has_inferred_time_limit:
            # The first lookahead is a one-time cost. Later evaluations make up for it at a higher price.
            step_count = 2 * (step_count - lookahead_steps + 2 * task.max_episode_steps)
        self.periodic_steps += step_count
        self.episode_steps = step_count / max(result.episode_count, 1)

    def can_confirm(self, steps: int, episode_count: int) -> bool:
        """Return whether `episode_count` episodes of confirmation fit after `steps` training steps."""
        cost = self.confirmation_steps + episode_count * self.episode_steps
        return not self.is_limited or cost <= self._fraction / 2 * steps

    def state_dict(self) -> dict[str, Any]:
        """Return the counters as JSON values."""
        return {"evaluation_steps": [self.periodic_steps, self.confirmation_steps, self.episode_steps]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the counters from the untrusted `state`."""
        counts = (min(max(0.0, float(count)), limits.MAX_STEPS) for count in state["evaluation_steps"])
        self.periodic_steps, self.confirmation_steps, self.episode_steps = counts
