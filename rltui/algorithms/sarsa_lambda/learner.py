"""SARSA(λ) with replacing traces (Singh and Sutton, 1996): Q ← Q + α δ z, and z ← γ λ z."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rltui.algorithms.sarsa.learner import update_sarsa
from rltui.algorithms.tabular.learner import TabularLearner
from rltui.algorithms.tabular.loop import (
    TabularState,
    Transition,
    compute_step_size,
    observe_state,
    run_steps,
    update_value,
)
from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.jit.rng import Random
from rltui.core.serialization.state_dict import ValidRange
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task

MIN_ELIGIBILITY = 1e-3  # Smaller traces are dropped, so that a step updates only recently visited entries.


class EligibilityTraces(NamedTuple):
    """The nonzero traces, in the first `length[0]` entries of `pairs` and `eligibilities`."""

    length: Array
    pairs: Array  # Each is state * action_count + action.
    eligibilities: Array


@jit_function
def update_sarsa_lambda(
    table: TabularState, rule_state: tuple[EligibilityTraces, float], transition: Transition
) -> float:
    """Apply the SARSA update, then the same TD error to every entry that has a trace. Returns the TD error."""
    traces, trace_decay = rule_state
    td_error = update_sarsa(table, (), transition)

    action_count, kept_count = table.q.shape[1], 0
    current_pair, decay = transition.state * action_count + transition.action, table.gamma * trace_decay
    for index in range(traces.length[0]):
        pair, eligibility = traces.pairs[index], traces.eligibilities[index] * decay
        if pair != current_pair and eligibility >= MIN_ELIGIBILITY and kept_count < len(traces.pairs) - 1:
            state, action = pair // action_count, pair % action_count
            alpha = eligibility * compute_step_size(table, table.visit_counts[state, action])
            update_value(table, table.q, state, action, table.q[state, action] + td_error, alpha)
            traces.pairs[kept_count], traces.eligibilities[kept_count] = pair, eligibility
            kept_count += 1
    traces.pairs[kept_count], traces.eligibilities[kept_count] = current_pair, 1.0
    traces.length[0] = 0 if transition.done else kept_count + 1
    return td_error


@jit_kernel
def _run_steps(table: TabularState, rule_state: Any, buffers: Any, statistics: Any, steps: int, episodes: int) -> int:
    return run_steps(observe_state, update_sarsa_lambda, table, rule_state, buffers, statistics, steps, episodes)


class SarsaLambda(TabularLearner):
    """SARSA with eligibility traces."""

    state_attributes = (*TabularLearner.state_attributes, *(f"traces.{name}" for name in EligibilityTraces._fields))
    kernel = _run_steps
    further_updates_message = "The same TD error went along the trace, to"

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        capacity = min(task.max_episode_steps, self.q.size) + 1
        self.traces = EligibilityTraces(np.zeros(1, np.int64), np.zeros(capacity, np.int64), np.zeros(capacity))

    def get_rule_state(self) -> tuple[EligibilityTraces, float]:
        return self.traces, self.settings["trace_decay"]

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield from super().get_valid_ranges()
        yield ValidRange("traces.length", self.traces.length, 0, len(self.traces.pairs))
        yield ValidRange("traces.pairs", self.traces.pairs, 0, self.q.size - 1)

    def discard_active_episodes(self) -> None:
        super().discard_active_episodes()
        self.traces.length[0] = 0
