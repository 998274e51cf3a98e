"""The primitives under one BVH: the scene's own, or those of a shape that instances share."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.compute.tables import F64, Int32, Int64, Table
from tracer.compute.workers import run
from tracer.job import Job
from tracer.raytrace.boxes import Boxes
from tracer.raytrace.cones import ConeRow, fill_cones
from tracer.raytrace.packing import ROWS_PER_TASK, pack_spheres, pack_triangles
from tracer.raytrace.rays import CONE
from tracer.raytrace.spheres import SphereRow
from tracer.raytrace.triangles import TriangleRow
from tracer.scene.shapes import Mesh, Sphere, Spheres
from tracer.scene.space import Space
from tracer.scene.transform import IDENTITY, Matrix, apply, uniform_scale


class _Batches:
    """Arrays that will be joined end to end, and the part that each stretch of rows belongs to."""

    def __init__(self) -> None:
        self.columns: list[tuple[Any, ...]] = []
        self.parts: list[int] = []
        self.sizes: list[int] = []
        self.count = 0

    def add(self, part: int, size: int, *columns: Any) -> int:
        self.columns.append(columns)
        self.parts.append(part)
        self.sizes.append(size)
        self.count += size
        return self.count - size

    def joined(self, column: int, dtype: Any = float) -> NDArray[Any]:
        blocks = [columns[column] for columns in self.columns]
        return np.asarray(blocks[0], dtype) if len(blocks) == 1 else np.concatenate(blocks, dtype=dtype)

    def part_of_each(self) -> Table[Int32]:
        return Table(Int32, np.repeat(np.array(self.parts, np.int32), self.sizes))


def _moved(matrix: Matrix, points: Any) -> Any:
    return points if matrix is IDENTITY else apply(matrix, points)


def _each(radii: NDArray[Any], scale: Any, count: int) -> NDArray[np.float64]:
    radii = np.multiply(radii, scale, dtype=float)
    return radii if len(radii) == count else np.broadcast_to(radii, count)


def _span(points: NDArray[np.float64], grown: float = 0.0) -> NDArray[np.float64]:
    """The lowest and highest corners. Numpy is slow down narrow columns, so the rows are taken 256 at a time."""
    wide = points[: len(points) // 256 * 256].reshape(-1, 3 * 256)
    if len(wide):
        points = np.concatenate((wide.min(axis=0).reshape(-1, 3), wide.max(axis=0).reshape(-1, 3), points[-256:]))
    return np.array((points.min(axis=0) - grown, points.max(axis=0) + grown))


class Model:
    space: Space  # these three are set when it is packed
    root: int
    first: int  # the index of its first primitive, if it has only one kind

    def __init__(self) -> None:
        self.spheres, self.triangles, self.cones = _Batches(), _Batches(), _Batches()
        self._vertex_count = 0
        self._arrays: dict[str, Any] = {}

    def add_sphere(self, sphere: Sphere, matrix: Matrix, part: int) -> None:
        self.spheres.add(part, 1, _moved(matrix, (sphere.center,)), (sphere.radius * (uniform_scale(matrix) or 0),))

    def add_spheres(self, spheres: Spheres, matrix: Matrix, part: int) -> int:
        count = len(spheres.centers)
        radii = _each(spheres.radii, uniform_scale(matrix), count)
        return self.spheres.add(part, count, _moved(matrix, spheres.centers), radii)

    def add_tubes(self, tubes: Any, matrix: Matrix, part: int) -> int:
        starts, ends, *radii = tubes.segments()
        scale = uniform_scale(matrix)
        ends_and_radii = _moved(matrix, starts), _moved(matrix, ends), *(_each(r, scale, len(starts)) for r in radii)
        return self.cones.add(part, len(starts), *ends_and_radii, np.full(len(starts), tubes.capped))

    def add_triangles(self, mesh: Mesh, matrix: Matrix, part: int) -> int:
        faces = mesh.faces + self._vertex_count if self._vertex_count else mesh.faces
        self._vertex_count += len(mesh.vertices)
        return self.triangles.add(part, len(faces), _moved(matrix, mesh.vertices), faces)

    @property
    def count(self) -> int:
        return self.spheres.count + self.triangles.count + self.cones.count

    def join(self) -> list[NDArray[np.float64]]:
        """Joins the batches, and gives pairs of corners that together hold every primitive."""
        spans = []
        if self.spheres.count:
            centers, radii = self._arrays["spheres"] = self.spheres.joined(0), self.spheres.joined(1)
            spans.append(
                _span(centers, radii.max())
                if len(radii) > 4096
                else _span(np.concatenate((centers - radii[:, None], centers + radii[:, None])))
            )
        if self.triangles.count:
            vertices, _ = self._arrays["triangles"] = self.triangles.joined(0), self.triangles.joined(1, np.int32)
            spans.append(_span(vertices))
        if self.cones.count:
            starts, ends, *widths, _ = self._arrays["cones"] = [self.cones.joined(column) for column in range(5)]
            spans += [_span(points, np.max(widths)) for points in (starts, ends)]
        return spans

    def pack(self, tables: "Primitives", boxes: Boxes, job: Job, threads: int | None) -> None:
        """Adds the primitives to the tables, and their boxes, in `self.space`."""
        space = *map(float, self.space.origin), self.space.scale

        if count := self.spheres.count:
            centers, radii = self._arrays.pop("spheres")
            self.first = tables.reserve("spheres", count)
            given: Any = Table(F64, centers), Table(F64, radii), self.spheres.part_of_each()
            arguments = *given, space, self.first, tables.spheres, boxes.reserve(count)
            run(pack_spheres, -(-count // ROWS_PER_TASK), *arguments, job=job, threads=threads, progress=None)
        if count := self.triangles.count:
            vertices, faces = self._arrays.pop("triangles")
            self.first, kept = tables.reserve("triangles", count), Table.zeros(Int64, -(-count // ROWS_PER_TASK))
            given = Table(F64, vertices), Table(Int32, faces), self.triangles.part_of_each()
            arguments = *given, space, self.first, tables.triangles, boxes.reserve(count)
            run(pack_triangles, len(kept), *arguments, kept, job=job, threads=threads, progress=None)
            boxes.close_gaps(count, ROWS_PER_TASK, kept.array.tolist())
        if count := self.cones.count:
            self.first = tables.reserve("cones", count)
            rows, scale = tables.cones.array[self.first : self.first + count], self.space.scale
            starts, ends, radii, end_radii, rows["capped"] = self._arrays.pop("cones")
            rows["part"] = self.cones.part_of_each().array
            starts, ends = self.space.points(starts), self.space.points(ends)
            boxes.add(fill_cones(rows, starts, ends, radii * scale, end_radii * scale), CONE, self.first)
        for batches in self.spheres, self.triangles, self.cones:
            batches.columns.clear()


class Primitives:
    """The tables that all the models' primitives go into."""

    def __init__(self, models: list[Model]) -> None:
        self.spheres = Table.empty(SphereRow, sum(model.spheres.count for model in models))
        self.triangles = Table.empty(TriangleRow, sum(model.triangles.count for model in models))
        self.cones = Table.empty(ConeRow, sum(model.cones.count for model in models))
        self._used: Counter[str] = Counter()

    def reserve(self, table: str, count: int) -> int:
        """Gives the first of so many rows."""
        self._used[table] += count
        return self._used[table] - count
