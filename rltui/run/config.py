"""The validated configuration of a run: environment, algorithm, settings, seed and budget."""

import math
import re
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple

from rltui import registry
from rltui.algorithms.base import Algorithm
from rltui.core import limits
from rltui.core.errors import InputError, UnknownNameError
from rltui.core.parsing import require_unambiguous
from rltui.core.serialization.state_dict import StateDict
from rltui.core.settings import NOT_COMPILED, Condition, Setting, SettingValues, apply_changes, serialize_value
from rltui.core.tasks.definition import EnvDefinition
from rltui.run.preset_scaling import limit_buffer_size, scale_schedules, set_env_count

UNLIMITED = 2**62
DEFAULT_STEPS = 100_000
DEFAULT_EVALUATION_FRACTION = 0.12  # Confirming that a task is solved may add half as much again.

SEED = Setting(
    "seed", "seed", 0, "The same seed and the same changes give the same run.", high=limits.MAX_SEED, live=False
)
STEPS = Setting("steps", "budget, steps", 1, "Training stops after this many steps.", 1, limits.MAX_STEPS, "log")
EPISODES = replace(STEPS, name="episodes", label="budget, episodes", help="Training stops after this many episodes.")
JOBS = Setting("jobs", "jobs", 1, "", low=1, high=1024)
TIME_LIMIT = Setting("max_episode_steps", "time limit", 1, "", low=1, high=10**7)

# Settings that are added to those of every algorithm.
EVALUATE_EVERY = Setting(
    "evaluate_every",
    "evaluate every",
    5_000,
    "Steps between evaluations of the greedy policy. The interval grows in a very long run.",
    low=1,
    high=10**9,
    scale="log",
    live=False,
    implies={"evaluation_fraction": 0.0},
)
EVALUATION_FRACTION = Setting(
    "evaluation_fraction",
    "evaluation limit",
    0.0,
    "Periodic evaluations are shortened or postponed to take at most this fraction of the training steps.",
    zero_label="off",
    live=False,
    condition=NOT_COMPILED,
)
EPISODE_LIMIT = Setting(
    "episode_limit",
    "cut episodes at",
    0,
    "Truncate training episodes, to see more initial states. Evaluation episodes are not truncated.",
    high=10**6,
    scale="log",
    min_nonzero=10,
    zero_label="off",
    live=False,
)
ACTION_MASK = Setting(
    "action_mask",
    "action mask",
    True,
    "Never choose, or bootstrap from, an action that the environment rules out.",
    live=False,
    condition=Condition("the environment has an action mask", lambda _, properties: properties.has_masks),
)


class Budget(NamedTuple):
    """A stopping point, counted from the start of a run. It is reached when either count is reached."""

    steps: int = UNLIMITED
    episodes: int = UNLIMITED

    @classmethod
    def from_counts(cls, steps: int | None, episodes: int | None) -> "Budget | None":
        """Create a budget from validated `steps` and `episodes`. Returns None if both are None."""
        if steps is None and episodes is None:
            return None
        return cls(
            UNLIMITED if steps is None else STEPS.validate_value(steps),
            UNLIMITED if episodes is None else EPISODES.validate_value(episodes),
        )

    @classmethod
    def from_json(cls, data: Any) -> "Budget":
        """Convert `data`, an untrusted list of the two counts."""
        return cls(*(min(max(int(count), 1), UNLIMITED) for count in data))

    def add_offset(self, steps: int, episodes: int) -> "Budget":
        """Return this budget counted from a run that has already taken `steps` and `episodes`."""
        return Budget(min(self.steps + steps, UNLIMITED), min(self.episodes + episodes, UNLIMITED))

    def get_fraction_used(self, steps: int, episodes: int, capped: bool = True) -> float:
        """Return the fraction of the budget used by `steps` and `episodes`; at most 1 if `capped` is True."""
        return min(max(steps / self.steps, episodes / self.episodes), 1 if capped else math.inf)


