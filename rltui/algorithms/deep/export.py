"""Export of a network policy as a torch state dict. docs/experiments.md has the matching loader."""

from pathlib import Path

import numpy as np
import torch

from rltui.core.serialization.state_dict import add_prefix, select_prefix
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.policies.networks.actors import ActorPolicy, SquashedGaussianPolicy
from rltui.policies.networks.mlp import NetworkPolicy, combine_dueling_outputs


def write_state_dict(policy: NetworkPolicy, task: Task, path: Path) -> None:
    """Write the `policy` for `task` to `path`. Its outputs are Q-values in reward units, logits, or means."""
    actions, squashed = policy.spaces.actions, isinstance(policy, SquashedGaussianPolicy)
    state = {
        **policy.encoder._asdict(),
        "tanh": isinstance(policy, ActorPolicy) and not squashed,
        "continuous": actions.continuous,
        "squash": squashed,
        "low": np.array(actions.low),  # float64, as a Box's bounds may be.
        "high": np.array(actions.high),
        "needs_mask": task.masked and task.mask_table is None,
        "heads": np.array([head.stop - head.start for head in actions.heads], np.int64),
    }
    # A Tuple or Dict action is exported as a flat vector.
    shape, dtype = ((len(actions.low),), "float64") if actions.parts else (actions.shape, actions.dtype)
    if actions.is_vector:
        state["action_template"] = np.zeros(shape, dtype)
    else:
        components = np.column_stack(np.unravel_index(np.arange(actions.count), actions.levels))
        state["actions"] = (components + actions.low).astype(dtype).reshape(-1, *shape)
        state["mask_columns"] = components + np.cumsum([0, *actions.levels[:-1]])
    if task.mask_table is not None:
        state["masks"] = task.mask_table != 0
    name = "q" if "q" in policy.networks else "actor"
    if policy.factory:
        state |= add_prefix("module", select_prefix(f"{name}.module", policy.arrays))
    else:
        for index, (weight, bias) in enumerate(_get_output_layers(policy, name)):
            state |= {f"layers.{index}.weight": weight.T, f"layers.{index}.bias": bias}
    torch.save({name: torch.tensor(value).contiguous() for name, value in state.items()}, path)


def _get_output_layers(policy: NetworkPolicy, name: str) -> list[tuple[Array, Array]]:
    *hidden_layers, (weight, bias) = policy.networks[name]
    output_size = policy.spaces.actions.output_size
    if name == "q":
        if len(bias) > output_size:  # The dueling combination is linear, so it folds into the last layer.
            weight, bias = combine_dueling_outputs(weight), combine_dueling_outputs(bias[None])[0]
        reward_scale = float(policy.arrays["reward_scale"])
        weight, bias = weight / reward_scale, bias / reward_scale
    return [*hidden_layers, (weight[:, :output_size], bias[:output_size])]
