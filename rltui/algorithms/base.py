"""The two parts of an algorithm: `Algorithm`, a declaration that is cheap to import, and its `Learner`."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from rltui.algorithms.update_trace import UpdateTrace
from rltui.core import limits
from rltui.core.serialization import plugin_state
from rltui.core.serialization.state_dict import StateDict, Stateful, copy_into
from rltui.core.settings import EnvProperties, Setting, SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.policies.base import Policy

if TYPE_CHECKING:
    from rltui.core.jit.rng import Random
    from rltui.core.vector.monitored_env import MonitoredEnv


class Learner(Stateful, ABC):
    """Learns a policy for `task`, one vector step at a time. A subclass implements `tick` and `policy`.

    Args:
        settings: The current value of every setting, by name.
        random: The source of all the learner's randomness, so that a run is reproducible.
    """

    state_attributes: Any = None  # None saves every attribute that is plain data.
    trace_enabled = False  # While True, an update keeps its operands for `describe_update`.
    needs_observation_sample = False  # Whether it reads the run's `observation_reservoir`.

    def __init__(self, task: Task, settings: SettingValues, random: "Random") -> None:
        self.task = task
        self.spaces = task.spaces
        self.settings = settings
        self.random = random

    @abstractmethod
    def policy(self) -> Policy:
        """Return the current policy. It may share arrays with the learner."""

    def tick(self, env: "MonitoredEnv") -> None:
        """Run one vector step: select actions, call `env.step` once, and learn from the transitions."""
        raise NotImplementedError

    def run_vector_steps(self, env: "MonitoredEnv", num_vector_steps: int, max_episodes: int) -> None:
        """Call `tick` `num_vector_steps` times, or until `env.episodes` reaches `max_episodes`."""
        stop_requested = env.batched_env.buffers.stop_requested.data
        for _ in range(num_vector_steps):
            self.tick(env)
            if env.episodes >= max_episodes or stop_requested[0]:
                break

    def apply_settings(self, settings: SettingValues) -> None:
        """Replace the `settings`. Called between vector steps."""
        self.settings = settings

    def get_scheduled_values(self, env: "MonitoredEnv") -> SettingValues:
        """Return the current value of each setting that follows a schedule."""
        return {}

    def describe_update(self, trace: UpdateTrace) -> None:
        """Add the last vector step's update to `trace`."""
        trace.updated = True

    def load_policy_state(self, state: StateDict) -> None:
        """Initialize the parameters from `state`, the arrays of another run's policy."""
        for name, array in self.policy().arrays.items():
            if name not in ("visit_counts", "action_masks"):
                copy_into(array, state[name])

    def discard_active_episodes(self) -> None:
        """Drop per-episode state, because the environments are about to be reset in mid-episode."""

    def state_dict(self) -> dict[str, Array]:
        if self.state_attributes is None:
            return plugin_state.serialize_attributes(self._get_own_attributes())
        return super().state_dict()

    def load_state_dict(self, state: StateDict) -> None:
        if self.state_attributes is None:
            namespace = vars(sys.modules[type(self).__module__]) | vars(type(self)).copy()
            vars(self).update(plugin_state.deserialize_attributes(self._get_own_attributes(), state, namespace))
        else:
            super().load_state_dict(state)

    def _get_own_attributes(self) -> dict[str, Any]:
        excluded = ("task", "spaces", "settings", "trace_enabled")
        attributes = {
            name: value for name, value in vars(self).items() if name not in excluded and value is not self.settings
        }
        if "torch" not in sys.modules:  # Then none is a torch object, and importing it would take a second.
            return attributes
        from rltui.algorithms.torch_state import wrap_torch_object

        return {name: wrap_torch_object(value) for name, value in attributes.items()}


def get_presets_path(package: str) -> Path:
    """Return the path of presets.toml in `package`, such as "rltui.algorithms.ppo"."""
    return Path(__file__).parents[2].joinpath(*package.split("."), "presets.toml")


def accept_any_actions(_properties: EnvProperties) -> None:
    """An `Algorithm.get_incompatibility` that accepts every environment."""


def require_discrete_components(properties: EnvProperties) -> str | None:
    """An `Algorithm.get_incompatibility` that rejects an action with any continuous component."""
    return "needs discrete actions" if properties.continuous_actions or properties.has_hybrid_actions else None


def require_discrete_actions(properties: EnvProperties) -> str | None:
    """An `Algorithm.get_incompatibility` for a learner with one value for each joint action."""
    if reason := require_discrete_components(properties):
        return reason
    if properties.joint_action_count > limits.MAX_ACTIONS:
        count = limits.format_large_count(properties.joint_action_count)
        return (
            f"needs a value for each of {count} joint actions, over the limit of {limits.MAX_ACTIONS:,}; use ppo or dqn"
        )
    return None


def require_continuous_actions(properties: EnvProperties) -> str | None:
    """An `Algorithm.get_incompatibility` that rejects discrete actions."""
    return None if properties.continuous_actions else "needs continuous actions"


@dataclass(frozen=True)
class Algorithm:
    """What the registry, the picker and the settings pane need to know about an algorithm."""

    name: str  # As typed on the command line.
    title: str
    learner: str | type[Learner]  # The class, or "module:Class" to import it on first use.
    description: str = ""
    family: str = "plugin"  # One word for what it learns, such as "table".
    settings: tuple[Setting, ...] = ()
    presets: tuple[Path, ...] = ()  # TOML files. Later ones override earlier ones.
    # Returns why it cannot learn an environment, or None if it can.
    get_incompatibility: Callable[[EnvProperties], str | None] = require_discrete_actions
    sort_order: int = 1000  # In the picker.
    steps_env: bool = True  # False for a planner, which reads the MDP and has no episodes.
    has_action_heads: bool = False  # It selects each component of an action separately, not from their product.
    supports_preview: bool = False  # A whole run takes a fraction of a second, with the GIL released.
    plugin_path: str = ""  # Empty for a built-in algorithm.
    code_version: int = 0  # Of the user's code when the plugin was loaded; 0 for a built-in algorithm.
    revision: int = 0  # Increase it when a change alters results, so that a sweep repeats its earlier runs.

    def load_learner_class(self) -> type[Learner]:
        """Return the learner class, importing its module if necessary."""
        return resolve_name(self.learner) if isinstance(self.learner, str) else self.learner
