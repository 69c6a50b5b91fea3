"""One Gymnasium environment that reads and writes rows of arrays. Workers import this, so it needs no numba."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, cast

import numpy as np
from gymnasium import Env

from rltui.core.action_masks import convert_mask
from rltui.core.errors import InputError, RunError
from rltui.core.rendering.frame import RenderedFrame
from rltui.core.serialization.state_dict import StateDict
from rltui.core.spaces import Array, Spaces
from rltui.core.vector.step_status import RUNNING, TERMINATED, TRUNCATED
from rltui.envs.action_masks import MaskReader
from rltui.envs.frame_capture import capture_frame
from rltui.envs.wrapper_state import WrapperStatistics

MAX_VALIDATED_AXES = 16  # Validating larger observations would slow every step.


class EnvRows(NamedTuple):
    """One environment's rows of `EnvBuffers`. `reward` has shape (1,)."""

    observation: Array
    mask: Array
    action: Array
    reward: Array


class EnvAdapter(ABC):
    """Steps an environment on `rows`. An episode in progress is saved as its seed and actions, and replayed."""

    def __init__(self, rows: EnvRows) -> None:
        self.observation, self.mask, self.action = rows[:3]
        self.reward = cast(Any, rows.reward.data)
        self.seed = 0
        self.episode_actions: list[Any] = []
        self.initial_wrapper_state: StateDict = {}  # Before the episode in progress.

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Start an episode with `seed`, and write its first observation."""

    @abstractmethod
    def step(self) -> int:
        """Apply the action in the rows, write the results, and return the step status."""

    @abstractmethod
    def get_wrapper_state(self) -> dict[str, Array]:
        """Return a copy of the wrappers' running statistics."""

    @abstractmethod
    def set_wrapper_state(self, state: StateDict, frozen: bool) -> None:
        """Load the wrappers' running statistics. With `frozen`, they are no longer updated."""

    @abstractmethod
    def capture_frame(self) -> RenderedFrame | None:
        """Return the environment's current frame, if it can be drawn."""

    @abstractmethod
    def close(self) -> None:
        """Close the environment."""


class LocalEnvAdapter(EnvAdapter):
    """An environment `env` in this process."""

    def __init__(self, env: Env[Any, Any], spaces: Spaces, masked: bool, rows: EnvRows) -> None:
        super().__init__(rows)
        self.env = env
        self._spaces = spaces
        self._mask_reader = MaskReader(env) if masked else None
        self._statistics = WrapperStatistics(env)
        # The most common spaces skip the general conversion, which costs 10% of a simple step.
        self._action_offset = int(spaces.actions.low[0]) if spaces.actions.kind == "discrete" else None
        self._has_flat_observations = (
            spaces.paths == ((),) and len(env.observation_space.shape or ()) <= 1 and not masked
        )
        axes = spaces.axes if len(spaces.axes) <= MAX_VALIDATED_AXES else ()
        self._discrete_ranges = [(index, axis.low, axis.high) for index, axis in enumerate(axes) if axis.discrete]

    def reset(self, seed: int) -> None:
        wrapper_state = self.get_wrapper_state()
        self._write_observation(*self.env.reset(seed=seed))
        # Last, so that loading never replays a reset that blocked.
        self.seed, self.episode_actions, self.initial_wrapper_state = seed, [], wrapper_state

    def step(self) -> int:
        if self._action_offset is None:
            recorded_action, action = self.action.copy(), self._spaces.actions.to_gymnasium(self.action)
        else:
            recorded_action = self.action.item()
            action = int(recorded_action) + self._action_offset
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.episode_actions.append(recorded_action)
        self.reward[0] = reward if type(reward) is float else np.asarray(reward, dtype=float).item()
        if self._has_flat_observations:
            self.observation[...] = observation
        else:
            self._write_observation(observation, info, terminated or truncated)
        if self._discrete_ranges and not terminated:  # A terminal state is never looked up, and is often out of range.
            self._check_ranges()
        return TERMINATED if terminated else TRUNCATED if truncated else RUNNING

    def get_wrapper_state(self) -> dict[str, Array]:
        return self._statistics.get_state() if self._statistics else {}

    def set_wrapper_state(self, state: StateDict, frozen: bool) -> None:
        self._statistics.set_state(state, frozen)

    def capture_frame(self) -> RenderedFrame | None:
        return capture_frame(self.env)

    def close(self) -> None:
        self.env.close()

    def _check_ranges(self) -> None:
        """Reject an out-of-range discrete value, which a table would silently map to another state."""
        for index, low, high in self._discrete_ranges:
            if not low <= (value := self.observation.item(index)) <= high:
                raise RunError(f"it observed {value:g}, but its observation_space allows {low:g} to {high:g}")

    def _write_observation(self, observation: Any, info: dict[str, Any], done: bool = False) -> None:
        self.observation[...] = self._spaces.flatten_observation(observation)
        if self._mask_reader is None:
            return
        mask = self._mask_reader.read_mask(observation, info, done)
        if self._action_offset is not None and type(mask) is np.ndarray and mask.shape == self.mask.shape:
            self.mask[:] = mask != 0 if np.count_nonzero(mask) else 1  # The common case, at a fifth of the cost.
            return
        try:
            self.mask[:] = 1 if mask is None else convert_mask(self._spaces.actions, mask)
        except InputError as error:
            raise RunError(f"{error} To ignore the mask, set action_mask=false") from None
        for head in self._spaces.actions.heads:
            if not np.count_nonzero(self.mask[head]):  # A terminal state may allow nothing.
                self.mask[head] = 1
