"""A finite Markov decision process with known transitions, and exact computations on it."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rltui.core.jit.decorators import jit_kernel
from rltui.core.spaces import Array

Outcome = tuple[float, int, float, bool]  # (probability, next_state, reward, terminated), as in Gymnasium's P.
MIN_PROBABILITY = 1e-18  # Less probable states are dropped when propagating a state distribution.
OUTCOMES_PER_CHUNK = 2**21  # Outcomes processed between two yields of `compute_expected_return`.


@dataclass(frozen=True)
class TabularMDP:
    """A transition table in compressed sparse row form.

    The outcomes of a state-action pair are the entries `row_offsets[pair]:row_offsets[pair + 1]` of the four
    outcome arrays, where `pair = state * num_actions + action`.
    """

    row_offsets: Array  # (num_states * num_actions + 1,)
    # The outcome arrays, each of shape (num_outcomes,).
    probabilities: Array
    next_states: Array
    rewards: Array
    terminated: Array
    initial_distribution: Array  # (num_states,)
    observations: Array  # (num_states, observation_size)
    action_masks: Array  # (num_states, num_actions), with 1 for each valid action.
    reward_noise_std: float = 0  # Standard deviation of the Gaussian noise added to every reward.

    @classmethod
    def from_outcomes(
        cls,
        table: Iterable[Sequence[Outcome]],
        initial_distribution: Array,
        observations: Array | None = None,
        action_masks: Array | None = None,
    ) -> "TabularMDP":
        """Create an MDP from `table`, which lists the outcomes of each state-action pair in state-major order."""
        rows = [[outcome for outcome in outcomes if outcome[0] > 0] for outcomes in table]
        columns = np.array([outcome for row in rows for outcome in row], dtype=np.float64).T
        return cls.from_columns(columns, [len(row) for row in rows], initial_distribution, observations, action_masks)

    @classmethod
    def from_columns(
        cls,
        columns: Any,
        outcome_counts: Any,
        initial_distribution: Array,
        observations: Array | None = None,
        action_masks: Array | None = None,
    ) -> "TabularMDP":
        """Create an MDP from flat arrays.

        Args:
            columns: Probabilities, next states, rewards and termination flags, each of shape (num_outcomes,).
            outcome_counts: The number of outcomes of each state-action pair, in state-major order.
            initial_distribution: Shape (num_states,).
            observations: Shape (num_states, observation_size). Defaults to the state index.
            action_masks: Shape (num_states, num_actions). By default every action is valid.
        """
        num_states = len(initial_distribution)
        if observations is None:
            observations = np.arange(num_states, dtype=np.float64)[:, None]
        if action_masks is None:
            action_masks = np.ones((num_states, len(outcome_counts) // num_states), np.uint8)
        return cls(
            row_offsets=np.append(0, np.cumsum(outcome_counts)),
            probabilities=columns[0].astype(np.float64),
            next_states=columns[1].astype(np.int64),
            rewards=columns[2].astype(np.float64),
            terminated=columns[3].astype(bool),
            initial_distribution=np.asarray(initial_distribution, dtype=np.float64),
            observations=observations,
            action_masks=action_masks,
        )

    def validate_table(self, num_states: int, num_actions: int) -> None:
        """Raise ValueError unless this is an MDP of the given size. Kernels index with it unchecked."""
        if self.initial_distribution.shape != (num_states,) or self.action_masks.shape != (num_states, num_actions):
            raise ValueError(f"expected {num_states} states and {num_actions} actions")
        # A terminal outcome's next state is never looked up.
        if not (self.terminated | ((self.next_states >= 0) & (self.next_states < num_states))).all():
            raise ValueError(f"every next state must be in [0, {num_states - 1}]")
        row_sums = np.diff(np.append(0, self.probabilities.cumsum())[self.row_offsets])
        if not ((row_sums == 0) | np.isclose(row_sums, 1, atol=1e-3)).all():
            raise ValueError("the probabilities of each state and action must sum to 1")

    def compute_action_values(self, values: Array, gamma: float) -> Array:
        """Apply one Bellman backup, Q(s, a) = Σ p (r + γ V(s')), to `values` of shape (num_states,).

        Returns:
            Q, of shape (num_states, num_actions).
        """
        action_values = np.empty(self.action_masks.size)
        _compute_backups(self._outcome_arrays, values, float(gamma), action_values)
        return action_values.reshape(self.action_masks.shape)

    def compute_expected_return(
        self, actions: Array, max_episode_steps: int
    ) -> Generator[None, None, tuple[float, float]]:
        """Compute the expected undiscounted return of the policy that takes `actions[state]`.

        The generator yields after each chunk of steps, so that its caller stays responsive.

        Returns:
            The expected return, and the probability that an episode is cut at `max_episode_steps`.
        """
        policy_outcomes = self._select_outcomes(actions)
        steps_per_chunk = max(OUTCOMES_PER_CHUNK // len(policy_outcomes[1]), 1)
        distributions = np.stack([self.initial_distribution] * 2)
        expected_return = 0.0
        for step in range(0, max_episode_steps, steps_per_chunk):
            step_count = min(steps_per_chunk, max_episode_steps - step)
            expected_return += _propagate_distribution(policy_outcomes, step_count, distributions)
            if not distributions[0].any():
                break
            yield
        return expected_return, float(distributions[0].sum())

    @staticmethod
    def compute_max_values(q: Array) -> Array:
        """Return max Q(s, ·) for every state, given `q` of shape (num_states, num_actions)."""
        return np.ascontiguousarray(q.T).max(axis=0)  # Many times faster than reducing along the short axis.

    def compute_optimal_return(self, max_episode_steps: int) -> float:
        """Compute the highest expected undiscounted return of any policy, including time-dependent ones."""
        values = np.zeros(len(self.initial_distribution))
        for _ in range(max_episode_steps):
            previous_values = values
            values = self.compute_max_values(self.compute_action_values(previous_values, 1))
            if np.abs(values - previous_values)[self.reachable_states].max() < 1e-12:
                break
        return float(self.initial_distribution @ values)

    def compute_distance(self, is_goal_outcome: Array) -> int | None:
        """Return the fewest steps from an initial state to an outcome in the mask `is_goal_outcome`, or None."""
        goal_states = np.searchsorted(self.row_offsets, np.flatnonzero(is_goal_outcome), "right") - 1
        predecessors = set((goal_states // self.action_masks.shape[1]).tolist())
        levels = enumerate(self._states_by_distance, 1)
        return next((distance for distance, states in levels if not predecessors.isdisjoint(states)), None)

    def get_outcomes(self, state: int, action: int) -> dict[tuple[int, float, bool], float]:
        """Return the probability of each (next_state, reward, terminated) after `action` in `state`."""
        pair = state * self.action_masks.shape[1] + action
        probabilities: dict[tuple[int, float, bool], float] = defaultdict(float)
        for index in range(self.row_offsets[pair], self.row_offsets[pair + 1]):
            outcome = (int(self.next_states[index]), self.rewards[index], bool(self.terminated[index]))
            probabilities[outcome] += self.probabilities[index]
        return probabilities

    @cached_property
    def reachable_states(self) -> Array:
        """The sorted indices of the non-terminal states that are reachable from an initial state."""
        return np.array(sorted(state for states in self._states_by_distance for state in states))

    @cached_property
    def _states_by_distance(self) -> list[set[int]]:
        """The levels of a breadth-first search from the initial states."""
        state_offsets = self.row_offsets[:: self.action_masks.shape[1]].tolist()
        next_states = np.where(self.terminated, -1, self.next_states).tolist()  # -1 stands for every terminal state.
        frontier = set(np.flatnonzero(self.initial_distribution).tolist())
        visited, levels = {-1}, []
        while frontier:
            levels.append(frontier)
            visited |= frontier
            successors = (next_states[state_offsets[state] : state_offsets[state + 1]] for state in frontier)
            frontier = set().union(*successors) - visited
        return levels

    @property
    def _outcome_arrays(self) -> tuple[Array, ...]:
        return self.row_offsets, self.probabilities, self.next_states, self.rewards, self.terminated

    def _select_outcomes(self, actions: Array) -> tuple[Array, ...]:
        """Return `_outcome_arrays` with one row per state: the row of `actions[state]`."""
        pairs = np.arange(0, self.action_masks.size, self.action_masks.shape[1]) + actions
        outcome_counts = self.row_offsets[pairs + 1] - self.row_offsets[pairs]
        row_offsets = np.append(0, np.cumsum(outcome_counts))
        row_shifts = self.row_offsets[pairs] - row_offsets[:-1]
        indices = np.repeat(row_shifts, outcome_counts) + np.arange(row_offsets[-1])
        return (row_offsets, *(column[indices] for column in self._outcome_arrays[1:]))


@jit_kernel
def _compute_backups(outcomes: tuple[Array, ...], values: Array, gamma: float, action_values: Array) -> None:
    row_offsets, probabilities, next_states, rewards, terminated = outcomes
    for pair in range(len(action_values)):
        action_value = 0.0
        for outcome in range(row_offsets[pair], row_offsets[pair + 1]):
            next_value = 0.0 if terminated[outcome] else values[next_states[outcome]]
            action_value += probabilities[outcome] * (rewards[outcome] + gamma * next_value)
        action_values[pair] = action_value


@jit_kernel
def _propagate_distribution(outcomes: tuple[Array, ...], step_count: int, distributions: Array) -> float:
    """Advance the state distribution `distributions[0]` in place, and return the expected sum of rewards.

    `distributions[1]` is scratch space, since a kernel cannot allocate.
    """
    row_offsets, probabilities, next_states, rewards, terminated = outcomes
    expected_reward, current, previous = 0.0, distributions[0], distributions[1]
    for _ in range(step_count):
        remaining_probability = 0.0
        for state in range(len(current)):
            previous[state], current[state] = current[state], 0.0
        for state in range(len(current)):
            if previous[state] > MIN_PROBABILITY:
                remaining_probability += previous[state]
                for outcome in range(row_offsets[state], row_offsets[state + 1]):
                    probability = previous[state] * probabilities[outcome]
                    expected_reward += probability * rewards[outcome]
                    current[next_states[outcome]] += 0.0 if terminated[outcome] else probability
        if not remaining_probability:
            break
    return expected_reward
