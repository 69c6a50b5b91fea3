"""A task: an environment definition with its arguments applied."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rltui.core import limits
from rltui.core.rendering.canvas import Canvas
from rltui.core.spaces import Array, Spaces
from rltui.core.tasks.definition import EnvDefinition
from rltui.core.vector.buffers import TimeStep

if TYPE_CHECKING:
    from rltui.core.tasks.mdp import TabularMDP
    from rltui.core.vector.backend import EnvBackend
    from rltui.core.vector.batched_env import BatchedEnv


@dataclass(frozen=True)
class BoardLayout:
    """The positions of discrete states on a two-dimensional grid."""

    tiles: tuple[str, ...]  # One string per row. A space is a state; any other character is a landmark.
    # Maps observations of shape (n, observation_size) to layer, row and column indices, each of shape (n,).
    locate_states: Callable[[Array], tuple[Array, Array, Array]]
    action_symbols: str  # One character per action.
    row_names: tuple[str, ...] = ()
    column_names: tuple[str, ...] = ()
    layer_names: tuple[str, ...] = ("",)  # The non-spatial part of a state. The heatmap shows the agent's layer.
    side_by_side: bool = False  # Show all layers at once instead.


Renderer = Callable[[Canvas, TimeStep], object]
BackendFactory = Callable[[bool], "EnvBackend"]  # Its argument is whether the backend should support rendering.


@dataclass(frozen=True)
class Task:
    """An environment with fixed arguments: all that a learner or a screen may depend on."""

    definition: EnvDefinition
    spaces: Spaces
    create_backend: BackendFactory | None  # None for a user's environment that was read from a snapshot file.
    compiled: bool  # False if the Gymnasium environment is stepped.
    masked: bool  # The environment has action masks, and they are enabled.
    max_episode_steps: int
    uses_default_time_limit: bool  # `max_episode_steps` is rltui's default, because the environment has no limit.
    reward_threshold: float | None
    mdp: "TabularMDP | None" = None
    board: BoardLayout | None = None
    renderer: Renderer | None = None
    missing_threshold_reason: str = ""  # A clause, set if the task has no threshold although its environment has.

    @property
    def has_inferred_time_limit(self) -> bool:
        """Whether `max_episode_steps` rises if longer episodes are found to end by themselves."""
        return self.uses_default_time_limit and not self.compiled

    @property
    def mask_table(self) -> Array | None:
        """The mask of each state, of shape (num_states, num_actions), if masks are used and known for all states."""
        return self.mdp.action_masks if self.masked and self.compiled and self.mdp else None

    def extend_time_limit(self, max_episode_steps: int) -> "Task":
        """Return the task with its time limit raised to `max_episode_steps`, if that limit is inferred."""
        time_limit = min(max_episode_steps, limits.MAX_INFERRED_EPISODE_STEPS)
        if self.has_inferred_time_limit and time_limit > self.max_episode_steps:
            return replace(self, max_episode_steps=time_limit)
        return self

    def is_solved_by(self, score: float) -> bool:
        """Return whether `score` reaches the reward threshold, allowing for rounding error."""
        return self.reward_threshold is not None and score >= self.reward_threshold - 1e-9

    def create_batched_env(
        self, num_envs: int, rng_state: Array, max_episode_steps: int = 0, render: bool = False
    ) -> "BatchedEnv":
        """Create `num_envs` environments. A nonzero `max_episode_steps` lowers the task's time limit.

        With `render`, their time steps carry the environment's own rendering.
        """
        from rltui.core.vector.batched_env import BatchedEnv  # Imports numba, which the first paint avoids.

        assert self.create_backend, "a task that was read from a snapshot file has no backend"
        time_limit = min(max_episode_steps or self.max_episode_steps, self.max_episode_steps)
        return BatchedEnv(self.create_backend(render), self.spaces, num_envs, rng_state, time_limit)
