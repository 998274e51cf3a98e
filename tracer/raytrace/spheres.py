"""Spheres (the book's chapter 2)."""

import math

from tracer.compute.across import any_lane
from tracer.compute.jit import inline
from tracer.compute.lanes import Float, copysign, maximum, minimum, sqrt, where
from tracer.compute.tables import F32, Int32, Record, Vector
from tracer.compute.vec3 import dot
from tracer.raytrace.rays import Ray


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
