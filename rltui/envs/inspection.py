"""Inference of an `EnvDefinition` for a user's environment, by creating it and taking random steps."""

import inspect
import math
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Env, Wrapper

from rltui.core.action_masks import convert_mask
from rltui.core.errors import InputError, format_error
from rltui.core.settings import EnvProperties, SettingValues
from rltui.core.spaces import Array, Spaces
from rltui.core.tasks.definition import EnvDefinition
from rltui.core.tasks.env_source import EnvSource
from rltui.envs import gymnasium_spaces, lookup
from rltui.envs.action_masks import MaskReader
from rltui.envs.parallel_safety import are_instances_independent
from rltui.envs.reward_threshold import find_task_change
from rltui.envs.transition_table import SampledTransition, find_table_mismatch, has_transition_table
from rltui.envs.wrapper_state import WrapperStatistics

# Sampling delays startup for a slow environment, but a wall-clock limit would make runs irreproducible.
SAMPLE_STEPS = 50
SAMPLE_STEPS_UNBOUNDED = 150  # Used when an observation range must be estimated.
OLD_API_MESSAGE = (
    "{name} uses the old Gym API; make reset(seed=None, options=None) return (observation, info), "
    "and step return (observation, reward, terminated, truncated, info)."
)


class _RandomSample(NamedTuple):
    observations: Array  # (num_observations, observation_size)
    step_seconds: float  # The median.
    has_masks: bool
    transitions: list[SampledTransition]


def infer_definition(source: EnvSource, env_args: SettingValues, sampled: bool) -> EnvDefinition:
    """Create an environment once, and infer its definition.

    Args:
        env_args: Keyword arguments for the environment's constructor.
        sampled: Whether to take enough steps to estimate observation ranges and to test parallel use, or only one.
    """
    definition = lookup.create_definition(source)
    with lookup.make_env(definition, env_args) as env:
        reward_threshold = env.spec.reward_threshold if env.spec else None
        is_changed = reward_threshold is not None and find_task_change(definition, env_args, env)
        spaces = gymnasium_spaces.convert_spaces(env, factored=False)
        bounded = np.isfinite([(axis.low, axis.high) for axis in spaces.axes]).all()
        step_count = SAMPLE_STEPS if bounded else SAMPLE_STEPS_UNBOUNDED
        sample = _sample_random_steps(definition.id, env, spaces, step_count if sampled else 1)
        spaces = gymnasium_spaces.estimate_ranges(spaces, sample.observations)
        frame_rate = env.metadata.get("render_fps")
        has_table = has_transition_table(env)
        table_mismatch = find_table_mismatch(env, sample.transitions) if has_table else None
        sample_action = partial(_sample_valid_action, spaces)
        supports_parallel_envs = (
            sampled
            and not WrapperStatistics(env)  # Each instance would normalize differently.
            and are_instances_independent(env, partial(lookup.make_env, definition, env_args), spaces, sample_action)
        )
    actions = spaces.actions
    return replace(
        definition,
        shape_label=f"{len(spaces.axes)}→{actions.count}",
        default_axes=_select_default_axes(sample.observations),
        properties=EnvProperties(
            continuous_observations=spaces.continuous,
            continuous_actions=actions.continuous,
            is_compiled=False,
            has_hybrid_actions=bool(actions.heads and actions.continuous_size),
            joint_action_count=math.prod(actions.levels) if len(actions.levels) > 1 else 0,
            has_model=has_table and not table_mismatch,
            has_masks=sample.has_masks,
            missing_model_reason=table_mismatch or "",
        ),
        axes=spaces.axes,
        steps_per_second=round(frame_rate)
        if isinstance(frame_rate, int | float) and frame_rate > definition.steps_per_second
        else definition.steps_per_second,
        reward_threshold=reward_threshold,
        success_threshold=None if is_changed else reward_threshold,
        defaults={"adapt_ranges": True, "center_values": True},
        supports_parallel_envs=supports_parallel_envs,
        step_seconds=sample.step_seconds,
    )


