"""The static description of an environment. Importing it loads neither Gymnasium nor numba."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from rltui.core.settings import EnvProperties, Setting, SettingValues
from rltui.core.spaces import Axis

MAX_LOW_DIMENSIONAL_AXES = 8

# Maps (env_args, algorithm family) to settings.
DefaultsFunction = Callable[[SettingValues, str], SettingValues]


class MapEditor(NamedTuple):
    """Editing functions for an environment whose arguments contain a map."""

    apply_edit: Callable[[SettingValues, int, int, str], SettingValues]  # (env_args, row, column, tool) -> env_args
    format_map: Callable[[SettingValues], str]  # env_args -> the text of a map file


@dataclass(frozen=True)
class EnvDefinition:
    """An environment's metadata, options and default settings. `make_task` turns it into a `Task`."""

    id: str
    title: str
    shape_label: str  # Such as "4→2", for four observation elements and two actions.
    description: str
    properties: EnvProperties
    package: str = ""  # It may contain renderer.py and compiled.py.
    sort_order: int = 1000  # Position in the picker.
    axes: tuple[Axis, ...] = ()
    action_names: tuple[str, ...] = ()
    state_names: tuple[str, ...] = ()  # For a small discrete state space.
    steps_per_second: int = 10  # Playback rate.
    default_axes: tuple[int, int] = (0, 1)  # Indices of the axes that the heatmap shows initially.
    reward_threshold: float | None = None  # The mean return at which the environment counts as solved.
    success_threshold: float | None = None  # The return at which one episode counts as a success.
    options: tuple[Setting, ...] = ()  # Constructor arguments that are shown as controls.
    compiled_arguments: frozenset[str] = frozenset()  # Any other argument selects the Gymnasium environment.
    space_arguments: frozenset[str] = frozenset()  # Arguments that may change the kind of action space.
    defaults: SettingValues = field(default_factory=dict)  # Applied to every algorithm that has these settings.
    get_scaled_defaults: DefaultsFunction | None = None  # Defaults that depend on the environment's arguments.
    # Maps (env_args, seed) to arguments in which every random choice of the constructor has been made.
    resolve_random_args: Callable[[SettingValues, int], SettingValues] | None = None
    get_goal_states: Callable[[Any], list[int]] | None = None  # Takes the unwrapped environment.
    default_algorithm: str = ""  # If empty, it depends on the spaces.
    default_view: Literal["value", "policy"] = "value"  # The heatmap's initial view.
    extra: tuple[str, str] | None = None  # A required module, and the package extra that installs it.
    registration: SettingValues = field(default_factory=dict)  # `gymnasium.register` arguments, for rltui/* ids.
    editor: MapEditor | None = None
    factory: Callable[..., Any] | None = None  # Called instead of `gymnasium.make(id)`.
    wrappers: tuple[Callable[[Any], Any], ...] = ()  # Applied in this order.
    supports_parallel_envs: bool = True  # Whether instances are known not to affect each other.
    step_seconds: float = field(default=0, compare=False)  # Measured, so no result may depend on it.
    code_version: int = field(default=0, compare=False)  # Of the user's code when it was loaded; 0 if not reloadable.

    @property
    def is_high_dimensional(self) -> bool:
        """Whether this is continuous control from many observations, which needs far more training."""
        return self.properties.continuous_actions and len(self.axes) > MAX_LOW_DIMENSIONAL_AXES

    @property
    def uses_general_presets(self) -> bool:
        """Whether it is not one of the small built-in tasks, whose presets have fixed scaling and schedules."""
        return not self.built_in or self.is_high_dimensional

    @property
    def built_in(self) -> bool:
        """Whether a package in `rltui.envs` defines this environment."""
        return bool(self.package)
