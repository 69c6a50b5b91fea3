"""Every-visit Monte Carlo control: after an episode, Q(s, a) ← Q(s, a) + α (G - Q(s, a)) for each of its steps."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rltui.algorithms.tabular.learner import TabularLearner
from rltui.algorithms.tabular.loop import (
    TabularState,
    Transition,
    compute_expected_next_value,
    compute_step_size,
    observe_state,
    run_steps,
    update_value,
)
from rltui.algorithms.tabular.update_log import log_target_terms
from rltui.algorithms.update_trace import UpdateTrace
from rltui.core import limits
from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.jit.rng import Random
from rltui.core.serialization.state_dict import ValidRange
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task


class EpisodeBuffer(NamedTuple):
    """The episode in progress."""

    length: Array  # Shape (1,).
    states: Array  # Shape (max_episode_steps,), as are the next two.
    actions: Array
    rewards: Array
    update_counts: Array  # Shape (state_count, action_count): the number of returns averaged into each entry.


@jit_function
def update_monte_carlo(table: TabularState, episode: EpisodeBuffer, transition: Transition) -> float:
    """Store `transition`, and update every visited entry once the episode ends. Returns the norm of the errors."""
    last_index = episode.length[0]
    episode.states[last_index] = transition.state
    episode.actions[last_index] = transition.action
    episode.rewards[last_index] = transition.reward
    episode.length[0] = 0 if transition.done else min(last_index + 1, len(episode.states) - 1)
    if not transition.done:
        return 0.0

    # After truncation the rest of the return is unknown, so it is bootstrapped from the table.
    discounted_return = 0.0
    if not transition.terminated:
        discounted_return = compute_expected_next_value(table, transition)
        log_target_terms(table.update_log, transition.reward, discounted_return)
    squared_error_sum = 0.0
    for index in range(last_index, -1, -1):
        state, action = episode.states[index], episode.actions[index]
        discounted_return = episode.rewards[index] + table.gamma * discounted_return
        episode.update_counts[state, action] += 1
        alpha = compute_step_size(table, episode.update_counts[state, action])
        squared_error_sum += update_value(table, table.q, state, action, discounted_return, alpha) ** 2
    return squared_error_sum**0.5


@jit_kernel
def _run_steps(table: TabularState, rule_state: Any, buffers: Any, statistics: Any, steps: int, episodes: int) -> int:
    return run_steps(observe_state, update_monte_carlo, table, rule_state, buffers, statistics, steps, episodes)


class MonteCarlo(TabularLearner):
    """On-policy control from complete returns."""

    state_attributes = (*TabularLearner.state_attributes, *(f"episode.{name}" for name in EpisodeBuffer._fields))
    kernel = _run_steps
    further_updates_message = "The return went back along the episode, to"
    no_update_message = "No update yet: Monte Carlo waits for the end of the episode."

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        capacity = task.extend_time_limit(limits.MAX_INFERRED_EPISODE_STEPS).max_episode_steps
        limits.require_memory(24 * capacity, "An episode", "use a shorter time limit")
        self.episode = EpisodeBuffer(
            length=np.zeros(1, np.int64),
            states=np.zeros(capacity, np.int64),
            actions=np.zeros(capacity, np.int64),
            rewards=np.zeros(capacity),
            update_counts=np.zeros(self.q.shape),
        )

    def get_bytes_per_entry(self) -> int:
        return super().get_bytes_per_entry() + 8

    def get_rule_state(self) -> EpisodeBuffer:
        return self.episode

    def copy_states(self, source_states: Array) -> None:
        super().copy_states(source_states)
        self.episode.update_counts[:] = 0

    def describe_update(self, trace: UpdateTrace) -> None:
        if trace.time_step and trace.time_step.truncated:
            trace.add_line("The rest of the return is unknown, so it bootstraps from the next state's value.", "warn")
        super().describe_update(trace)

    def state_dict(self) -> dict[str, Array]:
        length = self.episode.length[0]
        used_rows = {
            f"episode.{name}": getattr(self.episode, name)[:length] for name in ("states", "actions", "rewards")
        }
        return super().state_dict() | used_rows

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield from super().get_valid_ranges()
        yield ValidRange("episode.length", self.episode.length, 0, len(self.episode.states) - 1)
        yield ValidRange("episode.states", self.episode.states, 0, len(self.q) - 1)
        yield ValidRange("episode.actions", self.episode.actions, 0, self.spaces.actions.count - 1)

    def discard_active_episodes(self) -> None:
        self.episode.length[0] = 0
