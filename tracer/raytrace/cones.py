"""Cones, and cylinders: cones whose radius doesn't change."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.compute.across import any_lane
from tracer.compute.functions import arctan2, clamp
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, Mask, copysign, maximum, minimum, sqrt, where
from tracer.compute.tables import F32, Flag, Int32, Record, Vector
from tracer.compute.vec3 import Vec3, cross, dot, largest_component, length, normalize, perpendiculars
from tracer.raytrace.rays import OFF, ROUNDING, Ray, meets_ball, point_at
from tracer.shading.patterns import Mapping


class ConeRow(Record):
    start: Vector
    axis: Vector
    length: F32
    radius: F32  # at the start
    slope: F32  # how the radius grows along the axis
    part: Int32
    capped: Flag


def fill_cones(rows: NDArray[Any], starts: Any, ends: Any, radii: Any, end_radii: Any) -> NDArray[np.float64]:
    """Sets the rows' geometry, and gives their boxes."""
    lengths = np.maximum(np.linalg.norm(ends - starts, axis=1), 1e-12)
    axes = (ends - starts) / lengths[:, None]
    rows["start"], rows["axis"], rows["length"] = starts, axes, lengths
    rows["radius"], rows["slope"] = radii, (end_radii - radii) / lengths
    rim = np.sqrt(np.maximum(1 - axes * axes, 0))
    near, far = rim * radii[:, None], rim * end_radii[:, None]
    return np.hstack((np.minimum(starts - near, ends - far), np.maximum(starts + near, ends + far)))


@inline
def cone_spans(cone: ConeRow, ray: Ray) -> tuple[Float, Float, Float, Float]:
    """Where the ray enters and leaves the endless cone (NaN if it doesn't), then the slab between the caps."""
    climb = dot(ray.direction, cone.axis)
    sideways = ray.direction - cone.axis * climb
    # Measure from where the ray passes the axis, so that a thin cone far away keeps its digits.
    to_middle = cone.start + cone.axis * (0.5 * cone.length) - ray.origin
    t = dot(to_middle, ray.direction)
    nearest = dot(to_middle - ray.direction * t, sideways) / dot(sideways, sideways)
    t += clamp(nearest, -cone.length, cone.length)
    offset = point_at(ray, t) - cone.start
    height = dot(offset, cone.axis)
    offset -= cone.axis * height
    radius, widening = cone.radius + cone.slope * height, cone.slope * climb

    a = dot(sideways, sideways) - widening * widening
    a = where(abs(a) < 1e-12, 1e-12, a)
    b, c = dot(offset, sideways) - radius * widening, dot(offset, offset) - radius * radius
    discriminant = where(a < 0.0, maximum(b * b - a * c, 0.0), b * b - a * c)
    q = -b - copysign(sqrt(discriminant) + 1e-20, b)
    first, second = minimum(q / a, c / q), maximum(q / a, c / q)
    # A ray steeper than the side goes through both halves of the double cone; only one of them is ours.
    enter = where(a > 0.0, first, where(widening > 0.0, second, -math.inf))
    leave = where(a > 0.0, second, where(widening > 0.0, math.inf, first))

    per_climb = 1.0 / where(abs(climb) < 1e-20, 1e-20, climb)
    bottom, top = -height * per_climb, (cone.length - height) * per_climb
    return t + enter, t + leave, t + minimum(bottom, top), t + maximum(bottom, top)


@inline
def passes_near(cone: ConeRow, ray: Ray) -> Mask:
    """A quick test that most rays fail: whether they come within its radius of the axis, and near its middle."""
    half, widest = 0.5 * cone.length, max(cone.radius, cone.radius + cone.slope * cone.length)
    middle = cone.start + cone.axis * half
    to_middle, across = middle - ray.origin, cross(ray.direction, cone.axis)
    slack = ROUNDING * (largest_component(abs(to_middle)) + largest_component(abs(ray.origin)))
    gap = maximum(abs(dot(to_middle, across)) - slack, 0.0)
    return (gap * gap <= dot(across, across) * (widest * widest)) & meets_ball(ray, middle, slack + (half + widest))


@function
def intersect_cone(cone: ConeRow, ray: Ray) -> tuple[bool, Float]:
    side_in, side_out, slab_in, slab_out = cone_spans(cone, ray)
    enter, leave = maximum(slab_in, side_in), minimum(slab_out, side_out)
    crosses = enter <= leave
    if not cone.capped:
        enter, leave = where(side_in >= slab_in, enter, OFF), where(side_out <= slab_out, leave, OFF)
    return any_lane(crosses), where(crosses, where(enter > 0.0, enter, leave), OFF)


@function
def cone_normal(cone: ConeRow, point: Vec3) -> Vec3:
    height = dot(point - cone.start, cone.axis)
    outward = point - cone.start - cone.axis * height
    side = normalize(outward) - cone.axis * cone.slope
    if not cone.capped:
        return side
    from_side = abs(length(outward) - cone.radius - cone.slope * height) / length(side)
    on_cap = minimum(abs(height), abs(cone.length - height)) < from_side
    return where(on_cap, cone.axis * (height - 0.5 * cone.length), side)


@function
def cone_mapping(cone: ConeRow, point: Vec3, seam: Vec3, turn: float) -> Mapping:
    """u goes around, from the direction `seam`, and the other way if `turn` is −1; v goes from start to end."""
    height = dot(point - cone.start, cone.axis)
    outward = point - cone.start - cone.axis * height
    first = seam - cone.axis * dot(seam, cone.axis)
    first = where(dot(first, first) > 1e-6, normalize(first), perpendiculars(cone.axis)[0])
    second = cross(cone.axis, first) * turn
    u = 0.5 + arctan2(dot(outward, second), dot(outward, first)) * (0.5 / math.pi)
    along_u = cross(cone.axis, outward) * (2 * math.pi * turn)
    return Mapping(u, height / cone.length, along_u, cone.axis * cone.length)
