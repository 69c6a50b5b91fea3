"""A rigid-body scene, drawn with Braille dots or ASCII characters."""

import math
from typing import NamedTuple

import numpy as np

from rltui.charts.scales import MAX_MAGNITUDE, round_up
from rltui.charts.style import ChartStyle
from rltui.core.rendering.canvas import BRAILLE_BASE, Canvas, CellStyle
from rltui.core.rendering.raster import rasterize_shape
from rltui.core.rendering.scene import ROBOT_ROLES, Scene, SceneModel, ShapeRole
from rltui.core.spaces import Array

MIN_MARK_SPACING_DOTS = 9
MIN_MARKER_RADIUS_DOTS = 1.2  # Objects and goals are enlarged to this, so that they stay visible in a small pane.
MIN_SHADOW_ROWS = 10  # In a smaller pane, a shadow could not be told from the robot.
_DOT_BITS = np.array([0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80])  # Of a cell's dots, in row-major order.


class _Layer(NamedTuple):
    style: CellStyle
    weight: float  # A cell has one color: that of the layer with the largest product of weight and dot count.
    ascii_character: str = ""  # If empty, the character follows the direction of the shape.


_LAYERS: dict[ShapeRole, _Layer] = {
    "scenery": _Layer(CellStyle("faint"), 0.01),
    "goal": _Layer(CellStyle("good", bold=True), 1.5, "x"),
    "far": _Layer(CellStyle("cool"), 0.8),
    "trunk": _Layer(CellStyle("text"), 0.9),
    "near": _Layer(CellStyle("accent"), 1),
    "object": _Layer(CellStyle("warn", bold=True), 3, "o"),
}
_LAYER_INDICES = {role: index for index, role in enumerate(_LAYERS)}
_LAYER_WEIGHTS = np.array([layer.weight for layer in _LAYERS.values()])
_SCENERY, _EMPTY = _LAYER_INDICES["scenery"], -1


class Viewport(NamedTuple):
    """The mapping from world coordinates to the dots of a canvas."""

    basis: Array
    top_left: Array  # The view coordinates of dot (0, 0).
    scale: float  # Dots per metre.

    def project_points(self, points: Array) -> Array:
        """Map world `points` of shape (n, 3) to dot coordinates (x, y), with y pointing down."""
        return (points @ self.basis[:2].T - self.top_left) * (self.scale, -self.scale)


class _DotGrid:
    """For each dot, the index of its layer, and the ASCII code that represents the shape that covers it."""

    def __init__(self, canvas: Canvas) -> None:
        self.size = (4 * canvas.height, 2 * canvas.width)
        self.layers = np.full(self.size, _EMPTY, np.int8)
        self.characters = np.zeros(self.size, np.uint8)

    def draw_scenery_dots(self, x: Array, y: Array, character: str) -> None:
        """Set the dots nearest to the coordinates `x` and `y`."""
        x, y = np.rint(x), np.rint(y)
        is_visible = (x >= 0) & (x < self.size[1]) & (y >= 0) & (y < self.size[0])
        indices = y[is_visible].astype(int), x[is_visible].astype(int)
        self.layers[indices], self.characters[indices] = _SCENERY, ord(character)


