"""Writing the rows and the boxes of spheres and triangles, on all cores: there may be millions."""

import math
from typing import Any

from tracer.compute.jit import inline, kernel
from tracer.compute.tables import F32, F64, Int32, Int64, Table
from tracer.compute.vec3 import vec3
from tracer.compute.workers import Tasks, claim
from tracer.raytrace.boxes import put_box
from tracer.raytrace.rays import KIND_BITS, SPHERE, TRIANGLE
from tracer.raytrace.spheres import SphereRow
from tracer.raytrace.triangles import TriangleRow

ROWS_PER_TASK = 1 << 15
_HUGE = 8  # A sphere is huge if its radius is this many times its surface's distance from the origin.
_WORTH_PAIRING = 0.85  # the most that the area of a pair's box may be, as a share of their own two together


@inline
def _point(points: Table[F64], index: int, space: Any) -> tuple[float, float, float]:
    x, y, z, scale = space
    return (
        (points[3 * index] - x) * scale,
        (points[3 * index + 1] - y) * scale,
        (points[3 * index + 2] - z) * scale,
    )


@kernel
def pack_spheres(
    tasks: Tasks,
    centers: Table[F64],
    radii: Table[F64],
    parts: Table[Int32],
    space: Any,
    first: int,
    rows: Table[SphereRow],
    boxes: Table[F32],
) -> None:
    _, _, _, scale = space
    for task in claim(tasks):
        for i in range(task * ROWS_PER_TASK, min((task + 1) * ROWS_PER_TASK, len(radii))):
            x, y, z = _point(centers, i, space)
            radius, distance = radii[i] * scale, math.sqrt(x * x + y * y + z * z)
            row = rows[first + i]
            row.center, row.radius, row.part = vec3(x, y, z), radius, parts[i]
            huge = radius > _HUGE * abs(distance - radius)
            row.power = (distance - radius) * (distance + radius) if huge else math.nan
            low, high = (x - radius, y - radius, z - radius), (x + radius, y + radius, z + radius)
            put_box(boxes, i, (first + i) << KIND_BITS | SPHERE, low, high)


@inline
def _lowest(a: Any, b: Any) -> Any:
    return min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])


@inline
def _highest(a: Any, b: Any) -> Any:
    return max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2])


@inline
def _area(low: Any, high: Any) -> float:
    x, y, z = high[0] - low[0], high[1] - low[1], high[2] - low[2]
    return x * (y + z) + y * z


@inline
def _fill_row(row: TriangleRow, a: Any, b: Any, c: Any, part: int) -> None:
    x = (b[1] - a[1]) * (c[2] - a[2]) - (b[2] - a[2]) * (c[1] - a[1])
    y = (b[2] - a[2]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[2] - a[2])
    z = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    shrink = 1 / max(math.sqrt(x * x + y * y + z * z), 1e-300)
    row.corners[0], row.corners[1], row.corners[2] = vec3(*a), vec3(*b), vec3(*c)
    row.plane.normal, row.plane.part = vec3(x * shrink, y * shrink, z * shrink), part
    row.plane.offset, row.partner = (x * a[0] + y * a[1] + z * a[2]) * shrink, 0
    row.around[0], row.around[1], row.around[2], row.around[3] = 0, 1, 2, 0


@inline
def _lone_corner(own: Any, other: Any) -> int:
    """Which of three corners is not among the other three, or −1 unless there is exactly one."""
    lone = 0
    for corner in range(3):
        lone |= ((own[corner] != other[0]) & (own[corner] != other[1]) & (own[corner] != other[2])) << corner
    return lone >> 1 if lone == 1 or lone == 2 or lone == 4 else -1


@kernel
def pack_triangles(
    tasks: Tasks,
    vertices: Table[F64],
    faces: Table[Int32],
    parts: Table[Int32],
    space: Any,
    first: int,
    rows: Table[TriangleRow],
    boxes: Table[F32],
    counts: Table[Int64],
) -> None:
    """Each task writes its boxes from the place of its first triangle on, and their number in `counts`."""
    for task in claim(tasks):
        place, single, nowhere = task * ROWS_PER_TASK, False, (0.0, 0.0, 0.0)
        before, low_before, high_before = (nowhere, nowhere, nowhere), nowhere, nowhere
        for i in range(task * ROWS_PER_TASK, min((task + 1) * ROWS_PER_TASK, len(parts))):
            a = _point(vertices, faces[3 * i], space)
            b = _point(vertices, faces[3 * i + 1], space)
            c = _point(vertices, faces[3 * i + 2], space)
            _fill_row(rows[first + i], a, b, c, parts[i])
            low, high = _lowest(_lowest(a, b), c), _highest(_highest(a, b), c)
            if single and parts[i] == parts[i - 1]:
                off, partners_off = _lone_corner(before, (a, b, c)), _lone_corner((a, b, c), before)
                both = _lowest(low, low_before), _highest(high, high_before)
                apart = _area(low, high) + _area(low_before, high_before)
                if min(off, partners_off) >= 0 and _area(*both) < _WORTH_PAIRING * apart:
                    row, single = rows[first + i - 1], False
                    row.partner, row.around[0], row.around[3] = 1, off, partners_off
                    row.around[1], row.around[2] = (off + 1) % 3, (off + 2) % 3
                    put_box(boxes, place - 1, (first + i - 1) << KIND_BITS | TRIANGLE, *both)
                    continue
            put_box(boxes, place, (first + i) << KIND_BITS | TRIANGLE, low, high)
            place, single, before, low_before, high_before = place + 1, True, (a, b, c), low, high
        counts[task] = place - task * ROWS_PER_TASK
