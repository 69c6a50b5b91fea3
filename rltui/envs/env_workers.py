"""Worker processes that step Gymnasium environments. Each hosts several, so results do not depend on their number."""

import multiprocessing
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import gymnasium as gym
import numpy as np

from rltui.core.errors import InputError, RunError, format_error
from rltui.core.rendering.frame import RenderedFrame
from rltui.core.serialization.state_dict import StateDict
from rltui.core.spaces import Array, Spaces
from rltui.envs.env_adapter import EnvAdapter, EnvRows, LocalEnvAdapter
from rltui.utils import system

MIN_TIMEOUT_SECONDS = 30
TIMEOUT_FACTOR = 20  # A call may take this many times as long as the slowest so far.
START_TIMEOUT_SECONDS = 600  # For a call that creates an environment.


class Command(NamedTuple):
    """A call of `method` on the adapter `env_id`."""

    env_id: int
    method: str
    arguments: tuple[Any, ...] = ()


class Reply(NamedTuple):
    """An adapter's rows after a command. Bytes are much faster to pickle than arrays."""

    result: Any  # A step status or a frame.
    observation: bytes
    mask: bytes
    reward: float
    wrapper_state: dict[str, Array]


class EnvWorkers:
    """`worker_count` processes that host environments from `make_env`. They start on first use, and after a failure."""

    def __init__(
        self, make_env: Callable[[], gym.Env[Any, Any]], spaces: Spaces, masked: bool, worker_count: int
    ) -> None:
        try:
            self._payload = cloudpickle.dumps((make_env, spaces, masked))
        except Exception as error:
            raise InputError(
                f"The environment cannot be sent to a worker ({format_error(error)}); put it in a file, or use one job."
            ) from error
        self._worker_count = worker_count
        self._vector_env: gym.vector.AsyncVectorEnv | None = None
        self._created_env_ids: set[int] = set()
        self._replies: dict[int, Reply | str] = {}  # A string is an error message.
        self._timeout_seconds: float | None = None  # Of the call in progress.
        self._slowest_seconds = 0.0
        self._serial_numbers = count()

    def create_env_id(self, env_index: int) -> int:
        """Return a new id. Consecutive values of `env_index` are on different workers."""
        return next(self._serial_numbers) * self._worker_count + env_index % self._worker_count

    def has_env(self, env_id: int) -> bool:
        """Return whether a running worker hosts the environment `env_id`."""
        return env_id in self._created_env_ids

    def submit_commands(self, commands: list[Command]) -> None:
        """Start `commands`, after the previous ones have completed."""
        self._collect_replies()
        self._vector_env = self._vector_env or self._start_workers()
        env_ids = {command.env_id for command in commands}
        timeout_seconds = max(MIN_TIMEOUT_SECONDS, TIMEOUT_FACTOR * self._slowest_seconds)
        self._timeout_seconds = timeout_seconds if env_ids <= self._created_env_ids else START_TIMEOUT_SECONDS
        self._created_env_ids |= env_ids
        with suppress(OSError):  # A dead worker is reported when its reply is due.
            self._vector_env.call_async("run_commands", list(map(tuple, commands)))

    def take_reply(self, env_id: int) -> Reply:
        """Wait for the reply to the last command for `env_id`, or raise RunError."""
        self._collect_replies()
        reply = self._replies.pop(env_id, "its worker process was stopped")
        if isinstance(reply, str):
            raise RunError(reply)
        return reply

    def close_env(self, env_id: int) -> None:
        """Close the environment `env_id`, and stop the workers if it was their last."""
        if self.has_env(env_id):
            with suppress(RunError):
                self.submit_commands([Command(env_id, "close")])
                self.take_reply(env_id)
            self._created_env_ids.discard(env_id)
        if not self._created_env_ids:
            self._stop_workers()

    def _collect_replies(self) -> None:
        timeout_seconds, self._timeout_seconds = self._timeout_seconds, None
        if timeout_seconds is None or self._vector_env is None:
            return
        start_time = time.monotonic()
        try:
            for replies in self._vector_env.call_wait(timeout_seconds):
                self._replies |= replies
        except BaseException as error:
            self._stop_workers()
            if isinstance(error, multiprocessing.TimeoutError):
                raise RunError(f"a worker process did not answer within {timeout_seconds:.0f} s") from None
            if isinstance(error, Exception):
                raise RunError("a worker process died") from None
            raise
        if timeout_seconds != START_TIMEOUT_SECONDS:
            self._slowest_seconds = max(self._slowest_seconds, time.monotonic() - start_time)

    def _start_workers(self) -> gym.vector.AsyncVectorEnv:
        hosts = [partial(_EnvHost, self._payload, index, self._worker_count) for index in range(self._worker_count)]
        # A spawned process would otherwise run the user's script again. Forking a process with threads is unsafe.
        main_module, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            return gym.vector.AsyncVectorEnv(hosts, shared_memory=False, context="spawn")
        except (OSError, EOFError) as error:
            raise RunError(f"Worker processes could not be started ({format_error(error)}); use one job.") from error
        finally:
            sys.modules["__main__"] = main_module

    def _stop_workers(self) -> None:
        vector_env, self._vector_env = self._vector_env, None
        self._created_env_ids.clear()
        self._replies.clear()
        if vector_env:
            for process in vector_env.processes:
                process.kill()
            with suppress(OSError, EOFError), warnings.catch_warnings(action="ignore"):
                vector_env.close(terminate=True)
            vector_env.closed = True


