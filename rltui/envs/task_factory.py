"""Creation of a `Task`: compiled if that supports the given arguments, otherwise backed by Gymnasium."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from gymnasium import Env

from rltui.core import limits
from rltui.core.errors import InputError
from rltui.core.settings import SettingValues
from rltui.core.spaces import Spaces
from rltui.core.tasks.definition import EnvDefinition
from rltui.core.tasks.mdp import TabularMDP
from rltui.core.tasks.task import BackendFactory, Task
from rltui.core.vector.backend import EnvBackend
from rltui.envs import gymnasium_spaces, lookup, tabular_backend
from rltui.envs.env_adapter import EnvRows, LocalEnvAdapter
from rltui.envs.env_workers import EnvWorkers
from rltui.envs.frame_capture import make_rendered_env
from rltui.envs.gymnasium_backend import GymnasiumBackend, WorkerBackend
from rltui.envs.gymnasium_internals import get_time_limit
from rltui.envs.reward_threshold import RewardThreshold, compute_goal_distance, compute_reward_threshold


def make_task(
    definition: EnvDefinition,
    env_args: SettingValues,
    use_masks: bool,
    spaces: Spaces | None = None,
    reward_threshold: float | None = None,
    factored: bool = False,
    worker_count: int = 1,
) -> Task:
    """Create the task for `definition`.

    Args:
        definition: The environment.
        env_args: Keyword arguments for the environment's constructor.
        use_masks: Whether to apply action masks, if the environment has them.
        spaces: The spaces that a saved agent was trained with, including its estimated ranges.
        reward_threshold: Overrides the environment's own threshold.
        factored: Whether to keep the components of a discrete action separate. `spaces` overrides it.
        worker_count: If over 1, the number of processes that step an environment that is not compiled.

    Raises:
        InputError: The environment cannot be created, or does not match `spaces`.
    """
    masked = use_masks and definition.properties.has_masks
    with closing(lookup.make_env(definition, env_args)) as env:
        factored = spaces.actions.kind == "factored" if spaces else factored
        env_spaces = _apply_names(gymnasium_spaces.convert_spaces(env, factored), definition)
        if spaces and not spaces.has_same_shape(env_spaces):
            raise InputError(f"{definition.id} no longer has the spaces that the agent was trained with.")
        if spaces is None:  # A saved agent keeps the parts that it was trained on.
            gymnasium_spaces.require_supported_observations(env.observation_space)
        spaces = spaces or env_spaces
        time_limit = get_time_limit(env)

        compiled_module = _import_compiled_module(definition, env_args)
        mdp = _create_mdp(definition, env, compiled_module)
        compiled_mdp = mdp if compiled_module else None
        max_episode_steps = time_limit or _get_default_time_limit(definition, env, compiled_mdp)
        create_backend: BackendFactory
        if compiled_module is None:
            create_backend = _create_gymnasium_backend_factory(definition, env_args, spaces, masked, env, worker_count)
        else:
            if mdp is None:
                backend = compiled_module.create_backend(env.unwrapped)
            else:
                backend = tabular_backend.create_backend(mdp, masked)
            create_backend = lambda _render: backend  # noqa: E731  A compiled backend is stateless, so it is shared.

        if reward_threshold is None:
            threshold = compute_reward_threshold(definition, env_args, env, compiled_mdp, max_episode_steps)
        else:
            threshold = RewardThreshold(reward_threshold)

        board = renderer = None
        if definition.built_in and find_spec(f"{definition.package}.renderer"):
            renderer_module = import_module(f"{definition.package}.renderer")
            if hasattr(renderer_module, "create_board"):
                board = renderer_module.create_board(env.unwrapped)
            renderer = renderer_module.create_renderer(env.unwrapped)
    return Task(
        definition,
        spaces,
        create_backend,
        compiled=compiled_module is not None,
        masked=masked,
        max_episode_steps=max_episode_steps,
        uses_default_time_limit=time_limit is None,
        reward_threshold=threshold.value,
        missing_threshold_reason=threshold.missing_reason,
        mdp=mdp,
        board=board,
        renderer=renderer,
    )


def _apply_names(spaces: Spaces, definition: EnvDefinition) -> Spaces:
    actions = replace(spaces.actions, names=definition.action_names or spaces.actions.names)
    return replace(spaces, axes=definition.axes or spaces.axes, actions=actions)


def _get_default_time_limit(definition: EnvDefinition, env: Env[Any, Any], mdp: TabularMDP | None) -> int:
    if not definition.built_in:
        return limits.DEFAULT_MAX_EPISODE_STEPS
    time_limit = getattr(env.unwrapped, "default_max_episode_steps", limits.DEFAULT_MAX_EPISODE_STEPS)
    distance = (compute_goal_distance(definition, env, mdp) or 0) if mdp else 0
    return 2 * distance if distance > time_limit else time_limit  # A long maze must not be cut before its goal.


def _import_compiled_module(definition: EnvDefinition, env_args: SettingValues) -> ModuleType | None:
    """Import the module with the `create_backend` or `create_mdp` hook, if one supports `env_args`."""
    arguments_supported = set(env_args) <= definition.compiled_arguments | {"max_episode_steps"}
    if not (definition.built_in and arguments_supported):
        return None
    if find_spec(f"{definition.package}.compiled"):
        return import_module(f"{definition.package}.compiled")
    return tabular_backend if definition.properties.has_model else None


def _create_mdp(definition: EnvDefinition, env: Env[Any, Any], compiled_module: ModuleType | None) -> TabularMDP | None:
    if compiled_module is not None:
        return compiled_module.create_mdp(env.unwrapped) if hasattr(compiled_module, "create_mdp") else None
    if not definition.built_in and definition.properties.has_model:
        return tabular_backend.create_mdp(env.unwrapped)
    return None


def _create_gymnasium_backend_factory(
    definition: EnvDefinition,
    env_args: SettingValues,
    spaces: Spaces,
    masked: bool,
    reference_env: Env[Any, Any],
    worker_count: int,
) -> BackendFactory:
    workers = None
    if worker_count > 1:
        workers = EnvWorkers(lookup.create_portable_factory(definition, env_args), spaces, masked, worker_count)

    def create_adapter(render: bool, _env_index: int, rows: EnvRows) -> LocalEnvAdapter:
        if render:
            return LocalEnvAdapter(make_rendered_env(definition, env_args, reference_env), spaces, masked, rows)
        return LocalEnvAdapter(lookup.make_env(definition, env_args), spaces, masked, rows)

    def create_backend(render: bool) -> EnvBackend:
        return WorkerBackend(workers) if workers and not render else GymnasiumBackend(partial(create_adapter, render))

    return create_backend
