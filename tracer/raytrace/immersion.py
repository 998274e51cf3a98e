"""Which transparent meshes the camera is inside. A mesh may be wound any way, so its rays can't tell as they leave."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.raytrace.gather import PartPlan
from tracer.raytrace.refraction import MOST_NESTED
from tracer.scene.placement import Placed, bounding_balls, box_of
from tracer.scene.shapes import Mesh
from tracer.scene.transform import apply, compose

_ASKEW = compose((1, 1, 1), (31.7, 47.3, 13.9), (0, 0, 0))  # axes that no mesh is likely to be aligned with


class GlassMeshes:
    def __init__(self, parts: list[PartPlan], media: NDArray[np.int32]) -> None:
        self.meshes = [
            (part.placed, medium)
            for part, medium in zip(parts, media.tolist(), strict=True)
            if medium and isinstance(part.placed.shape, Mesh)
        ]
        spans: dict[int, Any] = {}
        for placed, _ in self.meshes:
            if id(placed.shape) not in spans:
                spans[id(placed.shape)] = box_of(bounding_balls([placed._replace(matrix=np.eye(4))]))
        self.own_spans = np.reshape([spans[id(placed.shape)] for placed, _ in self.meshes], (-1, 2, 3))
        self.to_own = np.linalg.inv(np.reshape([placed.matrix for placed, _ in self.meshes], (-1, 4, 4)))

    def media_around(self, point: NDArray[np.float64]) -> list[int]:
        """The innermost first."""
        if not self.meshes:
            return []
        own = self.to_own[:, :3] @ (*point, 1.0)
        near = np.flatnonzero(((self.own_spans[:, 0] < own) & (own < self.own_spans[:, 1])).all(axis=1))
        around = sorted((_reach_around(self.meshes[index][0], point), self.meshes[index][1]) for index in near)
        return [medium for reach, medium in around if reach < np.inf][:MOST_NESTED]


def _reach_around(placed: Placed, point: NDArray[np.float64]) -> float:
    """How far the mesh is along six rays together, if each crosses it an odd number of times. Otherwise infinity."""
    mesh: Any = placed.shape
    corners, reach = apply(_ASKEW, apply(placed.matrix, mesh.vertices) - point)[mesh.faces], 0.0
    for axis in range(3):
        x, y, z = (corners[..., (axis + step) % 3] for step in range(3))
        weights = x[:, (1, 2, 0)] * y[:, (2, 0, 1)] - x[:, (2, 0, 1)] * y[:, (1, 2, 0)]
        crossed = (weights > 0).all(axis=1) | (weights < 0).all(axis=1)
        heights = (weights[crossed] * z[crossed]).sum(axis=1) / weights[crossed].sum(axis=1)
        if not ((heights > 0).sum() % 2 and (heights < 0).sum() % 2):
            return np.inf
        reach += heights[heights > 0].min() - heights[heights < 0].max()
    return reach
