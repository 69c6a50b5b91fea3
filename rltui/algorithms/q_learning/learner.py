"""Q-learning (Watkins, 1989): Q(s, a) ← Q(s, a) + α (r + γ max Q(s', ·) - Q(s, a))."""

from typing import Any

from rltui.algorithms.exploration import compute_max_value
from rltui.algorithms.tabular.learner import TabularLearner
from rltui.algorithms.tabular.loop import TabularState, Transition, apply_td_update, observe_state, run_steps
from rltui.core.jit.decorators import jit_function, jit_kernel


@jit_function
def update_q_learning(table: TabularState, _rule_state: Any, transition: Transition) -> float:
    """Update Q(s, a) towards r + γ max Q(s', ·). Returns the TD error."""
    # The target uses the greedy action, whichever action is taken next: that makes it off-policy.
    next_value = compute_max_value(table.q[transition.next_state], table.action_masks[transition.next_state])
    return apply_td_update(table, transition, next_value)


@jit_kernel
def _run_steps(table: TabularState, rule_state: Any, buffers: Any, statistics: Any, steps: int, episodes: int) -> int:
    return run_steps(observe_state, update_q_learning, table, rule_state, buffers, statistics, steps, episodes)


class QLearning(TabularLearner):
    """Off-policy TD control."""

    kernel = _run_steps
