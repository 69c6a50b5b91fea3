"""Selection of a camera for a MuJoCo model, from its joints and its extent."""

from typing import Any

import mujoco
import numpy as np
from mujoco import mjtJoint

from rltui.core.rendering.scene import ROBOT_ROLES, Camera, Scene, SceneModel, Shape, create_camera_basis
from rltui.core.spaces import Array
from rltui.envs.mujoco_shapes import find_robot_bodies

POSE_SAMPLE_COUNT = 64
JOINT_RANGE_FRACTION = 0.5  # The whole range would make the robot small. The view pans when the robot leaves it.
MAX_FIXED_SLIDE_RANGE = 4  # In robot sizes. The camera tracks a robot that can slide further.
MAX_SCENERY_EXTENT = 1.3  # In robot extents. Larger scenery, such as a room, is cropped.
OBLIQUE_AZIMUTH = 20
TALL_ELEVATION, FLAT_ELEVATION = 15, 40  # Degrees, for a robot that is taller than it is wide, and for any other.
_AXIS_TOLERANCE = 0.01


def select_camera_basis(model: Any, data: Any) -> Array:
    """Face the plane in which the robot moves, or look obliquely if there is none. `data` is the reference pose."""
    is_robot = find_robot_bodies(model)
    joints = np.flatnonzero(is_robot[model.jnt_bodyid])
    hinge_axes = data.xaxis[joints[model.jnt_type[joints] == int(mjtJoint.mjJNT_HINGE)]]
    slide_axes = data.xaxis[joints[model.jnt_type[joints] == int(mjtJoint.mjJNT_SLIDE)]]
    if len(hinge_axes) + len(slide_axes) == len(joints):
        for azimuth, elevation in ((0, 0), (90, 0), (0, 90)):
            basis = create_camera_basis(azimuth, elevation)
            out_of_plane = np.append(hinge_axes @ basis[:2].T, slide_axes @ basis[2])
            if (np.abs(out_of_plane) < _AXIS_TOLERANCE).all():
                return basis
    robot_positions = data.geom_xpos[is_robot[model.geom_bodyid]]
    extent = np.ptp(robot_positions, axis=0)
    elevation = TALL_ELEVATION if extent[2] > extent[:2].max() else FLAT_ELEVATION
    # An arm is seen from the side of its objects, which it would otherwise hide.
    object_bodies = np.flatnonzero(~is_robot & (model.body_dofnum > 0))
    is_reversed = len(object_bodies) and data.xpos[object_bodies, 1].mean() > robot_positions[:, 1].mean()
    return create_camera_basis(180 - OBLIQUE_AZIMUTH if is_reversed else OBLIQUE_AZIMUTH, elevation)