def _sample_valid_action(spaces: Spaces, env: Env[Any, Any], observation: Any, info: dict[str, Any]) -> Any:
    actions, mask = spaces.actions, MaskReader(env).read_mask(observation, info)
    if mask is not None and actions.heads:
        with suppress(InputError):  # The run reports an invalid mask, unless masks are turned off.
            preferences = env.action_space.np_random.uniform(-1, 1, (1, actions.output_size))
            row = actions.select_head_actions(preferences, convert_mask(actions, mask)[None])[0]
            return actions.to_gymnasium(actions.decode_actions(row))
    return env.action_space.sample()


def _select_default_axes(observations: Array) -> tuple[int, int]:
    """Select the first two axes or, if either is constant (as in many images), the two with the most values."""
    distinct_counts = [len(np.unique(column)) for column in observations.T]
    if len(distinct_counts) > 1 and min(distinct_counts[:2]) == 1:
        first, second = sorted(np.argsort(distinct_counts, kind="stable")[-2:].tolist())
        return first, second
    return 0, 1


def _sample_random_steps(name: str, env: Env[Any, Any], spaces: Spaces, step_count: int) -> _RandomSample:
    env.action_space.seed(0)
    observations: list[Array] = []
    transitions: list[SampledTransition] = []
    durations: list[float] = []
    mask_reader, has_masks = MaskReader(env), False
    try:
        reset_result: Any = env.reset(seed=0)
        if not (isinstance(reset_result, tuple) and len(reset_result) == 2 and isinstance(reset_result[1], dict)):
            raise InputError(OLD_API_MESSAGE.format(name=name))
        observation, info = reset_result
        has_masks = mask_reader.read_mask(observation, info) is not None
        observations.append(np.array(spaces.flatten_observation(observation), float).reshape(-1))
        for _ in range(step_count):
            state, action = observation, _sample_valid_action(spaces, env, observation, info)
            start_time = time.perf_counter()
            step_result: Any = env.step(action)
            durations.append(time.perf_counter() - start_time)
            if len(step_result) != 5:
                raise InputError(OLD_API_MESSAGE.format(name=name))
            observation, reward, terminated, truncated, info = step_result
            has_masks = has_masks or mask_reader.read_mask(observation, info, terminated or truncated) is not None
            observations.append(np.array(spaces.flatten_observation(observation), float).reshape(-1))
            transitions.append((state, action, observation, np.asarray(reward, float).item(), bool(terminated)))
            if terminated or truncated:
                observation, info = env.reset()
    except InputError:
        raise
    except Exception as error:
        seed_rejected = isinstance(error, TypeError) and not observations and not _accepts_seed(env)
        if seed_rejected or (isinstance(error, ValueError) and _wraps_four_value_step(env, len(observations))):
            raise InputError(OLD_API_MESSAGE.format(name=name)) from error
        if len(observations) < 2:  # A later failure is reported by the run, which preserves its progress.
            raise InputError(f"{name} failed on its first step ({format_error(error)}).") from error
    if any(len(observation) != len(spaces.axes) for observation in observations):
        raise InputError(f"{name} returns observations that do not fit its observation_space.")
    finite_observations = np.nan_to_num(np.array(observations), posinf=0, neginf=0)
    return _RandomSample(
        finite_observations, float(np.median(durations or 0)), has_masks and bool(spaces.actions.heads), transitions
    )


def _accepts_seed(env: Env[Any, Any]) -> bool:
    """Return whether the `reset` methods of `env` and of all that it wraps accept a `seed` keyword."""
    try:
        inspect.signature(env.reset).bind_partial(seed=0)
    except TypeError:
        return False
    return _accepts_seed(env.env) if isinstance(env, Wrapper) else True


def _wraps_four_value_step(env: Env[Any, Any], step_count: int) -> bool:
    """Return whether `env` wraps an environment whose `step` returns four values within `step_count` steps.

    A wrapper raises ValueError when it unpacks such a result, so the steps are repeated without it.
    """
    if not isinstance(env, Wrapper):
        return False
    inner_env = env.env
    with suppress(Exception):
        inner_env.action_space.seed(0)
        inner_env.reset(seed=0)
        for _ in range(step_count):
            step_result: Any = inner_env.step(inner_env.action_space.sample())
            if len(step_result) == 4:
                return True
            if any(step_result[2:4]):  # Terminated or truncated.
                inner_env.reset()
        return False
    return _wraps_four_value_step(inner_env, step_count)  # `inner_env` failed too, so it may be such a wrapper.
