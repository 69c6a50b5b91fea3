"""Expected SARSA: Q(s, a) ← Q(s, a) + α (r + γ Σ π(a' | s') Q(s', a') - Q(s, a))."""

from typing import Any

from rltui.algorithms.tabular.learner import TabularLearner
from rltui.algorithms.tabular.loop import (
    TabularState,
    Transition,
    apply_td_update,
    compute_expected_next_value,
    observe_state,
    run_steps,
)
from rltui.core.jit.decorators import jit_function, jit_kernel


@jit_function
def update_expected_sarsa(table: TabularState, _rule_state: Any, transition: Transition) -> float:
    """Update Q(s, a) towards r + γ Σ π(a' | s') Q(s', a'). Returns the TD error."""
    return apply_td_update(table, transition, compute_expected_next_value(table, transition))


@jit_kernel
def _run_steps(table: TabularState, rule_state: Any, buffers: Any, statistics: Any, steps: int, episodes: int) -> int:
    return run_steps(observe_state, update_expected_sarsa, table, rule_state, buffers, statistics, steps, episodes)


class ExpectedSarsa(TabularLearner):
    """TD control whose target is an expectation under the behavior policy."""

    kernel = _run_steps
