"""Planes, and triangles: the part of a plane that lies within three edges.

A triangle that shares an edge with the next one takes it as its partner. The two are one leaf of the BVH, which halves
the tree, and are tested together.
"""

import math
from typing import Annotated, NamedTuple

from tracer.compute.jit import inline
from tracer.compute.lanes import Float, Mask, maximum, minimum, rounded_product, where
from tracer.compute.tables import F32, U8, Int32, Record, Table, Vector
from tracer.compute.vec3 import Vec3, cross, dot, dot_plus, vec3
from tracer.raytrace.rays import Ray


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
def _t_within(plane: PlaneRow, ray: Ray, a: Float, b: Float, c: Float) -> Float:
    """Where the ray meets the plane, if that is ahead and it passes on the same side of all three edges."""
    t, inside = intersect_plane(plane, ray), (minimum(minimum(a, b), c) >= 0.0) ^ (maximum(maximum(a, b), c) <= 0.0)
    return where(inside & (t > 0.0), t, math.inf)


@inline
def intersect_pair(triangle: TriangleRow, partner: TriangleRow, ray: Ray, across: CrossSection) -> tuple[Float, Mask]:
    """The nearest t (else infinity), and where that is the partner's.

    Looks along the ray, whose perpendiculars are `across`, and asks on which side of each edge it passes. Triangles
    that share an edge get exactly opposite answers, so no ray slips between them. After Woop, Benthin and Wald,
    "Watertight Ray/Triangle Intersection" (2013), with a rotation in place of their shear.
    """
    a = _seen_along(across, triangle.corners[triangle.around[0]])
    b = _seen_along(across, triangle.corners[triangle.around[1]])
    c = _seen_along(across, triangle.corners[triangle.around[2]])
    d = _seen_along(across, partner.corners[triangle.around[3]])
    shared = _side(b, c)
    own = _t_within(triangle.plane, ray, _side(a, b), shared, _side(c, a))
    other = _t_within(partner.plane, ray, _side(d, b), shared, _side(c, d))
    return minimum(own, other), other < own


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
