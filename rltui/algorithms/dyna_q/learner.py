"""Dyna-Q (Sutton, 1990): a Q-learning update for each real step, then more for steps sampled from a learned model."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rltui.algorithms.q_learning.learner import update_q_learning
from rltui.algorithms.tabular.learner import TabularLearner
from rltui.algorithms.tabular.loop import (
    TabularState,
    Transition,
    observe_state,
    run_steps,
)
from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.jit.rng import Random, sample_integer
from rltui.core.serialization.state_dict import ValidRange
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task


class SampleModel(NamedTuple):
    """The most recent outcomes of each state-action pair. A pair's index is state * action_count + action."""

    visited_count: Array  # Shape (1,).
    visited_pairs: Array  # The first visited_count entries are the pairs that have an outcome.
    rewards: Array  # Shape (pair_count, outcomes_kept), as are the next two.
    next_states: Array
    terminated: Array


@jit_function
def update_dyna_q(table: TabularState, rule_state: tuple[SampleModel, int], transition: Transition) -> float:
    """Learn from `transition`, add it to the model, and plan. Returns the TD error of the real step."""
    model, planning_steps = rule_state
    td_error = update_q_learning(table, (), transition)

    action_count, outcomes_kept = table.q.shape[1], model.rewards.shape[1]
    pair = transition.state * action_count + transition.action
    visit_count = int(table.visit_counts[transition.state, transition.action])
    if visit_count == 1:
        model.visited_pairs[model.visited_count[0]] = pair
        model.visited_count[0] += 1
    slot = (visit_count - 1) % outcomes_kept
    model.rewards[pair, slot] = transition.reward
    model.next_states[pair, slot] = transition.next_state
    model.terminated[pair, slot] = transition.terminated

    for _ in range(planning_steps):
        pair = model.visited_pairs[sample_integer(table.rng_state, model.visited_count[0])]
        state, action = pair // action_count, pair % action_count
        slot = sample_integer(table.rng_state, min(int(table.visit_counts[state, action]), outcomes_kept))
        reward, next_state = model.rewards[pair, slot], model.next_states[pair, slot]
        simulated = Transition(state, action, reward, next_state, model.terminated[pair, slot], False, 0.0)
        update_q_learning(table, (), simulated)
    return td_error


@jit_kernel
def _run_steps(table: TabularState, rule_state: Any, buffers: Any, statistics: Any, steps: int, episodes: int) -> int:
    return run_steps(observe_state, update_dyna_q, table, rule_state, buffers, statistics, steps, episodes)


class DynaQ(TabularLearner):
    """Q-learning with `planning_steps` simulated updates after each real one."""

    state_attributes = (*TabularLearner.state_attributes, *(f"model.{name}" for name in SampleModel._fields))
    kernel = _run_steps
    further_updates_message = "Then it planned on remembered steps, for"

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        shape = (self.q.size, settings["outcomes_kept"])
        self.model = SampleModel(
            visited_count=np.zeros(1, np.int64),
            visited_pairs=np.zeros(self.q.size, np.int64),
            rewards=np.zeros(shape),
            next_states=np.zeros(shape, np.int64),
            terminated=np.zeros(shape, bool),
        )

    def get_bytes_per_entry(self) -> int:
        return super().get_bytes_per_entry() + 8 + 17 * self.settings["outcomes_kept"]

    def get_rule_state(self) -> tuple[SampleModel, int]:
        return self.model, self.settings["planning_steps"]

    def copy_states(self, source_states: Array) -> None:
        super().copy_states(source_states)
        self.model.visited_count[0] = 0

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield from super().get_valid_ranges()
        visited_count = int((self.visit_counts >= 1).sum())
        yield ValidRange("model.visited_count", self.model.visited_count, visited_count, visited_count)
        yield ValidRange("model.visited_pairs", self.model.visited_pairs, 0, self.q.size - 1)
        yield ValidRange("model.next_states", self.model.next_states, 0, len(self.q) - 1)
