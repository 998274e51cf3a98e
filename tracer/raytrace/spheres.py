"""Spheres (the book's chapter 2)."""

import math
from typing import Any

from tracer.compute.across import any_lane
from tracer.compute.jit import inline, kernel
from tracer.compute.lanes import Float, copysign, maximum, minimum, sqrt, where
from tracer.compute.tables import F32, F64, Int32, Record, Table, Vector
from tracer.compute.vec3 import dot, vec3
from tracer.compute.workers import Tasks, claim
from tracer.raytrace.boxes import put_box
from tracer.raytrace.rays import KIND_BITS, SPHERE, Ray

ROWS_PER_TASK = 1 << 15
_HUGE = 8  # A sphere is huge if its radius is this many times its surface's distance from the origin.


class SphereRow(Record):
    center: Vector
    radius: F32
    power: F32  # |center|² − radius², worked out in float64, for a huge sphere; otherwise NaN
    part: Int32


@inline
def intersect_sphere(sphere: SphereRow, ray: Ray, reach: Float) -> tuple[bool, Float]:
    """Whether any ray may hit, and the nearest t above 0 (else NaN, or not above 0).

    These are the roots of the book's quadratic, with a = 1, in forms that keep their digits in float32.
    """
    to_center = sphere.center - ray.origin
    middle = dot(to_center, ray.direction)  # the t halfway between the roots
    if math.isnan(sphere.power):
        closest = to_center - ray.direction * middle
        discriminant = sphere.radius * sphere.radius - dot(closest, closest)
        behind = minimum(middle, 0.0)
        if not any_lane((discriminant >= behind * behind) & (reach > 0.0)):
            return False, reach
        near, far = middle - sqrt(discriminant), middle + sqrt(discriminant)
    else:  # The book's floor has a radius of 5000: taking its square from another would leave nothing.
        c = sphere.power - dot(ray.origin, sphere.center + to_center)
        if not any_lane(((middle > 0.0) | (c < 0.0)) & (reach > 0.0)):
            return False, reach
        larger = middle + copysign(sqrt(middle * middle - c), middle)
        near, far = minimum(larger, c / larger), maximum(larger, c / larger)
    return True, where(near > 0.0, near, far)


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
    origin_x, origin_y, origin_z, scale = space
    for task in claim(tasks):
        for i in range(task * ROWS_PER_TASK, min((task + 1) * ROWS_PER_TASK, len(radii))):
            x = (centers[3 * i] - origin_x) * scale
            y = (centers[3 * i + 1] - origin_y) * scale
            z = (centers[3 * i + 2] - origin_z) * scale
            radius, distance = radii[i] * scale, math.sqrt(x * x + y * y + z * z)
            row = rows[first + i]
            row.center, row.radius, row.part = vec3(x, y, z), radius, parts[i]
            huge = radius > _HUGE * abs(distance - radius)
            row.power = (distance - radius) * (distance + radius) if huge else math.nan
            low, high = (x - radius, y - radius, z - radius), (x + radius, y + radius, z + radius)
            put_box(boxes, i, (first + i) << KIND_BITS | SPHERE, low, high)