def draw_scene(canvas: Canvas, scene: Scene, style: ChartStyle) -> None:
    """Draw `scene`. The scale depends only on its model and the size of `canvas`."""
    model, vertices = scene.model, scene.compute_world_vertices()
    if not (np.abs(vertices) < MAX_MAGNITUDE).all():
        canvas.write_centered(canvas.height // 2, "the simulation diverged", "faint")
        return
    grid = _DotGrid(canvas)
    viewport = compute_viewport(scene, vertices, grid.size)
    is_side_view = viewport.basis[2, 2] == 0
    if is_side_view:
        _draw_ground_profile(grid, model, viewport)
    elif model.camera.is_tracking or (model.ground_height is not None and viewport.basis[2, 2] < 1):
        _draw_ground_grid(grid, scene, viewport)
        if model.ground_height is not None and viewport.basis[2, 2] < 1 and canvas.height >= MIN_SHADOW_ROWS:
            _draw_shadow(grid, model, vertices * (1, 1, 0) + (0, 0, model.ground_height), viewport)
    _draw_shapes(grid, model, vertices, viewport)
    _write_cells(canvas, grid, style)
    if model.camera.is_tracking:  # At a few frames a second, the ground marks of a fast robot alias.
        canvas.write_text(0, 0, f"{_compute_robot_center(scene)[0]:z.1f} m", "muted")


def compute_viewport(scene: Scene, vertices: Array, size: tuple[int, int]) -> Viewport:
    """Fit the camera of `scene`, whose world `vertices` are given, to a grid of `size` (height, width) dots."""
    model, camera = scene.model, scene.model.camera
    dot_extent = np.array([size[1] - 1, size[0] - 1])
    scale = float((dot_extent / camera.extent).min())
    half_extent, center = dot_extent / scale / 2, camera.center
    if camera.is_tracking:
        center = center + camera.basis[:2, :2] @ _compute_robot_center(scene)[:2]
    # Pan just enough to keep the robot in view. If it is larger than the view, its top right is shown.
    is_robot = np.repeat([shape.role in ROBOT_ROLES for shape in model.shapes], np.diff(model.vertex_offsets))
    robot_points = vertices[is_robot] @ camera.basis[:2].T
    margin = half_extent - 1 / scale
    center = np.maximum(np.minimum(center, robot_points.min(axis=0) + margin), robot_points.max(axis=0) - margin)
    # Moving by whole dots keeps the scenery from flickering.
    return Viewport(camera.basis, np.rint((center + half_extent * (-1, 1)) * scale) / scale, scale)


def _compute_robot_center(scene: Scene) -> Array:
    return scene.positions[[shape.pose_index for shape in scene.model.shapes if shape.role in ROBOT_ROLES]].mean(axis=0)


def _draw_ground_profile(grid: _DotGrid, model: SceneModel, viewport: Viewport) -> None:
    """Draw the ground as a line, with ticks below it at fixed world positions."""
    (left, top), scale = viewport.top_left, viewport.scale
    columns = np.arange(grid.size[1])
    if model.terrain is not None:
        heights = np.interp(left + columns / scale, model.terrain[:, 0], model.terrain[:, 1])
    elif model.ground_height is not None:
        heights = np.full(len(columns), model.ground_height)
    else:
        return
    rows = np.ceil((top - heights) * scale)
    mark_indices = np.floor((left + columns / scale) / round_up(MIN_MARK_SPACING_DOTS / scale) + 1e-6)
    mark_columns = np.flatnonzero(np.diff(mark_indices)) + 1
    grid.draw_scenery_dots(columns, rows, "_")
    for depth in range(3):
        grid.draw_scenery_dots(mark_columns, rows[mark_columns] + depth, "|")


def _draw_ground_grid(grid: _DotGrid, scene: Scene, viewport: Viewport) -> None:
    """Draw a dot at each visible point of a square lattice on the ground plane."""
    (height, width), basis, scale = grid.size, viewport.basis, viewport.scale
    ground_height = scene.model.ground_height or 0
    spacing = round_up(max(MIN_MARK_SPACING_DOTS, height / 8) / scale)
    view_corners = viewport.top_left + np.array([(0, 0), (width, 0), (0, -height), (width, -height)]) / scale
    corners = np.linalg.solve(basis[:2, :2], (view_corners - basis[:2, 2] * ground_height).T)
    x, y = (np.arange(math.floor(row.min() / spacing), math.ceil(row.max() / spacing)) * spacing for row in corners)
    points = np.column_stack([np.repeat(x, len(y)), np.tile(y, len(x)), np.full(len(x) * len(y), ground_height)])
    # From a low elevation, the distant ground would fill the background.
    distances = (points - _compute_robot_center(scene))[:, :2] @ basis[2, :2]
    dots = viewport.project_points(points[np.abs(distances) < 0.6 * scene.model.camera.extent.max()])
    grid.draw_scenery_dots(dots[:, 0], dots[:, 1], ".")


def _draw_shadow(grid: _DotGrid, model: SceneModel, ground_vertices: Array, viewport: Viewport) -> None:
    """Draw each of the robot's shapes as a line on the ground, which shows its depth and its height."""
    points, is_robot = viewport.project_points(ground_vertices), [shape.role in ROBOT_ROLES for shape in model.shapes]
    starts, ends = points[model.vertex_offsets[:-1][is_robot]], points[model.vertex_offsets[1:][is_robot] - 1]
    dots = np.linspace(starts, ends, grid.size[0] // 2)
    grid.draw_scenery_dots(dots[..., 0], dots[..., 1], ".")


def _draw_shapes(grid: _DotGrid, model: SceneModel, vertices: Array, viewport: Viewport) -> None:
    points, offsets = viewport.project_points(vertices).tolist(), model.vertex_offsets.tolist()
    depths = (np.add.reduceat(vertices @ viewport.basis[2], offsets[:-1]) / np.diff(offsets)).round(3).tolist()

    def get_drawing_order(index: int) -> tuple[int, float, int]:
        """Scenery is behind everything and markers are in front, since the robot would hide them."""
        role = model.shapes[index].role
        group = 0 if role == "scenery" else 1 if role in ROBOT_ROLES else 2 if role == "goal" else 3
        return group, depths[index], _LAYER_INDICES[role]

    for index in sorted(range(len(model.shapes)), key=get_drawing_order):
        shape, shape_points = model.shapes[index], points[offsets[index] : offsets[index + 1]]
        marker_character, radius = _LAYERS[shape.role].ascii_character, shape.radius * viewport.scale
        if marker_character and np.ptp(shape_points, axis=0).max() / 2 + radius < MIN_MARKER_RADIUS_DOTS:
            shape_points, radius = [np.mean(shape_points, axis=0).tolist()], MIN_MARKER_RADIUS_DOTS
        is_outline = shape.role == "scenery" or (shape.role == "goal" and (len(shape_points) > 2 or radius > 3))
        if result := rasterize_shape(shape_points, radius, grid.size, is_outline):
            region, mask = result
            grid.layers[region][mask] = _LAYER_INDICES[shape.role]
            grid.characters[region][mask] = ord(marker_character or _select_stroke_character(shape_points, radius))


def _select_stroke_character(points: list[list[float]], radius: float) -> str:
    """Return the ASCII character nearest to the direction of the longest chord from the first of `points`."""
    x, y = points[0]
    end = max(points, key=lambda point: math.dist(point, (x, y)))
    if math.dist(end, (x, y)) <= radius:
        return "#"
    degrees = math.degrees(math.atan2(y - end[1], end[0] - x)) % 180
    return "-" if not 25 < degrees < 155 else "/" if degrees < 70 else "|" if degrees < 110 else "\\"


def _write_cells(canvas: Canvas, grid: _DotGrid, style: ChartStyle) -> None:
    def split_into_cells(dots: Array) -> Array:
        return dots.reshape(canvas.height, 4, canvas.width, 2).transpose(0, 2, 1, 3).reshape(-1, 8)

    layers = split_into_cells(grid.layers)
    cell_indices = np.flatnonzero((layers != _EMPTY).any(axis=1))
    layers = layers[cell_indices]
    dot_counts = (layers[:, :, None] == np.arange(len(_LAYERS))).sum(axis=1)
    cell_layers = (dot_counts * _LAYER_WEIGHTS).argmax(axis=1)
    is_own_dot = layers == cell_layers[:, None]
    if style.ascii_only:
        characters = split_into_cells(grid.characters)[cell_indices]
        codes = _select_ascii_codes(characters, is_own_dot, layers > _SCENERY, cell_layers)
    else:  # The robot's parts share their dots, so that no gap appears where two colors meet.
        robot_layers = [_LAYER_INDICES[role] for role in ROBOT_ROLES]
        is_robot_dot = (layers >= min(robot_layers)) & (layers <= max(robot_layers))
        is_robot_cell = (is_own_dot & is_robot_dot).any(axis=1, keepdims=True)
        codes = BRAILLE_BASE + (is_own_dot | (is_robot_dot & is_robot_cell)) @ _DOT_BITS
    styles = [layer.style for layer in _LAYERS.values()]
    for cell_index, code, layer in zip(cell_indices.tolist(), codes.tolist(), cell_layers.tolist(), strict=True):
        row, column = divmod(cell_index, canvas.width)
        canvas.cells[row][column] = (chr(code), styles[layer])


def _select_ascii_codes(characters: Array, is_own_dot: Array, is_solid_dot: Array, cell_layers: Array) -> Array:
    """Return one ASCII code for each cell. The first three arguments have shape (cell_count, 8)."""
    codes = np.where(is_own_dot, characters, 0).max(axis=1)
    is_robot = np.isin(cell_layers, [_LAYER_INDICES[role] for role in ROBOT_ROLES])
    upper_counts, lower_counts = is_solid_dot[:, :4].sum(axis=1), is_solid_dot[:, 4:].sum(axis=1)
    counts = upper_counts + lower_counts
    codes[is_robot & (counts >= 7)] = ord("#")
    codes[is_robot & (counts <= 2) & (lower_counts == 0)] = ord("'")
    codes[is_robot & (counts <= 2) & (upper_counts == 0)] = ord(".")
    codes[(codes == ord("_")) & ~is_own_dot[:, 6:].any(axis=1)] = ord("-")
    return codes
