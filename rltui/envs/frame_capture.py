"""Creation of environments that can be drawn, and capture of their frames."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import Env

from rltui.core.errors import InputError
from rltui.core.rendering.frame import RenderedFrame
from rltui.core.tasks.definition import EnvDefinition
from rltui.envs import lookup
from rltui.envs.bipedal_walker import scene as bipedal_walker_scene


def make_rendered_env(
    definition: EnvDefinition, env_args: Mapping[str, Any], reference_env: Env[Any, Any]
) -> Env[Any, Any]:
    """Create an environment for `capture_frame`. `reference_env` is a closed instance of the same one."""
    supported_modes = reference_env.metadata.get("render_modes", ())
    render_modes = [mode for mode in ("ansi", "rgb_array") if mode in supported_modes]
    has_scene = _is_mujoco_env(reference_env.unwrapped) or _is_bipedal_walker(reference_env.unwrapped)
    if render_modes and not definition.built_in and not has_scene:
        with suppress(InputError):  # A factory need not accept `render_mode`.
            return lookup.make_env(definition, {**env_args, "render_mode": render_modes[0]})
    return lookup.make_env(definition, env_args)


def capture_frame(env: Env[Any, Any]) -> RenderedFrame | None:
    """Return a copy of the current frame of `env`, or None if it cannot be drawn."""
    try:
        return _read_frame(env)
    except Exception:  # Usually pygame is missing. The caller falls back to gauges, and training continues.
        return None


def _read_frame(env: Env[Any, Any]) -> RenderedFrame | None:
    unwrapped: Any = env.unwrapped
    if _is_mujoco_env(unwrapped):  # Its `render` needs OpenGL, which a server often lacks.
        from rltui.envs import mujoco_scene

        return mujoco_scene.capture_scene(unwrapped.model, unwrapped.data)
    if _is_bipedal_walker(unwrapped):
        return bipedal_walker_scene.capture_scene(unwrapped)
    frame = env.render() if env.render_mode in ("ansi", "rgb_array") else None
    return frame if isinstance(frame, str | np.ndarray) else None


def _is_mujoco_env(env: object) -> bool:
    has_model = _is_instance(getattr(env, "model", None), "mujoco", "MjModel")
    return has_model and _is_instance(getattr(env, "data", None), "mujoco", "MjData")


def _is_bipedal_walker(env: object) -> bool:
    return _is_instance(env, "gymnasium.envs.box2d.bipedal_walker", "BipedalWalker")


def _is_instance(value: object, module_name: str, class_name: str) -> bool:
    """Like `isinstance`, without importing the module: until it is imported, its class has no instances."""
    return isinstance(value, getattr(sys.modules.get(module_name), class_name, ()))
