"""Loading a plugin's learner. If its state was not saved completely, it must not silently restart from scratch."""

import numpy as np

from rltui.algorithms.base import Learner
from rltui.core.errors import InputError
from rltui.core.serialization.plugin_state import AttributeNotSavedError
from rltui.core.serialization.state_dict import StateDict
from rltui.core.spaces import Array
from rltui.core.vector.monitored_env import MonitoredEnv
from rltui.policies.base import Policy


class InferenceOnlyLearner(Learner):
    """Replaces a `learner` that could not be restored for `reason`. It keeps the saved `policy` and `state`."""

    def __init__(self, learner: Learner, policy: Policy, state: StateDict, reason: str) -> None:
        super().__init__(learner.task, learner.settings, learner.random)
        self._policy, self._state = policy, state
        self.error = InputError(f"This agent can be scored and replayed, but not trained on: {reason}.")

    def policy(self) -> Policy:
        return self._policy

    def state_dict(self) -> dict[str, Array]:
        return dict(self._state)

    def tick(self, env: MonitoredEnv) -> None:
        raise self.error


def restore_plugin_learner(learner: Learner, state: StateDict, saved_policy: Policy, diverged: bool) -> Learner:
    """Load `state` into the new `learner` and return it, or return an `InferenceOnlyLearner` if that loses state."""
    initial_arrays = learner.policy().clone().arrays
    try:
        learner.load_state_dict(state)
    except AttributeNotSavedError as error:
        reason = f"self.{error.attribute} is not plain data, and was not saved"
        return InferenceOnlyLearner(learner, saved_policy, state, reason)
    if not learner.policy().has_valid_shapes():  # Kernels do no bounds checks.
        return InferenceOnlyLearner(learner, saved_policy, state, "its plugin has changed")
    if _has_arrays(learner.policy(), initial_arrays) and not _has_arrays(saved_policy, initial_arrays) and not diverged:
        reason = "its plugin has changed, or keeps what it learns outside the learner's attributes"
        return InferenceOnlyLearner(learner, saved_policy, state, reason)
    return learner


def _has_arrays(policy: Policy, arrays: StateDict) -> bool:
    return all(np.array_equal(array, arrays.get(name, ())) for name, array in policy.arrays.items())