class RemoteEnvAdapter(EnvAdapter):
    """Environment `env_index` of a batch, hosted by one of `workers`."""

    def __init__(self, workers: EnvWorkers, env_index: int, rows: EnvRows) -> None:
        super().__init__(rows)
        self.is_stepping = False  # Whether a step has been submitted, and not yet collected.
        self._workers, self._env_id = workers, workers.create_env_id(env_index)
        self._wrapper_state: dict[str, Array] = {}  # As of the last reply, so that saving never waits for a worker.
        self._is_frozen = False

    def begin_step(self) -> Command:
        """Return the command that the caller must submit for the next `step`."""
        self.is_stepping = True
        return Command(self._env_id, "step", (self.action.tobytes(),))

    def reset(self, seed: int) -> None:
        self.is_stepping, wrapper_state = False, self._wrapper_state
        # The statistics are sent again, since the worker may have been replaced.
        self._workers.submit_commands([Command(self._env_id, "reset", (seed, wrapper_state, self._is_frozen))])
        self._copy_reply()
        self.seed, self.episode_actions, self.initial_wrapper_state = seed, [], wrapper_state

    def step(self) -> int:
        if not self.is_stepping:
            self._workers.submit_commands([self.begin_step()])
        self.is_stepping = False
        step_status = self._copy_reply()
        self.episode_actions.append(self.action.copy())
        return step_status

    def get_wrapper_state(self) -> dict[str, Array]:
        return self._wrapper_state

    def set_wrapper_state(self, state: StateDict, frozen: bool) -> None:
        self._wrapper_state, self._is_frozen = dict(state), frozen

    def capture_frame(self) -> RenderedFrame | None:
        if self._workers.has_env(self._env_id) and not self.is_stepping:
            with suppress(RunError):  # The next step reports it.
                self._workers.submit_commands([Command(self._env_id, "capture_frame")])
                return self._workers.take_reply(self._env_id).result
        return None

    def close(self) -> None:
        self._workers.close_env(self._env_id)

    def _copy_reply(self) -> int:
        reply = self._workers.take_reply(self._env_id)
        self.observation[:], self.mask[:] = np.frombuffer(reply.observation), np.frombuffer(reply.mask, np.uint8)
        self.reward[0], self._wrapper_state = reply.reward, reply.wrapper_state
        return reply.result


class _EnvHost(gym.Env[Any, Any]):
    """What `AsyncVectorEnv` runs in worker `index`: a container of the environments whose ids belong to it."""

    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self, payload: bytes, index: int, worker_count: int) -> None:
        self._payload, self._index, self._worker_count = payload, index, worker_count
        self._adapters: dict[int, LocalEnvAdapter] = {}
        self._is_initialized = False

    def run_commands(self, commands: list[tuple[Any, ...]]) -> dict[int, Reply | str]:
        """Run those of `commands` that are for this worker."""
        if not self._is_initialized:  # Not in __init__, which the parent process also calls.
            self._is_initialized = True
            system.install_signal_handler(lambda _: None, signals=("SIGINT", "SIGHUP"))  # The parent saves first.
            system.lower_priority()  # With a worker on every core, the app must still answer keys at once.
            threading.Thread(target=_exit_with_parent, daemon=True).start()
        replies: dict[int, Reply | str] = {}
        for env_id, method, arguments in commands:
            if env_id % self._worker_count == self._index:
                try:
                    replies[env_id] = self._run_command(env_id, method, *arguments)
                except (Exception, SystemExit) as error:
                    replies[env_id] = format_error(error)
        return replies

    def _run_command(self, env_id: int, method: str, *arguments: Any) -> Reply:
        if method != "reset" and env_id not in self._adapters:
            raise RunError("a worker process died")
        adapter = self._adapters.get(env_id) or self._create_adapter(env_id)
        result: Any = None
        if method == "step":
            adapter.action[:] = np.frombuffer(arguments[0])
            result = adapter.step()
        elif method == "capture_frame":
            result = adapter.capture_frame()
        elif method == "reset":
            adapter.set_wrapper_state(*arguments[1:])
            adapter.reset(arguments[0])
        else:
            self._adapters.pop(env_id).close()
        observation, mask = adapter.observation.tobytes(), adapter.mask.tobytes()
        return Reply(result, observation, mask, adapter.reward[0], adapter.get_wrapper_state())

    def _create_adapter(self, env_id: int) -> LocalEnvAdapter:
        make_env, spaces, masked = cloudpickle.loads(self._payload)
        mask = np.ones(spaces.actions.output_size, np.uint8)
        rows = EnvRows(np.zeros(len(spaces.axes)), mask, np.zeros(spaces.actions.width), np.zeros(1))
        self._adapters[env_id] = LocalEnvAdapter(make_env(), spaces, masked, rows)
        return self._adapters[env_id]


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
