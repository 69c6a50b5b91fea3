"""Capture of BipedalWalker's Box2D bodies and terrain as a scene, without pygame. Box2D's y is the scene's z."""

import math
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from rltui.core.rendering.scene import Camera, Scene, SceneModel, Shape, ShapeRole, create_camera_basis

VIEW_EXTENT = (5.0, 3.7)  # The walker is 2.1 long, and 2.7 high with straight legs.
_BODY_ROLES: tuple[ShapeRole, ...] = ("trunk", "near", "near", "far", "far")  # The hull, then `env.legs`.
_SIDE_VIEW = create_camera_basis(0, 0)
# For each environment, its list of terrain bodies, which every reset replaces, and the scene model of that episode.
_scene_models: WeakKeyDictionary[Any, tuple[list[Any], SceneModel]] = WeakKeyDictionary()


def capture_scene(env: Any) -> Scene | None:
    """Return the current pose of the unwrapped `env`, or None before its first reset."""
    if env.hull is None:
        return None
    cached = _scene_models.get(env)
    if cached is None or cached[0] is not env.terrain:
        cached = _scene_models[env] = env.terrain, _create_scene_model(env)
    positions, rotations = [], []
    for body in (env.hull, *env.legs):
        position, angle = body.position, body.angle
        cosine, sine = math.cos(angle), math.sin(angle)
        positions.append((position.x, 0, position.y))
        rotations.append((cosine, 0, -sine, 0, 1, 0, sine, 0, cosine))
    # The last pose is the identity, for the obstacles.
    rotation_matrices = np.array([*rotations, (1, 0, 0, 0, 1, 0, 0, 0, 1)]).reshape(-1, 3, 3)
    return Scene(cached[1], np.array([*positions, (0, 0, 0)]), rotation_matrices)


def _create_scene_model(env: Any) -> SceneModel:
    bodies = zip((env.hull, *env.legs), _BODY_ROLES, strict=True)
    shapes = [_create_shape(body, pose_index, role) for pose_index, (body, role) in enumerate(bodies)]
    # The terrain has one body for each edge of the ground, and then the obstacles of the hardcore variant.
    shapes += [_create_shape(body, len(_BODY_ROLES), "scenery") for body in env.terrain[len(env.terrain_x) - 1 :]]
    terrain = np.column_stack([env.terrain_x, env.terrain_y])
    terrain.setflags(write=False)
    center = np.array([0.4, terrain[0, 1] + VIEW_EXTENT[1] / 2 - 0.6])
    return SceneModel(tuple(shapes), Camera(_SIDE_VIEW, center, np.array(VIEW_EXTENT), True), terrain=terrain)


def _create_shape(body: Any, pose_index: int, role: ShapeRole) -> Shape:
    return Shape(pose_index, np.array([(x, 0, y) for x, y in body.fixtures[0].shape.vertices]), 0.0, role)
