"""Flat-sided shapes as meshes."""

import copy
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.scene.shapes import Box, Mesh, Polygon
from tracer.scene.view import axes

FlatSided = Box | Polygon | Mesh


def face_axes(normal: Any, right_handed: bool) -> NDArray[np.float64]:
    """The directions of u and v on a flat face: right and up, for someone who looks at it."""
    return np.array(axes(np.negative(normal), (0, 1, 0), right_handed)[:2])


def _flattened(vertices: NDArray[Any], right_handed: bool) -> NDArray[np.float64]:
    """A polygon's points in its own plane, filling the unit square, as seen from the front."""
    points = np.asarray(vertices, float) - vertices[0]
    points /= abs(points).max() or 1.0
    normal = np.linalg.svd(points, full_matrices=False)[2][2]
    front = normal @ (1e-3, 1e-6, 1 if right_handed else -1)
    flat = points @ face_axes(normal if front >= 0 else -normal, right_handed).T
    return (flat - flat.min(axis=0)) / np.maximum(np.ptp(flat, axis=0), 1e-300)


def polygon_faces(vertices: NDArray[Any]) -> NDArray[np.uint32]:
    """Triangles that cover a flat polygon, convex or concave."""
    from mapbox_earcut import triangulate_float64

    return triangulate_float64(_flattened(vertices, False), np.array([len(vertices)], np.uint32)).reshape(-1, 3)


@functools.cache
def _unit_box(right_handed: bool) -> Mesh:
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    normals = np.concatenate((np.eye(3), -np.eye(3)))
    corners = np.concatenate([normal / 2 + (square - 0.5) @ face_axes(normal, right_handed) for normal in normals])
    faces = np.array([(0, 1, 2), (0, 2, 3)]) + 4 * np.arange(6)[:, None, None]
    return Mesh(corners, faces.reshape(-1, 3), uvs=np.tile(square, (6, 1)))


def as_mesh(shape: FlatSided, right_handed: bool) -> Mesh:
    """The shape's triangles, in its own space. A texture covers a polygon, or each face of a box, once."""
    if isinstance(shape, Box):
        unit = _unit_box(right_handed)
        box = copy.copy(unit)  # Checking a new Mesh would take longer than all else that is done for a box.
        box.store("vertices", unit.vertices * shape.size + shape.center)
        return box
    if isinstance(shape, Polygon):
        return Mesh(shape.vertices, polygon_faces(shape.vertices), uvs=_flattened(shape.vertices, right_handed))
    return shape
