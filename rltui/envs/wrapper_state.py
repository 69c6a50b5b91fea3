"""The running statistics of Gymnasium's normalization wrappers, which are part of what an agent has learned."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers.utils import RunningMeanStd

from rltui.core.errors import InputError
from rltui.core.serialization.state_dict import StateDict
from rltui.core.spaces import Array

_FIELDS = ("mean", "var", "count")


class WrapperStatistics:
    """Every `RunningMeanStd` in the wrappers of `env`. It is false if there are none."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        self._entries = list(_iterate_statistics(env))

    def __bool__(self) -> bool:
        return bool(self._entries)

    def get_state(self) -> dict[str, Array]:
        """Copy the statistics. They are numbered from the outermost wrapper."""
        return {f"{index}.{name}": np.array(getattr(owner, name)) for index, owner, name in self._iterate_fields()}

    def set_state(self, state: StateDict, frozen: bool) -> None:
        """Load `state`, unless it is empty. With `frozen`, the wrappers stop updating it."""
        if not state:
            return
        shapes = {key: np.size(array) for key, array in self.get_state().items()}
        if shapes != {key: array.size for key, array in state.items()}:
            raise InputError(
                "The environment no longer has the normalization wrappers that the agent was trained with."
            )
        for index, owner, name in self._iterate_fields():
            array = state[f"{index}.{name}"]
            setattr(owner, name, array.item() if name == "count" else array.copy())
        for wrapper, _ in self._entries if frozen else ():
            wrapper.update_running_mean = False

    def _iterate_fields(self) -> Iterator[tuple[int, Any, str]]:
        for index, (wrapper, statistics) in enumerate(self._entries):
            yield from ((index, statistics, name) for name in _FIELDS)
            if hasattr(wrapper, "discounted_reward"):  # NormalizeReward carries it across a truncation.
                yield index, wrapper, "discounted_reward"


def _iterate_statistics(env: gym.Env[Any, Any]) -> Iterator[tuple[Any, RunningMeanStd]]:
    while isinstance(env, gym.Wrapper):
        yield from ((env, value) for value in vars(env).values() if isinstance(value, RunningMeanStd))
        env = env.env
