"""Rasterization of convex shapes. Coordinates are in dots, with y pointing down and dot centers at integers."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from rltui.core.spaces import Array

MIN_RADIUS = 0.55  # A thinner line would have gaps.
POLYGON_MARGIN = 0.25
Region = tuple[slice, slice]  # Rows and columns.


def rasterize_shape(
    points: Sequence[Sequence[float]], radius: float, size: tuple[int, int], is_outline: bool = False
) -> tuple[Region, Array] | None:
    """Find the dots within `radius` of the convex hull of the (x, y) `points`, in a grid of `size` (height, width).

    Returns:
        A region of the grid and a boolean mask of that region, or None if the shape lies outside the grid.
    """
    radius = max(radius, MIN_RADIUS)
    xs, ys = zip(*points, strict=True)
    left, right = max(math.ceil(min(xs) - radius), 0), min(math.floor(max(xs) + radius) + 1, size[1])
    top, bottom = max(math.ceil(min(ys) - radius), 0), min(math.floor(max(ys) + radius) + 1, size[0])
    if left >= right or top >= bottom:
        return None
    x, y = np.arange(left, right, dtype=float), np.arange(top, bottom, dtype=float)[:, None]
    hull = compute_convex_hull(points) if len(points) > 2 else points
    if len(hull) > 2:
        distances = _compute_polygon_distances(hull, x, y) - (radius - POLYGON_MARGIN)
    else:
        distances = _compute_segment_distances(hull[0], hull[-1], x, y) - radius
    mask = (distances <= 0) & (distances > -1.1) if is_outline else distances <= 0
    return (slice(top, bottom), slice(left, right)), mask


def compute_convex_hull(points: Sequence[Sequence[float]]) -> list[Sequence[float]]:
    """Return the vertices of the convex hull of the (x, y) `points`, by Andrew's monotone chain algorithm."""

    def build_chain(ordered_points: Iterable[Sequence[float]]) -> list[Sequence[float]]:
        chain: list[Sequence[float]] = []
        for point in ordered_points:
            while len(chain) > 1:
                (x0, y0), (x1, y1) = chain[-2:]
                if (x1 - x0) * (point[1] - y0) - (y1 - y0) * (point[0] - x0) > 1e-6:
                    break
                chain.pop()
            chain.append(point)
        return chain[:-1]

    ordered = sorted(points, key=tuple)
    return build_chain(ordered) + build_chain(reversed(ordered))


def _compute_segment_distances(start: Sequence[float], end: Sequence[float], x: Array, y: Array) -> Array:
    dx, dy = end[0] - start[0], end[1] - start[1]
    x, y = x - start[0], y - start[1]
    squared_length = dx * dx + dy * dy
    if squared_length < 1e-9:
        return np.hypot(x, y)
    fractions = np.minimum(np.maximum(x * (dx / squared_length) + y * (dy / squared_length), 0), 1)
    return np.hypot(x - fractions * dx, y - fractions * dy)


def _compute_polygon_distances(hull: Sequence[Sequence[float]], x: Array, y: Array) -> Array:
    """Return the largest signed distance to an edge's line, which is negative inside `hull`."""
    lines = []
    for (x0, y0), (x1, y1) in zip(hull, [*hull[1:], hull[0]], strict=True):
        length = math.hypot(x1 - x0, y1 - y0) or 1
        normal_x, normal_y = (y1 - y0) / length, (x0 - x1) / length
        lines.append((normal_x, normal_y, normal_x * x0 + normal_y * y0))
    normals_x, normals_y, offsets = np.array(lines).T[:, :, None, None]
    return (normals_x * x + (normals_y * y - offsets)).max(axis=0)
