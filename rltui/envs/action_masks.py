"""Reading the action mask of a Gymnasium environment, in each of the common conventions."""

from collections.abc import Mapping
from typing import Any

from gymnasium import Env

from rltui.core.action_masks import MASK_KEY, find_observation_mask


class MaskReader:
    """Reads the mask of `env` from `info`, else from the observation, else from an `action_masks` method."""

    def __init__(self, env: Env[Any, Any]) -> None:
        method = env.get_wrapper_attr("action_masks") if env.has_wrapper_attr("action_masks") else None
        self._method = method if callable(method) else None

    def read_mask(self, observation: Any, info: Mapping[str, Any], done: bool = False) -> Any:
        """Return the mask after the step that gave `observation` and `info`, or None if there is none."""
        mask = info.get(MASK_KEY)
        mask = find_observation_mask(observation) if mask is None else mask
        if mask is not None or self._method is None:
            return mask
        try:
            return self._method()
        except Exception:
            if done:  # Other libraries reset first, so the method need not work in a final state.
                return None
            raise
