"""The primitives under one BVH: the scene's own, or those of a shape that instances share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.compute.tables import F32, F64, Int32, Table
from tracer.compute.workers import run
from tracer.job import Job
from tracer.raytrace.boxes import FLOATS, put_boxes
from tracer.raytrace.cones import fill_cones
from tracer.raytrace.rays import CONE
from tracer.raytrace.spheres import ROWS_PER_TASK, pack_spheres
from tracer.raytrace.triangles import pack_triangles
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

    def part_of_each(self) -> NDArray[np.int32]:
        return np.repeat(np.array(self.parts, np.int32), self.sizes)


def _moved(matrix: Matrix, points: Any) -> Any:
    return points if matrix is IDENTITY else apply(matrix, points)


def _each(radii: NDArray[Any], matrix: Matrix, count: int) -> NDArray[np.float64]:
    radii = np.multiply(radii, uniform_scale(matrix) or 0.0, dtype=float)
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
        return self.spheres.add(part, count, _moved(matrix, spheres.centers), _each(spheres.radii, matrix, count))

    def add_tubes(self, tubes: Any, matrix: Matrix, part: int) -> int:
        starts, ends, *radii = tubes.segments()
        ends_and_radii = _moved(matrix, starts), _moved(matrix, ends), *(_each(r, matrix, len(starts)) for r in radii)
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

    def pack(self, rows: dict[str, Any], used: dict[str, int], boxes: NDArray[Any], job: Job, threads: Any) -> None:
        """Writes the primitives after the `used` rows of each table, and their boxes, in `self.space`."""
        space = *map(float, self.space.origin), self.space.scale
        for name, batches, pack in (
            ("spheres", self.spheres, pack_spheres),
            ("triangles", self.triangles, pack_triangles),
            ("cones", self.cones, None),
        ):
            if not batches.count:
                continue
            own_boxes: Table[F32] = Table(F32, boxes[: batches.count * FLOATS])
            arrays, self.first = self._arrays.pop(name), used[name]
            if pack:
                tables: Any = Table(F64, arrays[0]), Table(F64 if pack is pack_spheres else Int32, arrays[1])
                arguments: Any = *tables, Table(Int32, batches.part_of_each()), space, self.first, rows[name], own_boxes
                run(pack, -(-batches.count // ROWS_PER_TASK), *arguments, job=job, threads=threads, progress=None)
            else:
                self._pack_cones(rows[name].array[self.first : self.first + batches.count], own_boxes, *arrays)
            boxes, used[name] = boxes[batches.count * FLOATS :], used[name] + batches.count
            batches.columns.clear()

    def _pack_cones(self, rows: Any, boxes: Table[F32], starts: Any, ends: Any, *rest: Any) -> None:
        radii, end_radii, rows["capped"] = rest
        rows["part"], scale = self.cones.part_of_each(), self.space.scale
        corners = fill_cones(rows, self.space.points(starts), self.space.points(ends), radii * scale, end_radii * scale)
        put_boxes(boxes, Table(F64, corners), CONE, self.first)
