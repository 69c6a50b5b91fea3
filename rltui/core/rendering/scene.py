"""A rigid-body scene: a frame that needs no graphics library. World coordinates are in metres, with z pointing up."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from rltui.core.spaces import Array

# "trunk", "near" and "far" are parts of the robot: its base, and its limbs on either side.
ShapeRole = Literal["scenery", "goal", "far", "trunk", "near", "object"]
ROBOT_ROLES: tuple[ShapeRole, ...] = ("far", "trunk", "near")


class Shape(NamedTuple):
    """The points within `radius` of the convex hull of `vertices`. One vertex is a sphere, and two are a capsule."""

    pose_index: int  # Into `Scene.positions` and `Scene.rotations`.
    vertices: Array  # Shape (vertex_count, 3), in the local frame.
    radius: float
    role: ShapeRole


class Camera(NamedTuple):
    """An orthographic camera."""

    basis: Array  # Shape (3, 3). The rows are the world directions of right, up and toward the viewer.
    center: Array  # Shape (2,), in view coordinates. If `is_tracking`, relative to the ground below the robot.
    extent: Array  # Shape (2,): the smallest width and height to show.
    is_tracking: bool = False


@dataclass(frozen=True, eq=False)
class SceneModel:
    """The part of a scene that is constant during an episode, which its frames share."""

    shapes: tuple[Shape, ...]
    camera: Camera
    ground_height: float | None = None  # The z of a level ground plane.
    # Uneven ground for a side view, as the world (x, z) of a polyline with ascending x. Shape (point_count, 2).
    terrain: Array | None = None
    # Derived from `shapes`, so that all vertices are transformed in one operation.
    vertices: Array = field(init=False)
    vertex_pose_indices: Array = field(init=False)
    vertex_offsets: Array = field(init=False)  # Shape i has the vertices from element i up to element i + 1.

    def __post_init__(self) -> None:
        counts = [len(shape.vertices) for shape in self.shapes]
        derived = {
            "vertices": np.concatenate([shape.vertices for shape in self.shapes]),
            "vertex_pose_indices": np.repeat([shape.pose_index for shape in self.shapes], counts),
            "vertex_offsets": np.cumsum([0, *counts]),
        }
        for name, array in derived.items():
            array.setflags(write=False)
            object.__setattr__(self, name, array)


@dataclass(frozen=True, eq=False)
class Scene:
    """The poses of `model` at one time step. The scene takes ownership of the arrays, and makes them read-only."""

    model: SceneModel
    positions: Array  # Shape (pose_count, 3).
    rotations: Array  # Shape (pose_count, 3, 3), from the local frame to the world.

    def __post_init__(self) -> None:
        self.positions.setflags(write=False)
        self.rotations.setflags(write=False)

    def compute_world_vertices(self) -> Array:
        """Return `model.vertices` in world coordinates."""
        indices = self.model.vertex_pose_indices
        return self.positions[indices] + np.einsum("nij,nj->ni", self.rotations[indices], self.model.vertices)


def create_camera_basis(azimuth_degrees: float, elevation_degrees: float) -> Array:
    """Return a `Camera.basis`. With both angles 0, x points right and z up; at elevation 90, y points up."""
    azimuth, elevation = np.radians([azimuth_degrees, elevation_degrees])
    right = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    up = np.array([-right[1] * np.sin(elevation), right[0] * np.sin(elevation), np.cos(elevation)])
    return np.array([right, up, np.cross(right, up)]).round(12)