@dataclass(frozen=True)
class RunConfig:
    """Everything that determines a run from its first step. `create_config` validates and builds one."""

    definition: EnvDefinition
    algorithm: Algorithm
    preset: str
    params: SettingValues  # The initial value of every setting.
    env_args: SettingValues  # Only arguments that differ from the environment's defaults.
    seed: int
    budget: Budget
    reward_threshold: float | None = None  # Overrides the environment's threshold.
    initial_policy_state: StateDict | None = field(default=None, compare=False)  # A warm start from another run.
    jobs: int | None = field(
        default=None, compare=False
    )  # Worker processes, which change no result. None is automatic.

    @property
    def settings(self) -> tuple[Setting, ...]:
        """The declarations of the keys of `params`."""
        return get_settings(self.algorithm)

    @property
    def slug(self) -> str:
        """The environment and algorithm as a file name, such as "cartpole-dqn"."""
        return re.sub(r"\W", "-", f"{self.definition.title}-{self.algorithm.name}".lower())

    @property
    def has_user_code(self) -> bool:
        """Whether the environment, the algorithm or the network is defined outside rltui."""
        return not self.definition.built_in or bool(self.algorithm.plugin_path or self.params.get("network"))

    def get_preset_config(self) -> "RunConfig":
        """Return the config of the unmodified preset, or of the default preset if `preset` no longer exists."""
        exists = self.preset in registry.get_presets(self.definition, self.algorithm)
        preset = self.preset if exists else registry.DEFAULT_PRESET
        config = create_config(self.definition, self.algorithm, preset=preset, env_args=self.env_args)
        scaled = create_config(
            self.definition, self.algorithm, preset=preset, env_args=self.env_args, budget=self.budget
        )
        return replace(config, params=scaled.params)

    def with_step_budget(self, steps: int) -> "RunConfig":
        """Return a copy whose budget is `steps` steps."""
        return replace(self, budget=Budget(steps))

    def with_jobs(self, jobs: int | None) -> "RunConfig":
        """Return a copy that steps its environments in `jobs` processes, or in an automatic number if None."""
        return replace(self, jobs=None if jobs is None else JOBS.validate_value(jobs))

    def get_tuned_config(self) -> "RunConfig":
        """Return the config of the default preset for this environment and algorithm."""
        return create_config(self.definition, self.algorithm, env_args=self.env_args)

    def with_env_args(self, env_args: SettingValues) -> "RunConfig":
        """Return a copy with `env_args`. Values that the user has not overridden take the preset's new values."""
        config = replace(self, env_args=validate_env_args(self.definition, env_args))
        old_preset, new_preset = self.get_preset_config(), config.get_preset_config()
        params = {
            name: new_preset.params[name] if value == old_preset.params[name] else value
            for name, value in self.params.items()
        }
        budget = new_preset.budget if self.budget == old_preset.budget else self.budget
        return replace(config, params=params, budget=budget)

    def apply_changes(self, values: SettingValues, changes: SettingValues) -> SettingValues:
        """Return the setting `values` updated with the validated `changes`."""
        return apply_changes(self.settings, values, changes, self.definition.properties)

    def select_applicable(self, values: SettingValues) -> dict[str, Any]:
        """Return the entries of `values` whose settings have an effect."""
        properties = self.definition.properties
        return {
            setting.name: values[setting.name] for setting in self.settings if setting.is_applicable(values, properties)
        }


def get_settings(algorithm: Algorithm) -> tuple[Setting, ...]:
    """Return the settings of `algorithm`, followed by those common to all algorithms."""
    return (
        *algorithm.settings,
        ACTION_MASK,
        *([EPISODE_LIMIT] if algorithm.steps_env else []),
        EVALUATE_EVERY,
        EVALUATION_FRACTION,
    )


