"""An adapter that exposes a policy's errors as policy outputs, so that the heatmap can draw them unchanged."""

import numpy as np

from rltui.core.spaces import Array
from rltui.diagnostics.optimal_values import OptimalValues
from rltui.policies.base import Policy, PolicyOutput


class ErrorPolicy(Policy):
    """Its state values are the mean absolute errors of `policy` against `optimal_values`.

    Its action outputs are the signed per-action errors if `as_table`, else the action outputs of `policy`.
    """

    def __init__(self, policy: Policy, optimal_values: OptimalValues, as_table: bool) -> None:
        super().__init__(policy.spaces, {})
        self.policy_errors = optimal_values.compute_errors(policy)
        self._policy, self._as_table = policy, as_table
        # Each discrete observation is encoded as one mixed-radix integer, for lookup by binary search.
        self._strides = np.cumprod([1, *(axis.levels for axis in policy.spaces.axes[:-1])])
        state_codes = optimal_values.visits.observations @ self._strides
        self._sort_order = np.argsort(state_codes, kind="stable")
        self._sorted_codes = state_codes[self._sort_order]

    def get_state_indices(self, observations: Array) -> Array:
        """Return the row of `policy_errors` for each of `observations`, of shape (batch_size, observation_size)."""
        positions = np.searchsorted(self._sorted_codes, observations @ self._strides, side="right") - 1
        return self._sort_order[np.maximum(positions, 0)]

    def compute_outputs(self, observations: Array, masks: Array | None = None) -> PolicyOutput:
        errors = self.policy_errors.value_errors[self.get_state_indices(observations)]
        is_finite = np.isfinite(errors)
        mean_errors = np.where(is_finite, np.abs(errors), 0).sum(axis=1) / np.maximum(is_finite.sum(axis=1), 1)
        action_outputs = errors if self._as_table else self._policy.compute_outputs(observations).action_outputs
        return PolicyOutput(mean_errors, action_outputs)

    def has_valid_shapes(self) -> bool:
        return True
