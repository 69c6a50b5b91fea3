"""The policy classes, by their `kind` in agent files."""

import numpy as np

from rltui.core.serialization.state_dict import StateDict, select_prefix
from rltui.core.spaces import Spaces
from rltui.policies.base import WRAPPER_PREFIX, Policy
from rltui.policies.networks.actors import CategoricalPolicy, SquashedGaussianPolicy, VectorPolicy
from rltui.policies.networks.mlp import FactoredQPolicy, QNetworkPolicy
from rltui.policies.table import TablePolicy
from rltui.policies.tiles import TilePolicy

_POLICY_CLASSES: dict[str, type[Policy]] = {
    cls.kind: cls
    for cls in (
        TablePolicy,
        TilePolicy,
        QNetworkPolicy,
        FactoredQPolicy,
        CategoricalPolicy,
        VectorPolicy,
        SquashedGaussianPolicy,
    )
}
# Of the other arrays, network layers (keys with a dot) are float32 and the rest are float64.
_ARRAY_DTYPES = {"bins": np.int64, "levels": np.int64, "action_masks": np.uint8, "factory": np.uint8}


def load_policy(kind: str, spaces: Spaces, arrays: StateDict) -> Policy:
    """Construct a policy of `kind` for `spaces` from untrusted `arrays`, validated because kernels do no bounds checks.

    Raises:
        KeyError: `kind` is unknown, or an array is missing.
        ValueError: An array has the wrong dtype or shape.
    """
    wrapper_state = select_prefix(WRAPPER_PREFIX, arrays)
    arrays = {name: array for name, array in arrays.items() if not name.startswith(f"{WRAPPER_PREFIX}.")}
    for name, array in arrays.items():
        if "factory" in arrays and "." in name:  # torch checks a module's state dict.
            continue
        expected_dtype = np.dtype(_ARRAY_DTYPES.get(name, np.float32 if "." in name else np.float64))
        if array.dtype != expected_dtype:
            raise ValueError(f"policy array {name} must be {expected_dtype}, got {array.dtype}")
    policy = _POLICY_CLASSES[kind](spaces, arrays)
    if not policy.has_valid_shapes():
        raise ValueError(f"the array shapes of the {kind} policy do not match its spaces")
    policy.wrapper_state = wrapper_state
    return policy