def create_config(
    env: registry.EnvSource | EnvDefinition,
    algorithm: str | Algorithm,
    *,
    preset: str = registry.DEFAULT_PRESET,
    params: SettingValues | None = None,
    env_args: SettingValues | None = None,
    seed: int = 0,
    budget: Budget | None = None,
    solved_at: float | None = None,
) -> RunConfig:
    """Validate the arguments, and build the config for training `algorithm` on `env`.

    Args:
        params: Setting values that override those of `preset`.
        env_args: Keyword arguments of the environment.
        budget: If None, the preset's budget.
        solved_at: A reward threshold that overrides the environment's.

    Raises:
        InputError: An argument is invalid, or `algorithm` is incompatible with `env`.
    """
    algorithm = algorithm if isinstance(algorithm, Algorithm) else registry.get_algorithm(algorithm)
    definition = env if isinstance(env, EnvDefinition) else registry.get_env_definition(env, env_args)
    require_compatible(definition, algorithm)
    if solved_at is not None and not (isinstance(solved_at, Real) and math.isfinite(solved_at)):
        raise InputError(f"The reward threshold (solved_at) must be a finite number, not {solved_at}.")
    require_unambiguous(solved_at, "solved_at")
    for name in {"steps", "episodes", "seed"} & set(params or {}):
        raise InputError(f"{name} is not a setting; it has an option of its own, --{name}.")

    seed, env_args = SEED.validate_value(seed), env_args or {}
    if definition.resolve_random_args:
        env_args = definition.resolve_random_args(env_args, seed)
    env_args = validate_env_args(definition, env_args)
    scaled_defaults: SettingValues = {}
    if definition.get_scaled_defaults:
        scaled_defaults = definition.get_scaled_defaults(env_args, algorithm.family)
    values = {**registry.get_preset(definition, algorithm, preset), **scaled_defaults}
    preset_budget = Budget.from_counts(values.pop("steps", None), values.pop("episodes", None)) or Budget(DEFAULT_STEPS)
    # An environment's defaults apply only to the algorithms that declare those settings.
    undeclared_names = {*definition.defaults, *scaled_defaults} - {setting.name for setting in get_settings(algorithm)}
    values = {name: value for name, value in values.items() if name not in undeclared_names}
    if definition.uses_general_presets and preset == registry.DEFAULT_PRESET:
        steps = (budget or preset_budget).steps
        budget_ratio = 1 if UNLIMITED in (steps, preset_budget.steps) else steps / preset_budget.steps
        values = _adapt_general_preset(definition, algorithm, values, params or {}, budget_ratio)
    preset_params = fill_defaults(algorithm, values)
    return RunConfig(
        definition,
        algorithm,
        preset,
        apply_changes(get_settings(algorithm), preset_params, params or {}, definition.properties),
        env_args,
        seed,
        budget or preset_budget,
        None if solved_at is None else float(solved_at),
    )


def _adapt_general_preset(
    definition: EnvDefinition, algorithm: Algorithm, values: SettingValues, params: SettingValues, budget_ratio: float
) -> dict[str, Any]:
    """Fit the preset `values` to the environment, the user's `params`, and a budget `budget_ratio` times as long."""
    adapted = scale_schedules({EVALUATION_FRACTION.name: DEFAULT_EVALUATION_FRACTION, **values}, budget_ratio)
    if algorithm.plugin_path or "copies" not in adapted:
        return adapted
    num_envs = params.get("copies", adapted["copies"] if definition.supports_parallel_envs else 1)
    adapted = set_env_count(fill_defaults(algorithm, adapted), fill_defaults(algorithm, {"copies": num_envs})["copies"])
    return limit_buffer_size(adapted, len(definition.axes))


def require_compatible(definition: EnvDefinition, algorithm: Algorithm) -> None:
    """Raise `InputError` if `definition` lacks a dependency or `algorithm` cannot train on it."""
    if advice := registry.get_missing_dependency(definition):
        raise InputError(f"{definition.id} {advice}.")
    if reason := registry.get_incompatibility(definition, algorithm):
        raise InputError(f"{algorithm.name} cannot learn {definition.id}: it {reason}.")


def fill_defaults(algorithm: Algorithm, values: SettingValues) -> SettingValues:
    """Return every setting of `algorithm`: validated from `values` if present, else its default."""
    settings = {setting.name: setting for setting in get_settings(algorithm)}
    for name in values.keys() - settings.keys():
        raise UnknownNameError("setting", name, settings)
    return {name: setting.validate_value(values.get(name, setting.default)) for name, setting in settings.items()}


def validate_env_args(definition: EnvDefinition, env_args: SettingValues) -> SettingValues:
    """Return the entries of `env_args` that differ from their defaults.

    Only the options that `definition` declares are validated here. Its constructor validates any others.
    """
    if env_args.get("render_mode") == "human":
        raise InputError("render_mode=human needs a window; rltui draws the environment itself.")
    if len(serialize_value(dict(env_args))) > limits.MAX_ARGUMENT_CHARACTERS:
        raise InputError(f"The environment's arguments are longer than {limits.MAX_ARGUMENT_CHARACTERS:,} characters.")
    defaults = {option.name: option.default for option in definition.options}
    declared = {name: value for name, value in env_args.items() if name in defaults}
    validated = {**env_args, **apply_changes(definition.options, defaults, declared, definition.properties)}
    for name, value in validated.items():
        require_unambiguous(value, name)
    if TIME_LIMIT.name in validated:
        validated[TIME_LIMIT.name] = TIME_LIMIT.validate_value(validated[TIME_LIMIT.name])
    return {name: value for name, value in validated.items() if name not in defaults or value != defaults[name]}
