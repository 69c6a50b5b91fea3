"""Action selection from action values: ε-greedy with its schedules, softmax and UCB.

Throughout, `q_values`, `mask` and `visit_counts` have shape (action_count,) and belong to one state.
"""

import math
from typing import NamedTuple

from rltui.core.jit.decorators import jit_function, jit_kernel
from rltui.core.jit.rng import sample_integer, sample_unit_interval
from rltui.core.metrics.episode_statistics import EPISODES, EPSILON, STEPS, EpisodeStatistics
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array

EPSILON_GREEDY, SOFTMAX, UCB = range(3)
CONSTANT, LINEAR, EXPONENTIAL = range(3)


class Exploration(NamedTuple):
    """The exploration settings in the form that kernels take."""

    strategy: int
    schedule: int
    counter_index: int  # STEPS or EPISODES: the unit of the schedule.
    epsilon_start: float
    epsilon_end: float
    decay_duration: float  # Of the linear schedule.
    log_decay: float  # Of the exponential schedule.
    temperature: float
    ucb_c: float

    @classmethod
    def from_settings(cls, settings: SettingValues) -> "Exploration":
        """Read `settings`. An algorithm without the `exploration` setting is ε-greedy."""
        schedule = ("constant", "linear", "exponential").index(settings["epsilon_schedule"])
        return cls(
            strategy=("epsilon-greedy", "softmax", "ucb").index(settings.get("exploration", "epsilon-greedy")),
            schedule=schedule,
            counter_index=EPISODES if settings["epsilon_per"] == "episode" else STEPS,
            epsilon_start=settings["epsilon" if schedule == CONSTANT else "epsilon_start"],
            epsilon_end=settings["epsilon_end"],
            decay_duration=float(settings["epsilon_span"]),
            log_decay=math.log(settings["epsilon_decay"]),
            temperature=settings.get("temperature", 1.0),
            ucb_c=settings.get("curiosity", 0.0),
        )

    def get_scheduled_values(self, statistics: EpisodeStatistics) -> SettingValues:
        """Return the current ε by name, or nothing if the strategy is not ε-greedy."""
        if self.strategy != EPSILON_GREEDY:
            return {}
        return {"epsilon": float(compute_epsilon(self, statistics.counters[self.counter_index]))}


@jit_function
def compute_epsilon(exploration: Exploration, elapsed: int) -> float:
    """Return ε after `elapsed` steps or episodes. It does not depend on the budget, so resuming cannot change it."""
    start, end = exploration.epsilon_start, exploration.epsilon_end
    if exploration.schedule == LINEAR:
        return start + (end - start) * min(elapsed / exploration.decay_duration, 1.0)
    if exploration.schedule == EXPONENTIAL:
        return max(start * math.exp(exploration.log_decay * elapsed), end)
    return start


@jit_function
def update_epsilon(exploration: Exploration, statistics: EpisodeStatistics) -> float:
    """Return the current ε, and record it in `statistics` for the plot."""
    epsilon = compute_epsilon(exploration, statistics.counters[exploration.counter_index])
    statistics.gauges[EPSILON] = epsilon if exploration.strategy == EPSILON_GREEDY else math.nan
    return epsilon


@jit_function
def compute_max_value(q_values: Array, mask: Array) -> float:
    """Return the maximum of `q_values` over the actions that `mask` allows."""
    max_value = -math.inf
    for action in range(len(q_values)):
        max_value = max(max_value, q_values[action] if mask[action] else -math.inf)
    return max_value


@jit_function
def sample_greedy_action(q_values: Array, mask: Array, rng_state: Array) -> int:
    """Return the argmax of `q_values`. Ties are broken at random, or an untrained agent would only take action 0."""
    max_value, greedy_action, tie_count = compute_max_value(q_values, mask), 0, 0
    for action in range(len(q_values)):
        is_max = (q_values[action] == max_value) & (mask[action] != 0)  # Branch-free, for speed.
        greedy_action = action if is_max else greedy_action
        tie_count += is_max
    while tie_count > 1:
        greedy_action = sample_integer(rng_state, len(q_values))
        if mask[greedy_action] and q_values[greedy_action] == max_value:
            break
    return greedy_action


@jit_function
def sample_random_action(mask: Array, rng_state: Array) -> int:
    """Sample uniformly from the actions that `mask` allows."""
    while True:
        action = sample_integer(rng_state, len(mask))
        if mask[action]:
            return action


@jit_function
def _compute_softmax_weight(q_values: Array, mask: Array, action: int, max_value: float, temperature: float) -> float:
    return math.exp((q_values[action] - max_value) / temperature) if mask[action] else 0.0


