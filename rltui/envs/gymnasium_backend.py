"""Any Gymnasium environment behind the backend's two C functions, through ctypes callbacks."""

import ctypes
from collections.abc import Callable
from functools import partial

import numpy as np

from rltui.core.errors import RunError, format_error
from rltui.core.jit.rng import Random
from rltui.core.rendering.frame import RenderedFrame
from rltui.core.serialization.state_dict import StateDict, add_prefix, select_prefix
from rltui.core.spaces import Array
from rltui.core.vector.backend import EnvBackend
from rltui.core.vector.buffers import EnvBuffers
from rltui.core.vector.step_status import FAILED, RUNNING
from rltui.envs.env_adapter import EnvAdapter, EnvRows
from rltui.envs.env_workers import EnvWorkers, RemoteEnvAdapter

# Only the first three pointers are declared: C lets a callee ignore the rest, and converting each costs time.
_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3)


class GymnasiumBackend(EnvBackend):
    """Steps one Gymnasium environment per row of the buffers. `create_adapter` takes its index and its rows."""

    def __init__(self, create_adapter: Callable[[int, EnvRows], EnvAdapter]) -> None:
        self._callbacks = (_Callback(self._reset_env), _Callback(self._step_env))
        reset_address, step_address = (
            ctypes.cast(callback, ctypes.c_void_p).value or 0 for callback in self._callbacks
        )
        super().__init__(reset_address, step_address, state_size=1)
        self._create_adapter = create_adapter
        self._adapters: dict[int, EnvAdapter] = {}  # Keyed by the state address that the callbacks receive.
        self._error: BaseException | None = None

    def attach_buffers(self, buffers: EnvBuffers) -> None:
        self._seed_rng = Random(buffers.rng_state)
        for index, state in enumerate(buffers.states):
            arrays = (buffers.observations, buffers.masks, buffers.actions, buffers.rewards[:, None])
            self._adapters[state.ctypes.data] = self._create_adapter(index, EnvRows(*(rows[index] for rows in arrays)))
        self._first_adapter = next(iter(self._adapters.values()))

    def get_wrapper_state(self) -> dict[str, Array]:
        return self._first_adapter.get_wrapper_state()

    def freeze_wrapper_state(self, state: StateDict) -> None:
        for adapter in self._adapters.values():
            adapter.set_wrapper_state(state, frozen=True)

    # A ctypes callback cannot raise, so these two store the exception and return FAILED.

    def _reset_env(self, _constants: int, _rng_state: int, state_address: int) -> int:
        try:
            self._adapters[state_address].reset(self._seed_rng.below(2**31))
        except BaseException as error:
            self._error = error
            return FAILED
        return RUNNING

    def _step_env(self, _constants: int, _rng_state: int, state_address: int) -> int:
        try:
            return self._adapters[state_address].step()
        except BaseException as error:
            self._error = error
            return FAILED

    def take_error(self) -> BaseException:
        error, self._error = self._error, None
        if error is None or isinstance(error, KeyboardInterrupt):
            return error or super().take_error()
        run_error = RunError(f"The environment failed ({format_error(error)}).")
        run_error.__cause__ = error
        return run_error

    def render_frame(self) -> RenderedFrame | None:
        return self._first_adapter.capture_frame()

    def state_dict(self) -> dict[str, Array]:
        adapters, width = list(self._adapters.values()), len(self._first_adapter.action)
        arrays = {
            "seeds": np.array([adapter.seed for adapter in adapters], np.int64),
            "observations": np.array([adapter.observation for adapter in adapters]),
        }
        for index, adapter in enumerate(adapters):
            arrays[f"actions.{index}"] = np.array(adapter.episode_actions, float).reshape(-1, width)
            arrays |= add_prefix(f"wrapper.{index}", adapter.initial_wrapper_state)
        return arrays

    def load_state_dict(self, arrays: StateDict) -> None:
        for index, adapter in enumerate(self._adapters.values()):
            seed, actions = int(arrays["seeds"][index]), arrays[f"actions.{index}"]
            adapter.set_wrapper_state(select_prefix(f"wrapper.{index}", arrays), frozen=False)
            self.episodes_restored &= self._replay_episode(adapter, seed, actions, arrays["observations"][index])

    @staticmethod
    def _replay_episode(adapter: EnvAdapter, seed: int, actions: Array, last_observation: Array) -> bool:
        """Replay `actions` from `seed`, and return whether the episode is still running at `last_observation`."""
        try:
            adapter.reset(seed)
            for action in actions:
                adapter.action[:] = action
                if adapter.step() != RUNNING:
                    return False
        except Exception:
            return False
        return np.array_equal(adapter.observation, last_observation)

    def close(self) -> None:
        for adapter in self._adapters.values():
            adapter.close()


class WorkerBackend(GymnasiumBackend):
    """Steps the environments in `workers`. Seeds are drawn here, so the results equal those of its base class."""

    def __init__(self, workers: EnvWorkers) -> None:
        super().__init__(partial(RemoteEnvAdapter, workers))
        self._workers = workers

    def start_step(self, is_active: Array | None = None) -> None:
        commands = [
            adapter.begin_step()
            for index, adapter in enumerate(self._adapters.values())
            if isinstance(adapter, RemoteEnvAdapter)
            and not adapter.is_stepping
            and (is_active is None or is_active[index])
        ]
        if commands:
            self._workers.submit_commands(commands)
