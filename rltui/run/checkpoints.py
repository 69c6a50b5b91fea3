"""A run's periodic evaluations, and a bounded set of checkpoints of its policy."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rltui.core.metrics.history import EvalResult
from rltui.core.serialization.state_dict import add_prefix, select_prefix
from rltui.core.spaces import Spaces
from rltui.policies.base import Policy

MAX_EVALUATIONS = 256
MAX_CHECKPOINTS = 17
MAX_CHECKPOINT_BYTES = 2**23  # For all checkpoints together, so large policies get fewer.


class Checkpoint(NamedTuple):
    """A copy of the policy after `steps` steps and `episodes` episodes."""

    steps: int
    episodes: int
    score: float | None  # None for the untrained policy.
    policy: Policy

    @property
    def label(self) -> str:
        """When the checkpoint was taken, for display."""
        return f"episode {self.episodes:,}" if self.episodes else f"step {self.steps:,}" if self.steps else "untrained"


class CheckpointStore:
    """Schedules an evaluation every `evaluate_every` steps, and keeps the results and the evaluated policies."""

    def __init__(self, evaluate_every: int, initial_policy: Policy) -> None:
        self._base_interval = evaluate_every
        self.evaluations: list[EvalResult] = []
        self.best = Checkpoint(0, 0, None, initial_policy.clone())
        self.checkpoints = [self.best]
        self.first_solved: EvalResult | None = None  # The first full evaluation that reached the reward threshold.

    @property
    def next_evaluation_step(self) -> int:
        """The step of the next evaluation. The interval doubles as the run grows, independently of the budget."""
        last_step = self.evaluations[-1].steps if self.evaluations else 0
        doublings = (last_step // (self._base_interval * MAX_EVALUATIONS // 2)).bit_length()
        interval = self._base_interval << doublings
        return (last_step // interval + 1) * interval

    def add_evaluation(self, result: EvalResult, policy: Policy) -> None:
        """Store `result` and a checkpoint of `policy`, then thin both lists to their limits."""
        self.evaluations.append(result)
        if len(self.evaluations) > MAX_EVALUATIONS:
            del self.evaluations[_find_densest_index([evaluation.steps for evaluation in self.evaluations])]

        checkpoint = Checkpoint(result.steps, result.episodes, result.value, policy.clone())
        if self.best.score is None or result.value >= self.best.score:
            self.best = checkpoint
        self.checkpoints.append(checkpoint)
        policy_bytes = sum(array.nbytes for array in policy.arrays.values())
        if len(self.checkpoints) > max(min(MAX_CHECKPOINT_BYTES // policy_bytes, MAX_CHECKPOINTS), 1):
            del self.checkpoints[_find_densest_index([stored.steps for stored in self.checkpoints])]

    def state_dict(self) -> dict[str, Any]:
        """Return the evaluations and checkpoints, as JSON values and arrays."""
        state: dict[str, Any] = {
            "evaluations": self.evaluations,
            "first_solved": self.first_solved,
            "checkpoints": [checkpoint[:3] for checkpoint in self.checkpoints],
            "best_checkpoint": self.best[:3],
            "policy_kind": self.best.policy.kind,
        }
        for index, checkpoint in enumerate(self.checkpoints):
            state |= add_prefix(f"checkpoint.{index}", checkpoint.policy.state_dict())
        return state | add_prefix("best", self.best.policy.state_dict())

    def load_state_dict(self, state: Mapping[str, Any], spaces: Spaces) -> None:
        """Restore `state`. The policies in it must match `spaces`."""
        self.evaluations = [EvalResult.from_json(result) for result in state["evaluations"]]
        self.first_solved = state["first_solved"] and EvalResult.from_json(state["first_solved"])
        self.checkpoints = load_checkpoints(state, spaces)
        self.best = _load_checkpoint(state["best_checkpoint"], load_saved_policy(state, "best", spaces))


def load_saved_policy(state: Mapping[str, Any], prefix: str, spaces: Spaces) -> Policy:
    """Load the policy under `prefix` in a run's `state`, and validate it against `spaces`."""
    from rltui.policies.kinds import load_policy  # Imports numba, which the first paint avoids.

    return load_policy(state["policy_kind"], spaces, select_prefix(prefix, state))


def load_checkpoints(state: Mapping[str, Any], spaces: Spaces) -> list[Checkpoint]:
    """Load the checkpoints in a run's `state`, oldest first."""
    return [
        _load_checkpoint(fields, load_saved_policy(state, f"checkpoint.{index}", spaces))
        for index, fields in enumerate(state["checkpoints"])
    ]


def _load_checkpoint(fields: Any, policy: Policy) -> Checkpoint:
    steps, episodes, score = fields
    return Checkpoint(int(steps), int(episodes), None if score is None else float(score), policy)


def _find_densest_index(steps: list[int]) -> int:
    """Return the index whose removal leaves the smallest gap. The first and last are kept if there are others."""
    return min(range(1, len(steps) - 1), key=lambda index: steps[index + 1] - steps[index - 1], default=0)
