"""SARSA (Rummery and Niranjan, 1994): Q(s, a) ← Q(s, a) + α (r + γ Q(s', a') - Q(s, a))."""

from typing import Any

from rltui.algorithms.tabular.learner import TabularLearner
from rltui.algorithms.tabular.loop import (
    TabularState,
    Transition,
    apply_td_update,
    observe_state,
    run_steps,
    select_next_action,
)
from rltui.core.jit.decorators import jit_function, jit_kernel


@jit_function
def update_sarsa(table: TabularState, _rule_state: Any, transition: Transition) -> float:
    """Update Q(s, a) towards r + γ Q(s', a'), where a' is the action taken next. Returns the TD error."""
    next_action = select_next_action(table, transition)
    return apply_td_update(table, transition, table.q[transition.next_state, next_action])


@jit_kernel
def _run_steps(table: TabularState, rule_state: Any, buffers: Any, statistics: Any, steps: int, episodes: int) -> int:
    return run_steps(observe_state, update_sarsa, table, rule_state, buffers, statistics, steps, episodes)


class Sarsa(TabularLearner):
    """On-policy TD control."""

    kernel = _run_steps
