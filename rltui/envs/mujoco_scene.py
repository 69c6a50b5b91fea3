"""Capture of a MuJoCo simulation as a scene, without OpenGL. Importing this module imports mujoco."""

from typing import Any
from weakref import WeakKeyDictionary

import mujoco

from rltui.core.rendering.scene import Scene, SceneModel
from rltui.envs.mujoco_camera import fit_camera, read_scene, select_camera_basis
from rltui.envs.mujoco_shapes import create_shapes, find_ground_height, find_robot_bodies

# For each `MjModel`, its geom sizes and the scene model that was built from them.
_scene_models: WeakKeyDictionary[Any, tuple[bytes, SceneModel | None]] = WeakKeyDictionary()


def capture_scene(model: Any, data: Any) -> Scene | None:
    """Return the current pose in `data`, or None if `model` has no geom that a joint moves."""
    sizes = model.geom_size.tobytes()  # Domain randomization changes them between episodes.
    cached = _scene_models.get(model)
    if cached is None or cached[0] != sizes:
        cached = _scene_models[model] = sizes, _create_scene_model(model)
    return None if cached[1] is None else read_scene(cached[1], data)


def _create_scene_model(model: Any) -> SceneModel | None:
    if not find_robot_bodies(model)[model.geom_bodyid].any():
        return None
    data = mujoco.MjData(model)  # The environment's own data must not change.
    mujoco.mj_kinematics(model, data)
    basis, ground_height = select_camera_basis(model, data), find_ground_height(model, data)
    # Limbs are on the left or right of a robot that faces x, whichever way an oblique camera is turned.
    shapes = create_shapes(model, data, toward_viewer=basis[2].round() * (1, 1, 0))
    return SceneModel(shapes, fit_camera(model, data, shapes, basis, ground_height), ground_height)
