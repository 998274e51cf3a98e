"""Rays and hits, 16 at a time."""

from typing import NamedTuple

from tracer.compute.jit import inline
from tracer.compute.lanes import Float, Int, Mask, maximum
from tracer.compute.tables import Record, Vector
from tracer.compute.vec3 import Vec3, dot, largest_component, vec3

# A primitive's number is its index in the table of its kind, followed by 3 bits for the kind.
SPHERE, TRIANGLE, PLANE, CONE, SOLID, SOLID_FACE, INSTANCE = range(7)
KIND_BITS = 3
KIND_MASK = (1 << KIND_BITS) - 1
NOTHING = -1
OFF = -1.0  # the reach of a lane that has no ray

ROUNDING = 2.0**-20  # Bounds the error in a point, as a share of the coordinates that it was computed from.


class Ray(NamedTuple):
    origin: Vec3
    direction: Vec3  # of length 1


class Hit(NamedTuple):
    reach: Float  # Only what is nearer than this still matters.
    t: Float
    primitive: Int  # or NOTHING
    instance: Int  # or NOTHING
    passed_glass: Mask  # for a ray that only asks whether it is blocked


class Affine(Record):
    x: Vector  # the rows of the matrix
    y: Vector
    z: Vector
    shift: Vector


@inline
def point_at(ray: Ray, t: Float) -> Vec3:
    return ray.origin + ray.direction * t


@inline
def meets_ball(ray: Ray, center: Vec3, radius: Float) -> Mask:
    to_center = center - ray.origin
    closest = to_center - ray.direction * maximum(dot(to_center, ray.direction), 0.0)
    return dot(closest, closest) <= radius * radius


@inline
def uncertainty(ray: Ray, t: Float) -> Float:
    """How far from the true surface a hit may be. It scales with the scene, where a fixed epsilon would not."""
    return (largest_component(abs(ray.origin)) + t) * ROUNDING


@inline
def map_direction(affine: Affine, direction: Vec3) -> Vec3:
    return vec3(dot(affine.x, direction), dot(affine.y, direction), dot(affine.z, direction))


@inline
def map_point(affine: Affine, point: Vec3) -> Vec3:
    return map_direction(affine, point) + affine.shift


@inline
def unmap_normal(affine: Affine, normal: Vec3) -> Vec3:
    """A normal in the space that `affine` maps to, as a normal (of any length) in the space that it maps from."""
    return affine.x * normal.x + affine.y * normal.y + affine.z * normal.z
