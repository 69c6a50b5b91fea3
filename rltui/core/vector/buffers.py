"""The arrays that hold a batch of environments, and one time step copied out of them."""

from dataclasses import dataclass
from typing import NamedTuple

from rltui.core.rendering.frame import RenderedFrame
from rltui.core.spaces import Array


class EnvBuffers(NamedTuple):
    """A batch of environments in the form that kernels take."""

    reset_address: int  # Addresses of the backend's C functions.
    step_address: int
    max_episode_steps: int
    constants: Array  # The backend's read-only parameters.
    rng_state: Array  # Shared by all environments.
    stop_requested: Array  # Shape (1,). Another thread sets it to end a training chunk after the current vector step.
    # The first dimension of every array below is num_envs.
    states: Array  # Defined by the backend.
    observations: Array
    masks: Array  # 1 for each valid action.
    actions: Array
    rewards: Array
    episode_returns: Array  # Of the episodes in progress.
    episode_lengths: Array
    last_step_statuses: Array  # TERMINATED or TRUNCATED, for the last completed episode.
    final_observations: Array  # Of the last completed episode.


@dataclass(frozen=True)
class TimeStep:
    """One time step of one episode."""

    observation: Array
    action: Array | None = None  # In a replay, the next action; in training, the one that led to `observation`.
    reward: float = 0.0
    episode_return: float = 0.0
    step: int = 0
    terminated: bool = False
    truncated: bool = False
    mask: Array | None = None
    rendered_frame: RenderedFrame | None = None

    @property
    def done(self) -> bool:
        """Whether the episode has ended, by termination or truncation."""
        return self.terminated or self.truncated
