"""Planes, and triangles: the part of a plane that lies within three edges.

A triangle that shares an edge with the next one takes it as its partner. The two are one leaf of the BVH, which halves
the tree, and are tested together.
"""

import math
from typing import Annotated, Any, NamedTuple

from tracer.compute.jit import inline, kernel
from tracer.compute.lanes import Float, Mask, maximum, minimum, rounded_product, where
from tracer.compute.tables import F32, F64, U8, Int32, Int64, Record, Table, Vector
from tracer.compute.vec3 import Vec3, cross, dot, dot_plus, vec3
from tracer.compute.workers import Tasks, claim
from tracer.raytrace.boxes import put_box
from tracer.raytrace.rays import KIND_BITS, OFF, TRIANGLE, Ray
from tracer.raytrace.spheres import ROWS_PER_TASK

_WORTH_PAIRING = 0.85  # the most that the area of a pair's box may be, as a share of their own two together


class PlaneRow(Record):
    normal: Vector
    offset: F32  # along the normal, from the origin
    part: Int32


class TriangleRow(Record):
    plane: PlaneRow  # Its normal is zero if the triangle has no area.
    corners: Annotated[Table[Vector], 3]
    partner: Int32  # 1 if that is the next triangle. With 0 it is its own.
    around: Annotated[Table[U8], 4]  # its corner off the shared edge, the two on it, and the partner's off it


class CrossSection(NamedTuple):
    """Two directions across each ray, and how far along them the scene's origin is from it."""

    right: Vec3
    up: Vec3
    x: Float
    y: Float


@inline
def cross_section(ray: Ray) -> CrossSection:
    d = ray.direction
    right = where(abs(d.x) > abs(d.z), vec3(-d.y, d.x, 0.0), vec3(0.0, -d.z, d.y))
    up = cross(d, right)
    return CrossSection(right, up, -dot(ray.origin, right), -dot(ray.origin, up))


@inline
def _gap_and_approach(plane: PlaneRow, ray: Ray) -> tuple[Float, Float]:
    return plane.offset - dot(plane.normal, ray.origin), dot(plane.normal, ray.direction)


@inline
def reaches_plane(plane: PlaneRow, ray: Ray, reach: Float) -> Mask:
    gap, approach = _gap_and_approach(plane, ray)
    return (gap * approach > 0.0) & (abs(gap) < reach * abs(approach) * 1.001)


@inline
def intersect_plane(plane: PlaneRow, ray: Ray) -> Float:
    gap, approach = _gap_and_approach(plane, ray)
    return gap / approach


@inline
def _seen_along(across: CrossSection, vertex: Vec3) -> tuple[Float, Float]:
    return dot_plus(vertex, across.right, across.x), dot_plus(vertex, across.up, across.y)


@inline
def _side(p: tuple[Float, Float], q: tuple[Float, Float]) -> Float:
    return rounded_product(p[0], q[1]) - rounded_product(p[1], q[0])


@inline
def _all_alike(a: Float, b: Float, c: Float) -> Mask:
    return (minimum(minimum(a, b), c) >= 0.0) ^ (maximum(maximum(a, b), c) <= 0.0)


@inline
def intersect_pair(triangle: TriangleRow, partner: TriangleRow, ray: Ray, across: CrossSection) -> tuple[Float, Mask]:
    """The nearest t (else NaN, or not above 0), and where that is the partner's.

    Looks along the ray, whose perpendiculars are `across`, and asks on which side of each edge it passes. Triangles
    that share an edge get exactly opposite answers, so no ray slips between them. After Woop, Benthin and Wald,
    "Watertight Ray/Triangle Intersection" (2013), with a rotation in place of their shear.
    """
    a = _seen_along(across, triangle.corners[triangle.around[0]])
    b = _seen_along(across, triangle.corners[triangle.around[1]])
    c = _seen_along(across, triangle.corners[triangle.around[2]])
    d = _seen_along(across, partner.corners[triangle.around[3]])
    shared = _side(b, c)
    own = where(_all_alike(_side(a, b), shared, _side(c, a)), intersect_plane(triangle.plane, ray), OFF)
    other = intersect_plane(partner.plane, ray)
    partners = _all_alike(_side(d, b), shared, _side(c, d)) & (other > 0.0) & ~((own > 0.0) & (own <= other))
    return where(partners, other, own), partners


@inline
def gradients(triangle: TriangleRow) -> tuple[Vec3, Vec3]:
    """How the shares of the second and third corners in a point grow as it moves from the first."""
    ab, ac = edges(triangle)
    across_ac, across_ab = cross(ac, triangle.plane.normal), cross(triangle.plane.normal, ab)
    area = dot(ab, across_ac)
    per_area = where(abs(area) > 1e-30, 1.0 / area, 0.0)
    return across_ac * per_area, across_ab * per_area


@inline
def edges(triangle: TriangleRow) -> tuple[Vec3, Vec3]:
    """From its first corner to the other two."""
    return triangle.corners[1] - triangle.corners[0], triangle.corners[2] - triangle.corners[0]


@inline
def _vertex(vertices: Table[F64], index: int, space: Any) -> tuple[float, float, float]:
    x, y, z, scale = space
    return (
        (vertices[3 * index] - x) * scale,
        (vertices[3 * index + 1] - y) * scale,
        (vertices[3 * index + 2] - z) * scale,
    )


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
            a = _vertex(vertices, faces[3 * i], space)
            b = _vertex(vertices, faces[3 * i + 1], space)
            c = _vertex(vertices, faces[3 * i + 2], space)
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
