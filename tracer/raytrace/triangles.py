"""Planes, and triangles: the part of a plane that lies within three edges."""

import math
from typing import Any, NamedTuple

from tracer.compute.across import any_lane
from tracer.compute.jit import inline, kernel
from tracer.compute.lanes import Float, maximum, minimum, rounded_product, where
from tracer.compute.tables import F32, F64, Int32, Record, Table, Vector
from tracer.compute.vec3 import Vec3, cross, dot, vec3
from tracer.compute.workers import Tasks, claim
from tracer.raytrace.boxes import put_box
from tracer.raytrace.rays import KIND_BITS, OFF, TRIANGLE, Ray
from tracer.raytrace.spheres import ROWS_PER_TASK


class PlaneRow(Record):
    normal: Vector
    offset: F32  # along the normal, from the origin
    part: Int32


class TriangleRow(Record):
    plane: PlaneRow  # Its normal is zero if the triangle has no area.
    a: Vector
    b: Vector
    c: Vector


class CrossSection(NamedTuple):
    """Two directions across each ray, and how far along them its origin is."""

    right: Vec3
    up: Vec3
    x: Float
    y: Float


@inline
def cross_section(ray: Ray) -> CrossSection:
    d = ray.direction
    right = where(abs(d.x) > abs(d.z), vec3(-d.y, d.x, 0.0), vec3(0.0, -d.z, d.y))
    up = cross(d, right)
    return CrossSection(right, up, dot(ray.origin, right), dot(ray.origin, up))


@inline
def intersect_plane(plane: PlaneRow, ray: Ray, reach: Float) -> tuple[bool, Float]:
    gap, approach = plane.offset - dot(plane.normal, ray.origin), dot(plane.normal, ray.direction)
    if not any_lane((gap * approach > 0.0) & (abs(gap) < reach * abs(approach) * 1.001)):
        return False, reach
    return True, gap / approach


@inline
def _seen_along(ray: Ray, across: CrossSection, vertex: Vec3) -> tuple[Float, Float]:
    return dot(vertex, across.right) - across.x, dot(vertex, across.up) - across.y


@inline
def _side(p: tuple[Float, Float], q: tuple[Float, Float]) -> Float:
    return rounded_product(p[0], q[1]) - rounded_product(p[1], q[0])


@inline
def intersect_triangle(triangle: TriangleRow, ray: Ray, across: CrossSection, reach: Float) -> tuple[bool, Float]:
    """Looks along the ray, whose perpendiculars are `across`, and asks on which side of each edge it passes.

    Triangles that share an edge get exactly opposite answers, so no ray slips between them. After Woop, Benthin and
    Wald, "Watertight Ray/Triangle Intersection" (2013), with a rotation in place of their shear.
    """
    within_reach, t = intersect_plane(triangle.plane, ray, reach)
    if not within_reach:
        return False, t
    a = _seen_along(ray, across, triangle.a)
    b = _seen_along(ray, across, triangle.b)
    c = _seen_along(ray, across, triangle.c)
    ab, bc, ca = _side(a, b), _side(b, c), _side(c, a)
    inside = (minimum(minimum(ab, bc), ca) >= 0.0) ^ (maximum(maximum(ab, bc), ca) <= 0.0)
    return True, where(inside, t, OFF)


@inline
def gradients(triangle: TriangleRow) -> tuple[Vec3, Vec3]:
    """How the shares of b and of c in a point grow as it moves from a."""
    ab, ac = triangle.b - triangle.a, triangle.c - triangle.a
    across_ac, across_ab = cross(ac, triangle.plane.normal), cross(triangle.plane.normal, ab)
    area = dot(ab, across_ac)
    per_area = where(abs(area) > 1e-30, 1.0 / area, 0.0)
    return across_ac * per_area, across_ab * per_area


@inline
def _vertex(vertices: Table[F64], index: int, space: Any) -> tuple[float, float, float]:
    x, y, z, scale = space
    return (
        (vertices[3 * index] - x) * scale,
        (vertices[3 * index + 1] - y) * scale,
        (vertices[3 * index + 2] - z) * scale,
    )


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
) -> None:
    for task in claim(tasks):
        for i in range(task * ROWS_PER_TASK, min((task + 1) * ROWS_PER_TASK, len(parts))):
            ax, ay, az = _vertex(vertices, faces[3 * i], space)
            bx, by, bz = _vertex(vertices, faces[3 * i + 1], space)
            cx, cy, cz = _vertex(vertices, faces[3 * i + 2], space)
            x = (by - ay) * (cz - az) - (bz - az) * (cy - ay)
            y = (bz - az) * (cx - ax) - (bx - ax) * (cz - az)
            z = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
            shrink = 1 / max(math.sqrt(x * x + y * y + z * z), 1e-300)
            row = rows[first + i]
            row.a, row.b, row.c = vec3(ax, ay, az), vec3(bx, by, bz), vec3(cx, cy, cz)
            row.plane.normal, row.plane.part = vec3(x * shrink, y * shrink, z * shrink), parts[i]
            row.plane.offset = (x * ax + y * ay + z * az) * shrink
            low = min(ax, bx, cx), min(ay, by, cy), min(az, bz, cz)
            high = max(ax, bx, cx), max(ay, by, cy), max(az, bz, cz)
            put_box(boxes, i, (first + i) << KIND_BITS | TRIANGLE, low, high)
