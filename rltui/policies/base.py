"""The policy interface. A policy holds the learned arrays, which suffice for acting, plotting and saving."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Self

import numpy as np

from rltui.core.metrics.history import VisitCounts
from rltui.core.serialization.state_dict import StateDict, add_prefix
from rltui.core.spaces import Array, Spaces
from rltui.core.vector.buffers import TimeStep

if TYPE_CHECKING:
    from rltui.core.vector.batched_env import BatchedEnv
    from rltui.core.vector.evaluation import EvalProgress

WRAPPER_PREFIX = "wrapper"


class PolicyOutput(NamedTuple):
    """A policy's outputs for a batch of observations."""

    state_values: Array | None  # Shape (batch_size,), in unscaled reward units. None for an actor without a critic.
    action_outputs: Array  # Shape (batch_size, action_count); see `Policy.output_type`. A masked action's Q is -inf.


class Policy(ABC):
    """Maps observations to actions, using the learned `arrays`.

    In every method, `observations` has shape (batch_size, observation_size), and `masks` has shape
    (batch_size, spaces.actions.output_size) and is nonzero for the legal actions.
    """

    kind: ClassVar[str]  # Identifies the class in agent files.
    output_type: ClassVar[Literal["Q", "π", "action"]] = "Q"  # Action values, probabilities or an action's components.

    def __init__(self, spaces: Spaces, arrays: StateDict) -> None:
        self.spaces = spaces
        self.arrays = arrays
        self.wrapper_state: StateDict = {}  # The running statistics of the environment's wrappers, when it was trained.

    @abstractmethod
    def compute_outputs(self, observations: Array, masks: Array | None = None) -> PolicyOutput:
        """Compute the state values and per-action outputs of `observations`."""

    @abstractmethod
    def has_valid_shapes(self) -> bool:
        """Return whether the shapes of `arrays` are consistent with each other and with `spaces`."""

    def select_actions(self, observations: Array, masks: Array | None = None) -> Array:
        """Return the greedy action for each of `observations`, with shape (batch_size, spaces.actions.width)."""
        return self.select_greedy_actions(self.compute_outputs(observations, masks).action_outputs, None)

    @staticmethod
    def select_greedy_actions(preferences: Array, masks: Array | None) -> Array:
        """Return the masked argmax of `preferences` (batch_size, action_count), with shape (batch_size, 1).

        Ties go to the lowest index, so that a saved agent is deterministic.
        """
        return (preferences if masks is None else np.where(masks, preferences, -np.inf)).argmax(1)[:, None]

    def compute_step_outputs(self, time_step: TimeStep) -> Array:
        """Compute the per-action outputs for the observation of `time_step`, with shape (action_count,)."""
        masks = None if time_step.mask is None else time_step.mask[None]
        return self.compute_outputs(time_step.observation[None], masks).action_outputs[0]

    def is_finite(self) -> bool:
        """Return whether `arrays` contains no NaN or infinity."""
        return all(np.isfinite(array).all() for array in self.arrays.values())

    def clone(self) -> Self:
        """Return a deep copy, which further training does not modify."""
        policy = self._copy_with_arrays({name: array.copy() for name, array in self.arrays.items()})
        policy.wrapper_state = self.wrapper_state  # It is replaced, never modified.
        return policy

    def state_dict(self) -> dict[str, Array]:
        """Return the arrays from which `load_policy` reconstructs the policy."""
        return {**self.arrays, **add_prefix(WRAPPER_PREFIX, self.wrapper_state)}

    def _copy_with_arrays(self, arrays: StateDict) -> Self:
        return type(self)(self.spaces, arrays)

    def load_kernels(self) -> None:
        """Compile or load the inference kernels. numba has a global compiler lock, which would block the UI thread."""
        self.compute_outputs(np.zeros((1, len(self.spaces.axes))))

    def get_visit_counts(self) -> VisitCounts | None:
        """Return the exact visit counts, or None if the policy does not store them."""
        return None

    def get_bin_edges(self, axis: int) -> Array | None:
        """Return the bin edges of observation dimension `axis`, or None if the policy has no bins."""
        return None

    def run_evaluation_steps(self, env: "BatchedEnv", progress: "EvalProgress", num_vector_steps: int) -> int:
        """Advance the evaluation `progress` on `env` by up to `num_vector_steps` greedy steps.

        Returns:
            FAILED if an environment failed, else RUNNING.
        """
        from rltui.core.vector.evaluation import step_evaluation
        from rltui.core.vector.step_status import FAILED, RUNNING

        buffers = env.buffers
        for _ in range(num_vector_steps):
            buffers.actions[:] = self.select_actions(buffers.observations, buffers.masks)
            env.backend.start_step(progress.episode_indices < len(progress.returns))
            if step_evaluation(buffers, progress) == FAILED:
                return FAILED
            if progress.done:
                break
        return RUNNING


class ValuePolicy(Policy):
    """A policy that is greedy with respect to an action-value function Q."""

    @abstractmethod
    def compute_action_values(self, observations: Array) -> Array:
        """Compute Q for `observations`, with shape (batch_size, action_count), in unscaled reward units."""

    def compute_outputs(self, observations: Array, masks: Array | None = None) -> PolicyOutput:
        return self.build_output(self.compute_action_values(observations), masks)

    @staticmethod
    def build_output(q_values: Array, masks: Array | None) -> PolicyOutput:
        """Apply `masks` to `q_values` (batch_size, action_count), and take each row's maximum as the state value."""
        q_values = q_values if masks is None else np.where(masks, q_values, -np.inf)
        return PolicyOutput(q_values.max(axis=1), q_values)
