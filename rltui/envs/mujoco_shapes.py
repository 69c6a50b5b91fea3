"""Conversion of a MuJoCo model's geoms and sites to scene shapes."""

from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
from mujoco import mjtGeom, mjtTrn

from rltui.core.rendering.scene import Shape, ShapeRole
from rltui.core.spaces import Array

MAX_VISIBLE_GROUP = 2  # As in MuJoCo's viewer. Higher groups conventionally hold collision geometry.
MIN_LIMB_DEPTH = 0.01  # Metres from the trunk. Limbs at a smaller depth are assigned to the two sides alternately.
MIN_ARM_LINK_COUNT = 5  # The base of an arm is large, so it is dimmed to let the hand stand out.
_BOX_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_DIRECTIONS = np.array([vector for vector in product((-1.0, 0.0, 1.0), repeat=3) if any(vector)])
_DIRECTIONS /= np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)
_CYLINDER_VERTICES = np.array([(np.cos(a), np.sin(a), z) for a in np.arange(12) * np.pi / 6 for z in (-1, 1)])


def find_robot_bodies(model: Any) -> Array:
    """Return a mask of the bodies in the kinematic trees that have an actuated joint, or else any joint."""
    joint_transmissions = (int(mjtTrn.mjTRN_JOINT), int(mjtTrn.mjTRN_JOINTINPARENT))
    joints = model.actuator_trnid[np.isin(model.actuator_trntype, joint_transmissions), 0]
    jointed_bodies = model.jnt_bodyid[joints] if len(joints) else model.jnt_bodyid
    return np.isin(model.body_rootid, model.body_rootid[jointed_bodies])


def find_ground_height(model: Any, data: Any) -> float | None:
    """Return the z of the highest level plane, or None if there is none."""
    heights = [float(data.geom_xpos[geom, 2]) for geom in range(model.ngeom) if _is_ground(model, data, geom)]
    return max(heights, default=None)


def create_shapes(model: Any, data: Any, toward_viewer: Array) -> tuple[Shape, ...]:
    """Return the visible shapes. Pose indices count the geoms, then the sites.

    Args:
        model: The `MjModel`.
        data: An `MjData` in the reference pose.
        toward_viewer: The horizontal direction that separates near limbs from far limbs.
    """
    is_robot = find_robot_bodies(model)
    link_roles = _assign_link_roles(model, data, is_robot, toward_viewer)
    is_visible = (model.geom_group <= MAX_VISIBLE_GROUP) & (model.geom_rgba[:, 3] > 0)
    if not is_visible[is_robot[model.geom_bodyid]].any():
        is_visible |= is_robot[model.geom_bodyid]
    shapes = []
    for geom in np.flatnonzero(is_visible).tolist():
        if not _is_ground(model, data, geom):
            body = model.geom_bodyid[geom]
            role = link_roles[model.body_weldid[body]] if is_robot[body] else _select_passive_role(model, geom)
            shapes.append(Shape(geom, *_create_geom_hull(model, geom), role))
    for site, body in enumerate(model.site_bodyid):  # Many tasks mark their goal with a site that no joint moves.
        is_fixed = not is_robot[body] and not model.body_dofnum[model.body_weldid[body]]
        if is_fixed and model.site_group[site] <= MAX_VISIBLE_GROUP and model.site_rgba[site, 3] > 0:
            hull = _create_primitive_hull(model.site_type[site], model.site_size[site])
            shapes.append(Shape(model.ngeom + site, *hull, "goal"))
    return tuple(shapes)


def _is_ground(model: Any, data: Any, geom: int) -> bool:
    return bool(model.geom_type[geom] == mjtGeom.mjGEOM_PLANE and data.geom_xmat[geom, 8] > 0.9999)


def _select_passive_role(model: Any, geom: int) -> ShapeRole:
    """Classify a geom outside the robot. One that collides with nothing is taken to be a marker."""
    body = model.geom_bodyid[geom]
    is_movable = model.body_dofnum[model.body_weldid[body]] or model.body_mocapid[model.body_rootid[body]] >= 0
    if model.geom_contype[geom] or (model.geom_conaffinity[geom] & model.geom_contype).any():
        return "object" if is_movable else "scenery"
    return "goal" if is_movable or model.geom_type[geom] == mjtGeom.mjGEOM_SPHERE else "scenery"


def _assign_link_roles(model: Any, data: Any, is_robot: Array, toward_viewer: Array) -> dict[int, ShapeRole]:
    """Map each link to its role. A link is a group of welded bodies, and a limb is an unbranched chain of links."""
    links = np.unique(model.body_weldid[is_robot]).tolist()
    children = defaultdict(list)
    for link in filter(None, links):  # Link 0 is the world, to which a robot's base may be welded.
        children[int(model.body_weldid[model.body_parentid[link]])].append(link)
    roles: dict[int, ShapeRole] = dict.fromkeys(links, "trunk")
    depths = data.xipos @ toward_viewer
    for parent, first_links in children.items():
        if parent and len(first_links) == 1:
            continue
        for index, first_link in enumerate(first_links):
            chain = [first_link]
            while len(children.get(chain[-1], ())) == 1:
                chain += children[chain[-1]]
            if chain[-1] in children:  # It branches further, so it is part of the trunk.
                continue
            if not parent:  # The whole robot is one chain. Its two ends keep the trunk's color.
                roles |= dict.fromkeys(chain[1:-1] or chain[1:], "near")
                if len(chain) >= MIN_ARM_LINK_COUNT:
                    roles[first_link] = "far"
                continue
            depth = depths[chain].mean() - depths[parent]
            is_far = depth < 0 if abs(depth) > MIN_LIMB_DEPTH else index % 2 == 1
            roles |= dict.fromkeys(chain, "far" if is_far else "near")
    return roles


def _create_geom_hull(model: Any, geom: int) -> tuple[Array, float]:
    geom_type, size = model.geom_type[geom], model.geom_size[geom]
    if geom_type == mjtGeom.mjGEOM_MESH:
        start, count = (array[model.geom_dataid[geom]] for array in (model.mesh_vertadr, model.mesh_vertnum))
        vertices = model.mesh_vert[start : start + count].astype(float)
        return vertices[np.unique((vertices @ _DIRECTIONS.T).argmax(axis=0))], 0.0
    if geom_type == mjtGeom.mjGEOM_PLANE:  # A half-size of 0 means infinite.
        return _BOX_CORNERS[::2] * np.where(size > 0, size, 100 * model.stat.extent) * (1, 1, 0), 0.0
    if geom_type in (int(mjtGeom.mjGEOM_HFIELD), int(mjtGeom.mjGEOM_SDF)):
        return model.geom_aabb[geom, :3] + _BOX_CORNERS * model.geom_aabb[geom, 3:], 0.0
    return _create_primitive_hull(geom_type, size)


def _create_primitive_hull(geom_type: int, size: Array) -> tuple[Array, float]:
    """Return the vertices and the radius of a `Shape`. The axis of a capsule or a cylinder is z."""
    if geom_type == mjtGeom.mjGEOM_SPHERE:
        return np.zeros((1, 3)), float(size[0])
    if geom_type == mjtGeom.mjGEOM_CAPSULE:
        return np.array([(0, 0, -size[1]), (0, 0, size[1])]), float(size[0])
    if geom_type == mjtGeom.mjGEOM_CYLINDER:
        return _CYLINDER_VERTICES * size[[0, 0, 1]], 0.0
    return (_DIRECTIONS if geom_type == mjtGeom.mjGEOM_ELLIPSOID else _BOX_CORNERS) * size, 0.0