def fit_camera(model: Any, data: Any, shapes: tuple[Shape, ...], basis: Array, ground_height: float | None) -> Camera:
    """Return a camera along `basis` that shows the robot's typical poses. This overwrites the pose in `data`."""
    scene_model = SceneModel(shapes, Camera(basis, np.zeros(2), np.ones(2)))
    vertex_counts = np.diff(scene_model.vertex_offsets)
    radii = np.repeat([shape.radius for shape in shapes], vertex_counts)[:, None]
    is_robot = np.repeat([shape.role in ROBOT_ROLES for shape in shapes], vertex_counts)
    is_scenery = np.repeat([shape.role == "scenery" for shape in shapes], vertex_counts)
    robot_geoms = [shape.pose_index for shape in shapes if shape.role in ROBOT_ROLES]

    def compute_bounds(vertices: Array, mask: Array) -> Array:
        """Return the lower and upper view coordinates of `vertices` (..., vertex_count, 3) where `mask` is set."""
        points = vertices[..., mask, :] @ basis[:2].T
        return np.array([(points - radii[mask]).reshape(-1, 2).min(0), (points + radii[mask]).reshape(-1, 2).max(0)])

    reference = read_scene(scene_model, data).compute_world_vertices()
    robot_size = float(np.ptp(reference[is_robot], axis=0).max() + 2 * radii[is_robot].max())
    is_tracking = _is_mobile(model, data, robot_size)
    samples = []
    for qpos in _sample_joint_positions(model, is_tracking):
        data.qpos[:] = qpos
        mujoco.mj_kinematics(model, data)
        origin = data.geom_xpos[robot_geoms].mean(axis=0) * (1, 1, 0) if is_tracking else 0
        samples.append(read_scene(scene_model, data).compute_world_vertices() - origin)
    poses = np.array(samples)
    if is_tracking:
        if ground_height is not None and basis[2, 2] < 1:
            poses[..., 2] = np.maximum(poses[..., 2], ground_height)
            shadow = poses[:1] * (1, 1, 0) + (0, 0, ground_height)
            poses = np.concatenate([poses, shadow])
        low, high = compute_bounds(poses, is_robot)
        extent = np.maximum((high - low) * (1.2, 1.1), 0.8 * robot_size)  # It may turn, jump or stand up.
        center = (low + high) / 2 if basis[2, 2] else np.array([(low + high)[0], 2 * low[1] + 0.94 * extent[1]]) / 2
        return Camera(basis, center, extent, is_tracking=True)
    low, high = compute_bounds(poses, ~is_scenery)
    full_low, full_high = compute_bounds(poses, np.ones_like(is_robot))
    if (full_high - full_low).max() <= MAX_SCENERY_EXTENT * (high - low).max():
        low, high = full_low, full_high
    return Camera(basis, (low + high) / 2, np.maximum(1.08 * (high - low), 1e-3))


def read_scene(scene_model: SceneModel, data: Any) -> Scene:
    """Copy the poses of the geoms, then of the sites, from `data`."""
    positions = np.concatenate([data.geom_xpos, data.site_xpos])
    return Scene(scene_model, positions, np.concatenate([data.geom_xmat, data.site_xmat]).reshape(-1, 3, 3))


def _is_mobile(model: Any, data: Any, robot_size: float) -> bool:
    """Return whether the robot can travel horizontally."""
    is_long = ~model.jnt_limited.astype(bool) | (np.ptp(model.jnt_range, axis=1) > MAX_FIXED_SLIDE_RANGE * robot_size)
    is_horizontal_slide = (model.jnt_type == int(mjtJoint.mjJNT_SLIDE)) & (np.abs(data.xaxis[:, 2]) < 0.5)
    is_travelling = (model.jnt_type == int(mjtJoint.mjJNT_FREE)) | (is_horizontal_slide & is_long)
    return bool((is_travelling & find_robot_bodies(model)[model.jnt_bodyid]).any())


def _sample_joint_positions(model: Any, is_mobile: bool) -> Array:
    """Return the reference `qpos`, then random ones. A constant seed gives every instance of a model the same scale."""
    rng, is_robot = np.random.default_rng(0), find_robot_bodies(model)
    samples = np.tile(model.qpos0, (POSE_SAMPLE_COUNT, 1))
    for joint, (address, body) in enumerate(zip(model.jnt_qposadr, model.jnt_bodyid, strict=True)):
        is_hinge = model.jnt_type[joint] == mjtJoint.mjJNT_HINGE
        is_root = model.body_weldid[model.body_parentid[body]] == 0
        if not is_robot[body] or (is_mobile and is_root):
            continue
        if model.jnt_limited[joint] and (is_hinge or model.jnt_type[joint] == mjtJoint.mjJNT_SLIDE):
            low, high = model.jnt_range[joint]
            targets = rng.uniform(low, high, POSE_SAMPLE_COUNT - 1)
            samples[1:, address] += JOINT_RANGE_FRACTION * (targets - model.qpos0[address])
        elif is_hinge:
            samples[1:, address] = rng.uniform(-np.pi, np.pi, POSE_SAMPLE_COUNT - 1)
    return samples
