"""Double Q-learning (van Hasselt, 2010): A(s, a) ← A(s, a) + α (r + γ B(s', argmax A(s', ·)) - A(s, a))."""

from typing import Any

import numpy as np

from rltui.algorithms.exploration import sample_greedy_action
from rltui.algorithms.tabular.learner import TabularLearner
from rltui.algorithms.tabular.loop import (
    TabularState,
    Transition,
    compute_step_size,
    compute_td_target,
    observe_state,
    run_steps,
    update_value,
)
from rltui.algorithms.update_trace import UpdateTrace
from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.jit.rng import Random, sample_integer
from rltui.core.serialization.state_dict import StateDict
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task


@jit_function
def update_double_q(table: TabularState, rule_state: tuple[Array, Array], transition: Transition) -> float:
    """Update one of the two Q-tables, chosen at random. Returns the TD error."""
    q_tables, update_counts = rule_state  # Each of shape (2, state_count, action_count).
    state, action, next_state = transition.state, transition.action, transition.next_state
    index = sample_integer(table.rng_state, 2)
    q_a, q_b = q_tables[index], q_tables[1 - index]
    greedy_action = sample_greedy_action(q_a[next_state], table.action_masks[next_state], table.rng_state)
    td_target = compute_td_target(table, transition, q_b[next_state, greedy_action])
    update_counts[index, state, action] += 1  # Each table has its own step size.
    alpha = compute_step_size(table, update_counts[index, state, action])
    td_error = update_value(table, q_a, state, action, td_target, alpha)
    table.q[state, action] = (q_a[state, action] + q_b[state, action]) / 2
    return td_error


@jit_kernel
def _run_steps(table: TabularState, rule_state: Any, buffers: Any, statistics: Any, steps: int, episodes: int) -> int:
    return run_steps(observe_state, update_double_q, table, rule_state, buffers, statistics, steps, episodes)


class DoubleQ(TabularLearner):
    """Learns two Q-tables, and acts on their mean, `q`."""

    state_attributes = (*TabularLearner.state_attributes, "q_tables", "update_counts")
    kernel = _run_steps

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        self.q_tables = np.stack([self.q, self.q])
        self.update_counts = np.zeros(self.q_tables.shape)

    def get_bytes_per_entry(self) -> int:
        return super().get_bytes_per_entry() + 32

    def get_rule_state(self) -> tuple[Array, Array]:
        return self.q_tables, self.update_counts

    def shift_values(self, shift: float) -> None:
        super().shift_values(shift)
        self.q_tables += shift

    def copy_states(self, source_states: Array) -> None:
        super().copy_states(source_states)
        self.q_tables[:], self.update_counts[:] = self.q_tables[:, source_states], 0

    def describe_update(self, trace: UpdateTrace) -> None:
        super().describe_update(trace)
        entry = self.update_log.get_entries()[0]
        mean = self.q[entry.state, entry.action]
        trace.add_line(f"That is one of two tables. Their mean is now {mean:.4g}.", "muted")

    def load_policy_state(self, state: StateDict) -> None:
        super().load_policy_state(state)
        self.q_tables[:] = self.q