@jit_function
def _sample_softmax_action(q_values: Array, mask: Array, temperature: float, rng_state: Array) -> int:
    max_value, total_weight, selected = compute_max_value(q_values, mask), 0.0, 0
    for action in range(len(q_values)):
        weight = _compute_softmax_weight(q_values, mask, action, max_value, temperature)
        total_weight += weight
        if sample_unit_interval(rng_state) * total_weight < weight:  # Weighted reservoir sampling needs no array.
            selected = action
    return selected


@jit_function
def _select_ucb_action(q_values: Array, mask: Array, visit_counts: Array, ucb_c: float, rng_state: Array) -> int:
    total_visits = 1.0
    for action in range(len(q_values)):
        total_visits += visit_counts[action]
    selected, max_bound, tie_count = 0, -math.inf, 0
    for action in range(len(q_values)):
        bound = math.inf
        if visit_counts[action]:
            bound = q_values[action] + ucb_c * math.sqrt(math.log(total_visits) / visit_counts[action])
        if mask[action] and bound >= max_bound:
            tie_count = tie_count + 1 if bound == max_bound else 1
            if tie_count == 1 or sample_integer(rng_state, tie_count) == 0:
                selected, max_bound = action, bound
    return selected


@jit_function
def select_action(
    exploration: Exploration, epsilon: float, q_values: Array, mask: Array, visit_counts: Array, rng_state: Array
) -> int:
    """Sample an action from the behavior policy that `exploration` and `epsilon` define."""
    if exploration.strategy == SOFTMAX:
        return _sample_softmax_action(q_values, mask, exploration.temperature, rng_state)
    if exploration.strategy == UCB:
        return _select_ucb_action(q_values, mask, visit_counts, exploration.ucb_c, rng_state)
    if sample_unit_interval(rng_state) < epsilon:
        return sample_random_action(mask, rng_state)
    return sample_greedy_action(q_values, mask, rng_state)


@jit_function
def compute_expected_value(
    exploration: Exploration, epsilon: float, q_values: Array, mask: Array, visit_counts: Array, rng_state: Array
) -> float:
    """Return Σ π(a) Q(a), where π is the behavior policy of `select_action`."""
    if exploration.strategy == UCB:
        return q_values[_select_ucb_action(q_values, mask, visit_counts, exploration.ucb_c, rng_state)]
    max_value, weighted_sum, total_weight = compute_max_value(q_values, mask), 0.0, 0.0
    # An infinite temperature gives the uniform distribution that ε-greedy explores with.
    temperature = exploration.temperature if exploration.strategy == SOFTMAX else math.inf
    for action in range(len(q_values)):
        weight = _compute_softmax_weight(q_values, mask, action, max_value, temperature)
        weighted_sum += weight * q_values[action]
        total_weight += weight
    if exploration.strategy == SOFTMAX:
        return weighted_sum / total_weight
    return (1 - epsilon) * max_value + epsilon * weighted_sum / total_weight


@jit_kernel
def select_actions_with_repeats(
    exploration: Exploration,
    statistics: EpisodeStatistics,
    q_values: Array,
    masks: Array,
    max_repeat: int,
    repeat_steps_left: Array,
    rng_state: Array,
    actions: Array,
) -> None:
    """Temporally extended ε-greedy (Dabney et al., 2021): a random action lasts 1 to `max_repeat` steps.

    Args:
        q_values: Shape (num_envs, action_count), as is `masks`.
        repeat_steps_left: Shape (num_envs,). Updated in place.
        actions: Shape (num_envs, 1). Holds the previous actions, and receives the new ones.
    """
    epsilon = update_epsilon(exploration, statistics)
    # Repeats start at the rate that keeps the fraction of random steps equal to ε.
    mean_repeat = (1 + max_repeat) / 2
    start_probability = epsilon / (epsilon + mean_repeat * (1 - epsilon))
    for env_index in range(len(q_values)):
        mask = masks[env_index]
        if repeat_steps_left[env_index] > 0 and mask[int(actions[env_index, 0])]:
            repeat_steps_left[env_index] -= 1
        elif sample_unit_interval(rng_state) < start_probability:
            actions[env_index, 0] = sample_random_action(mask, rng_state)
            repeat_steps_left[env_index] = sample_integer(rng_state, max_repeat)
        else:
            actions[env_index, 0] = sample_greedy_action(q_values[env_index], mask, rng_state)
            repeat_steps_left[env_index] = 0
