"""Affine transforms, as 4×4 matrices that multiply columns."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
IDENTITY: Matrix = np.eye(4)  # Shared, so that `matrix is IDENTITY` can skip work.
IDENTITY.flags.writeable = False
MIRROR_Z: Matrix = np.diag((1.0, 1.0, -1.0, 1.0))  # from one handedness to the other


def compose(scale: Any, rotate: Any, translate: Any) -> Matrix:
    """Scales, then turns by degrees about x, y and z in that order, then moves."""
    matrix = np.diag((*scale, 1.0))
    for axis, degrees in enumerate(rotate):
        if degrees:
            # Quarter turns are exact, so that what was flat along an axis stays flat.
            cos, sin = (round(f(math.radians(degrees % 360)), 15) for f in (math.cos, math.sin))
            turned = [(axis + 1) % 3, (axis + 2) % 3]
            matrix[turned] = np.array(((cos, -sin), (sin, cos))) @ matrix[turned]
    matrix[:3, 3] = translate
    return matrix


def then(inner: Matrix, outer: Matrix) -> Matrix:
    return outer if inner is IDENTITY else inner if outer is IDENTITY else outer @ inner


def apply(matrix: Matrix, points: Any) -> NDArray[np.float64]:
    points = np.asarray(points, np.float64)
    return points if matrix is IDENTITY else points @ matrix[:3, :3].T + matrix[:3, 3]


def apply_to_normals(matrix: Matrix, normals: Any) -> NDArray[np.float64]:
    """Unit normals of the transformed surface; zero stays zero."""
    normals = np.asarray(normals, np.float64) @ np.linalg.inv(matrix[:3, :3])
    return normals / np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-300)


def uniform_scale(matrix: Matrix) -> float | None:
    """How much lengths grow, if that is the same in every direction."""
    if matrix is IDENTITY:
        return 1.0
    squares = matrix[:3, :3].T @ matrix[:3, :3]
    return math.sqrt(squares[0, 0]) if abs(squares - squares[0, 0] * np.eye(3)).max() <= 1e-7 * squares[0, 0] else None
