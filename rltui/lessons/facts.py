"""Statements about a run, such as `score >= 475`, from which a lesson's goals and claims are built."""

import math
import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rltui.core.errors import InputError
from rltui.core.parsing import parse_value, require_unambiguous
from rltui.core.settings import serialize_value
from rltui.diagnostics.optimal_values import OptimalValues, PolicyErrors
from rltui.diagnostics.snapshot import Snapshot
from rltui.run.config import RunConfig

EARLIER = "earlier"  # As a claim's value: the same fact in the run of the previous page that has claims.
UNCHANGED = "unchanged"  # As a setting's value: the one that the lesson set up.
_COMPARISON_OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}


def _compute_recent_mean_return(snapshot: Snapshot) -> float:
    """Compute the mean return of the last fifth of the training episodes."""
    episodes = snapshot.history.episodes
    recent = episodes.mean_returns[-max(len(episodes.mean_returns) // 5, 1) :]
    return float(recent.mean()) if len(recent) else math.nan


def _compute_policy_errors(snapshot: Snapshot) -> PolicyErrors | None:
    optimal_values = OptimalValues.from_task(snapshot.task, snapshot.settings.get("gamma", 1.0))
    return optimal_values.compute_errors(snapshot.policy) if optimal_values else None


def _compute_mean_q_error(snapshot: Snapshot) -> float:
    errors = _compute_policy_errors(snapshot)
    return errors.mean_error if errors else math.nan


def _count_suboptimal_actions(snapshot: Snapshot) -> float:
    errors = _compute_policy_errors(snapshot)
    return int(errors.is_suboptimal.sum()) if errors else math.nan


def _get_config_fact(name: str, snapshot: Snapshot) -> Any:
    return CONFIG_FACTS[name](snapshot.config)


# The keys of these two are part of the lesson format.
CONFIG_FACTS: dict[str, Callable[[RunConfig], Any]] = {
    "env": lambda config: config.definition.id,
    "algorithm": lambda config: config.algorithm.name,
    "preset": lambda config: config.preset,
    "seed": lambda config: config.seed,
}
FACTS: dict[str, Callable[[Snapshot], Any]] = {
    "steps": lambda snapshot: snapshot.history.steps,
    "episodes": lambda snapshot: snapshot.history.episode_count,
    "finished": lambda snapshot: snapshot.state == "finished",
    "solved": lambda snapshot: snapshot.solved,
    "diverged": lambda snapshot: snapshot.diverged,
    "score": lambda snapshot: round(snapshot.evaluation.value, 9) if snapshot.evaluation else math.nan,
    "best_score": lambda snapshot: max((result.value for result in snapshot.history.evaluations), default=math.nan),
    "training": _compute_recent_mean_return,
    "first_success": lambda snapshot: snapshot.history.first_success[1] if snapshot.history.first_success else math.inf,
    "visited": lambda snapshot: len(snapshot.visits.counts),
    "q_error": _compute_mean_q_error,
    "wrong_actions": _count_suboptimal_actions,
    "epsilon_now": lambda snapshot: snapshot.scheduled_values.get("epsilon", math.nan),
    **{name: partial(_get_config_fact, name) for name in CONFIG_FACTS},
}
_COUNT_FACTS = ("steps", "episodes", "first_success", "visited", "wrong_actions")


class Statement(NamedTuple):
    """A comparison with `value`. `name` is a key of `FACTS`, or a setting or environment argument at step 0."""

    name: str
    comparison: str
    value: Any

    @classmethod
    def from_text(cls, text: Any) -> "Statement":
        """Parse `text` as "NAME OPERATOR VALUE", or as "NAME", which means "NAME == true"."""
        match = re.fullmatch(r"\s*(\w+)\s*(?:(==|!=|<=|>=|<|>)\s*(\S.*))?", text) if isinstance(text, str) else None
        if match is None:
            raise InputError(f"{text!r} is not a statement such as 'finished' or 'score >= 475'.")
        statement = cls(match[1], match[2] or "==", parse_value(match[3]) if match[3] else True)
        if statement.name in _COUNT_FACTS:
            require_unambiguous(statement.value, statement.name)
        is_number = isinstance(statement.value, int | float) or statement.value == EARLIER
        if statement.is_measured and not is_number:
            raise InputError(f"{text!r} must compare {statement.name} with a number, true or false.")
        return statement

    @property
    def is_measured(self) -> bool:
        """Whether `name` is an outcome of the run, as opposed to part of its config."""
        return self.name in FACTS and self.name not in CONFIG_FACTS

    @property
    def needs_training(self) -> bool:
        """Whether the statement says nothing about a run that has taken no steps."""
        return self.is_measured and self.name not in ("steps", "episodes", "epsilon_now")

    @property
    def expects_true(self) -> bool:
        """Whether the statement, if about a boolean, requires that to be true."""
        return self.accepts_value(True)

    def __str__(self) -> str:
        if self.value is True:
            return self.name
        return f"{self.name} {self.comparison.replace('==', '=')} {serialize_value(self.value)}"

    def get_actual_value(self, snapshot: Snapshot) -> Any:
        """Return the value of `name` in `snapshot`, or None if it has no such setting."""
        if self.name in FACTS:
            return FACTS[self.name](snapshot)
        return get_initial_value(snapshot.config, self.name)

    def accepts_value(self, value: Any) -> bool:
        """Return whether the statement is true if `name` has `value`. It is false if the values are not comparable."""
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return False
        try:
            return bool(_COMPARISON_OPERATORS[self.comparison](value, self.value))
        except TypeError:
            return False

    def is_satisfied(self, snapshot: Snapshot) -> bool:
        """Return whether the statement is true of `snapshot`."""
        return self.accepts_value(self.get_actual_value(snapshot))


def get_initial_value(config: RunConfig, name: str) -> Any:
    """Return the value in `config` of `name`: a setting, an environment argument or a key of `CONFIG_FACTS`."""
    if name in CONFIG_FACTS:
        return CONFIG_FACTS[name](config)
    defaults = {option.name: option.default for option in config.definition.options}
    return {**defaults, **config.env_args, **config.params}.get(name)
