"""Sorts a scene's placed shapes into batches of primitives, in float64. prepare.py turns those into tables."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.image.color import to_linear
from tracer.raytrace.model import Model
from tracer.raytrace.world import ABSENT
from tracer.scene import transform
from tracer.scene.groups import Combination
from tracer.scene.materials import Material, Texture
from tracer.scene.placement import Placed
from tracer.scene.scene import Scene
from tracer.scene.shapes import Box, Mesh, Plane, Polygon, Shape, Sphere, Spheres, Tubes
from tracer.scene.transform import IDENTITY, Matrix
from tracer.scene.triangulate import as_mesh
from tracer.shading.normals import corner_normals

_WORTH_SHARING = 256  # primitives in a shape that is placed more than once
_MOST_COPIED = 1_000_000  # primitives in all the copies of a smaller one
_UNIT_SPHERE = Sphere()


class Rows:
    """A table of vectors that grows by blocks."""

    def __init__(self) -> None:
        self.blocks: list[NDArray[Any]] = []
        self.count = 0

    def add(self, block: NDArray[Any] | None) -> int:
        if block is None:
            return ABSENT
        self.blocks.append(block.reshape(-1, 3))
        self.count += len(self.blocks[-1])
        return self.count - len(self.blocks[-1])

    def joined(self) -> NDArray[Any]:
        return self.blocks[0] if len(self.blocks) == 1 else np.concatenate([np.empty((0, 3), np.float32), *self.blocks])


class PartPlan:
    """A Part, before there are tables."""

    __slots__ = "colors", "filling", "first", "is_solid", "model", "normals", "outward", "placed", "stored", "uvs"

    def __init__(self, placed: Placed) -> None:
        self.placed = placed
        self.filling: Material = placed.material
        self.first, self.outward, self.is_solid = 0, 1.0, False
        self.colors = self.normals = self.uvs = ABSENT
        self.model: Model | None = None  # if it is an instance
        self.stored: Matrix = IDENTITY  # from the shape's own space to the one that its model was gathered in

    def from_stored(self) -> Matrix:
        return self.placed.matrix if self.stored is IDENTITY else self.placed.matrix @ np.linalg.inv(self.stored)


class Gathered:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.main = scene, Model()
        self.parts: list[PartPlan] = []
        self.planes: list[int] = []  # these three hold numbers of parts
        self.instances: list[int] = []
        self.combinations: list[tuple[Placed, int]] = []  # with the first of its solids' parts
        self.colors, self.normals, self.uvs = Rows(), Rows(), Rows()
        self.shared: dict[int, PartPlan] = {}
        self._copies = Counter(id(placed.shape) for placed in scene.placements)
        self._meshes: dict[int, tuple[Mesh, NDArray[np.float32] | None]] = {}
        for placed in scene.placements:
            if isinstance(placed.shape, Combination):
                self.combinations.append((placed, len(self.parts)))
                solids = list(placed.solids())
                for solid in solids:
                    self.parts.append(PartPlan(solid))
                    self.parts[-1].filling, self.parts[-1].is_solid = solids[0].material, True
            elif size_of(placed.shape):
                self._add(placed)

    def _add(self, placed: Placed) -> None:
        part, number, shape = PartPlan(placed), len(self.parts), placed.shape
        self.parts.append(part)
        size, copies = size_of(shape), self._copies[id(shape)]
        repeated = copies > 1 and (size >= _WORTH_SHARING or (size > 12 and size * copies > _MOST_COPIED))
        if isinstance(shape, Plane):
            self.planes.append(number)
        elif repeated or (isinstance(shape, Sphere | Spheres | Tubes) and not transform.uniform_scale(placed.matrix)):
            self._add_instance(part, number)
        else:
            self._add_primitives(self.main, part, number, shape, placed.matrix)

    def _add_instance(self, part: PartPlan, number: int) -> None:
        shape = part.placed.shape
        if isinstance(shape, Sphere):  # Every ellipsoid shares one sphere.
            part.stored = transform.compose([1 / shape.radius] * 3, (0, 0, 0), np.divide(shape.center, -shape.radius))
            shape = _UNIT_SPHERE
        if id(shape) not in self.shared:
            original = self.shared[id(shape)] = PartPlan(part.placed)
            original.model = Model()
            self._add_primitives(original.model, original, number, shape, IDENTITY, keep_uvs=True)
        for name in "model", "colors", "normals", "uvs", "outward":
            setattr(part, name, getattr(self.shared[id(shape)], name))
        self.instances.append(number)

    def _add_primitives(
        self, model: Model, part: PartPlan, number: int, shape: Shape, matrix: Matrix, keep_uvs: bool = False
    ) -> None:
        colors, material = getattr(shape, "colors", None), part.placed.material
        keep_uvs |= bool(material.normal_map) or isinstance(material.texture, Texture)
        if colors is not None and self.scene.linear_light:
            colors = to_linear(colors)
        if isinstance(shape, Sphere):
            model.add_sphere(shape, matrix, number)
        elif isinstance(shape, Spheres):
            part.first = model.add_spheres(shape, matrix, number)
        elif isinstance(shape, Tubes):
            part.first, part.outward = model.add_tubes(shape, matrix, number), float(shape.capped)  # type: ignore[attr-defined]
        else:
            mesh = self._add_mesh(model, part, number, shape, matrix, keep_uvs)
            if colors is not None:
                colors = np.broadcast_to(colors, (len(mesh.vertices), 3))[mesh.faces]
        if colors is not None:
            part.colors = self.colors.add(colors if colors.ndim == 3 else np.broadcast_to(colors, (size_of(shape), 3)))

    def _add_mesh(self, model: Model, part: PartPlan, number: int, shape: Any, matrix: Matrix, keep_uvs: bool) -> Mesh:
        if id(shape) not in self._meshes:
            mesh = as_mesh(shape, self.scene.right_handed)
            self._meshes[id(shape)] = mesh, corner_normals(mesh)
        mesh, normals = self._meshes[id(shape)]
        part.first, part.outward = model.add_triangles(mesh, matrix, number), 0.0
        if isinstance(shape, Box):
            mirrored = matrix is not IDENTITY and np.linalg.det(matrix) < 0
            part.outward = 1.0 if self.scene.right_handed != mirrored else -1.0
        if normals is not None and matrix is not IDENTITY:
            normals = transform.apply_to_normals(matrix, normals).astype(np.float32)
        part.normals = self.normals.add(normals)
        if keep_uvs and mesh.uvs is not None:
            part.uvs = self.uvs.add(np.pad(mesh.uvs.astype(np.float32), ((0, 0), (0, 1)))[mesh.faces])
        return mesh


def size_of(shape: Shape) -> int:
    """How many primitives a shape has, or about that."""
    for array in "faces", "centers", "starts":
        if hasattr(shape, array):
            return len(getattr(shape, array))
    return len(shape.vertices) if isinstance(shape, Polygon) else 1
