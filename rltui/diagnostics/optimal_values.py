"""The optimal action values Q* of a task with a known MDP (the answer key), and a policy's errors against them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rltui.algorithms.update_trace import format_state
from rltui.core.metrics.history import VisitCounts
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.policies.base import Policy
from rltui.utils.formatting import format_number

MAX_SWEEPS = 50_000
CONVERGENCE_TOLERANCE = 1e-9
TIE_TOLERANCE = 1e-6


class PolicyErrors(NamedTuple):
    """A policy's errors in each reachable state."""

    value_errors: Array  # Q - Q*, shape (state_count, action_count). Without Q, the critic's V - V* in each column.
    is_suboptimal: Array  # Shape (state_count,): whether the greedy action's Q* is below V*.

    @property
    def mean_error(self) -> float:
        """The mean absolute value error, or NaN if the policy has no values."""
        errors = np.abs(self.value_errors[np.isfinite(self.value_errors)])
        return float(errors.mean()) if errors.size else np.nan


@dataclass(frozen=True, eq=False)
class OptimalValues:
    """Q* of `task` for the discount factor `gamma`."""

    task: Task
    gamma: float
    states: Array  # The indices of the MDP's reachable states.
    q: Array  # Shape (len(states), action_count); -inf for a masked action.

    @classmethod
    def from_task(cls, task: Task, gamma: float) -> "OptimalValues | None":
        """Solve `task` for `gamma` by value iteration.

        Returns:
            None if the MDP is unknown, or if the values do not converge, as in a continuing task with γ = 1.
        """
        if (mdp := task.mdp) is None:
            return None
        values = np.zeros(len(mdp.initial_distribution))
        for sweep in range(MAX_SWEEPS):
            q = mdp.compute_action_values(values, gamma)
            q = np.where(mdp.action_masks, q, -np.inf) if task.masked else q
            values, previous_values = mdp.compute_max_values(q), values
            if np.abs(values - previous_values).max() < CONVERGENCE_TOLERANCE:
                states = mdp.reachable_states
                return cls(task, gamma, states, q[states])
            if gamma == 1 and sweep > 2_000 + 10 * len(values) ** 0.5:
                break
        return None

    @cached_property
    def visits(self) -> VisitCounts:
        """The observation of each reachable state, with a count of 1."""
        assert self.task.mdp
        return VisitCounts(self.task.mdp.observations[self.states], np.ones(len(self.states)))

    def compute_errors(self, policy: Policy) -> PolicyErrors:
        """Compare the values and greedy actions of `policy` with the optimal ones."""
        state_count, action_count = self.q.shape
        is_legal, optimal_values = np.isfinite(self.q), self.q.max(axis=1)
        outputs = policy.compute_outputs(self.visits.observations, is_legal.astype(np.uint8))
        if policy.output_type == "Q":
            errors = np.where(is_legal, outputs.action_outputs, np.nan) - self.q
        else:
            values = np.full(state_count, np.nan) if outputs.state_values is None else outputs.state_values
            errors = np.repeat((values - optimal_values)[:, None], action_count, axis=1)
        greedy_action_values = self.q[np.arange(state_count), outputs.action_outputs.argmax(axis=1)]
        return PolicyErrors(errors, greedy_action_values < optimal_values - TIE_TOLERANCE)

    def describe_state(self, observation: Array, policy: Policy) -> list[str]:
        """Return lines that list, for each action at `observation`, its Q*, the output of `policy` and its outcomes."""
        mdp, matches = self.task.mdp, np.flatnonzero(np.isclose(self.visits.observations, observation).all(axis=1))
        if mdp is None or not len(matches):
            return ["The agent is never in this state: it is terminal, or cannot be reached."]
        index, lines = matches[-1], []
        optimal_q, outputs = self.q[index], policy.compute_outputs(observation[None]).action_outputs[0]
        for action, name in enumerate(self.task.spaces.actions.names):
            output = outputs[action]
            output_text = f"learnt {format_number(output, 4)}" if policy.output_type == "Q" else f"chosen {output:.0%}"
            optimal_text = "  the best" if optimal_q[action] >= optimal_q.max() - TIE_TOLERANCE else ""
            lines.append(f"{name}: Q* {format_number(optimal_q[action], 4)}, {output_text}{optimal_text}")
            for (next_state, reward, terminated), probability in mdp.get_outcomes(self.states[index], action).items():
                state_text = format_state(self.task, mdp.observations[next_state])
                end_text = ", the end" if terminated else ""
                lines.append(f"  {probability:4.0%} → {state_text}, reward {format_number(reward, 4)}{end_text}")
        return lines
