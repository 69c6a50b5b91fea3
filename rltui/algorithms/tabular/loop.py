"""The compiled step loop of every tabular learner, and the parts that their update rules are built from.

An update rule has the signature `(table, rule_state, transition) -> td_error`. `rule_state` is whatever it keeps
besides the Q-table, such as eligibility traces.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from rltui.algorithms.exploration import Exploration, compute_expected_value, select_action, update_epsilon
from rltui.algorithms.tabular.centering import record_transition
from rltui.algorithms.tabular.update_log import UpdateLog, log_target_terms, log_update
from rltui.core.jit.decorators import jit_function, jit_inline
from rltui.core.metrics.episode_statistics import EPISODES, STEPS, EpisodeStatistics, record_loss
from rltui.core.spaces import Array
from rltui.core.vector.buffers import EnvBuffers
from rltui.core.vector.monitored_env import finish_episode, step_and_record
from rltui.core.vector.step_status import FAILED, RUNNING, TERMINATED
from rltui.policies.features.discretizer import Grid, discretize_observation
from rltui.policies.table import VALID_AFTER_MASKED

NO_ACTION = -1


class TabularState(NamedTuple):
    """A tabular learner in the form that kernels take."""

    grid: Grid
    q: Array  # Shape (state_count, action_count), as are the next two.
    visit_counts: Array
    action_masks: Array  # The mask last seen in each state.
    next_action: Array  # Shape (1,): the action that an on-policy rule has already selected, or NO_ACTION.
    rng_state: Array
    update_log: UpdateLog
    centering_totals: Array
    exploration: Exploration
    gamma: float
    learning_rate: float
    learning_rate_decay: float
    termination_penalty: float


class Transition(NamedTuple):
    """One step, with states as row indices of the Q-table."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool  # The next state is terminal, so its value is 0. False at a time limit.
    done: bool  # Terminated or truncated.
    epsilon: float


@jit_function
def compute_step_size(table: TabularState, update_count: float) -> float:
    """Return α for an entry's `update_count`-th update. With α = 1 and a decay of 1, this gives the sample mean."""
    return table.learning_rate / (1 + table.learning_rate_decay * max(update_count - 1, 0))


@jit_function
def update_value(table: TabularState, q: Array, state: int, action: int, target: float, alpha: float) -> float:
    """Apply Q(s, a) ← Q(s, a) + α (target - Q(s, a)) to `q`. Returns the error, target - Q(s, a)."""
    old_value = q[state, action]
    error = target - old_value
    q[state, action] = old_value + alpha * error
    log_update(table.update_log, state, action, old_value, target, alpha, q[state, action])
    return error


@jit_function
def compute_td_target(table: TabularState, transition: Transition, next_value: float) -> float:
    """Return r + γ `next_value`, or r after a terminal state."""
    next_value = 0.0 if transition.terminated else next_value
    log_target_terms(table.update_log, transition.reward, next_value)
    return transition.reward + table.gamma * next_value


@jit_function
def apply_td_update(table: TabularState, transition: Transition, next_value: float) -> float:
    """Update Q(s, a) towards the TD target r + γ `next_value`. Returns the TD error."""
    td_target = compute_td_target(table, transition, next_value)
    alpha = compute_step_size(table, table.visit_counts[transition.state, transition.action])
    return update_value(table, table.q, transition.state, transition.action, td_target, alpha)


@jit_function
def select_behavior_action(table: TabularState, state: int, epsilon: float) -> int:
    """Sample an action in `state` from the behavior policy."""
    mask, visit_counts = table.action_masks[state], table.visit_counts[state]
    return select_action(table.exploration, epsilon, table.q[state], mask, visit_counts, table.rng_state)


@jit_function
def select_next_action(table: TabularState, transition: Transition) -> int:
    """Sample a' in the next state, and make the loop take it. For on-policy rules."""
    action = select_behavior_action(table, transition.next_state, transition.epsilon)
    table.next_action[0] = NO_ACTION if transition.done else action
    return action


@jit_function
def compute_expected_next_value(table: TabularState, transition: Transition) -> float:
    """Return Σ π(a' | s') Q(s', a') under the behavior policy."""
    state, epsilon = transition.next_state, transition.epsilon
    mask, visit_counts = table.action_masks[state], table.visit_counts[state]
    return compute_expected_value(table.exploration, epsilon, table.q[state], mask, visit_counts, table.rng_state)


@jit_function
def observe_state(table: TabularState, _rule_state: Any, buffers: EnvBuffers, _previous_state: int) -> int:
    """Return the row index of the current observation, and store its action mask."""
    state = discretize_observation(table.grid, buffers.observations[0])
    stored_mask = table.action_masks[state]
    for action in range(len(stored_mask)):
        if not buffers.masks[0, action]:
            stored_mask[action] = 0
        elif not stored_mask[action]:
            stored_mask[action] = VALID_AFTER_MASKED
    return state


@jit_inline
def run_steps(
    observe: Callable[[TabularState, Any, EnvBuffers, int], int],
    update_rule: Callable[[TabularState, Any, Transition], float],
    table: TabularState,
    rule_state: Any,
    buffers: EnvBuffers,
    statistics: EpisodeStatistics,
    num_steps: int,
    max_episodes: int,
) -> int:
    """Act and learn for `num_steps` steps, or until `max_episodes` episodes have ended. Returns RUNNING or FAILED.

    Each learner wraps this in a one-line kernel that fixes `observe` and `update_rule`, because numba cannot
    cache a kernel that takes functions as arguments.
    """
    state = observe(table, rule_state, buffers, 0)
    epsilon = update_epsilon(table.exploration, statistics)
    for _ in range(num_steps):
        action, table.next_action[0] = table.next_action[0], NO_ACTION
        if action == NO_ACTION:
            action = select_behavior_action(table, state, epsilon)
        buffers.actions[0, 0] = action
        step_status = step_and_record(buffers, statistics, 0)
        if step_status == FAILED:
            return FAILED

        table.visit_counts[state, action] += 1
        terminated, done = step_status == TERMINATED, step_status != RUNNING
        next_state = observe(table, rule_state, buffers, state)
        reward = buffers.rewards[0] - (table.termination_penalty if terminated else 0.0)
        transition = Transition(state, action, reward, next_state, terminated, done, epsilon)
        td_error = update_rule(table, rule_state, transition)
        record_loss(statistics, td_error * td_error)
        record_transition(table.centering_totals, td_error, reward, terminated)

        state = next_state
        if done:
            if finish_episode(buffers, statistics, 0, step_status) == FAILED:
                return FAILED
            state = observe(table, rule_state, buffers, state)
        if done or table.exploration.counter_index == STEPS:
            epsilon = update_epsilon(table.exploration, statistics)
        if statistics.counters[EPISODES] >= max_episodes or buffers.stop_requested[0]:
            break
    return RUNNING
