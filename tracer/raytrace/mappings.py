"""Where a point of each shape lies in a texture."""

from typing import Any

from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, where
from tracer.compute.tables import Table
from tracer.compute.vec3 import Vec3, cross, dot, length, normalize, vec3
from tracer.raytrace.cones import cone_mapping
from tracer.raytrace.rays import CONE, KIND_BITS, KIND_MASK, SOLID_FACE, SPHERE, map_direction, map_point
from tracer.raytrace.solids import BALL, CUBE, TAPER, own_normal
from tracer.raytrace.triangles import TriangleRow, edges
from tracer.raytrace.world import Extras, PatternFrame, World
from tracer.shading.patterns import Mapping, globe_mapping


@inline
def triangle_mapping(triangle: TriangleRow, uvs: Table[Any], first: int, b: Float, c: Float) -> Mapping:
    to_b, to_c = uvs[first + 1] - uvs[first], uvs[first + 2] - uvs[first]
    uv, area = uvs[first] + to_b * b + to_c * c, to_b.x * to_c.y - to_c.x * to_b.y
    per_area = 1.0 / where(abs(area) > 1e-12, area, 1e-12)
    ab, ac = edges(triangle)
    return Mapping(uv.x, uv.y, (ab * to_c.y - ac * to_b.y) * per_area, (ac * to_b.x - ab * to_c.x) * per_area)


@function
def shape_mapping(world: World, extras: Extras, frame: PatternFrame, primitive: int, point: Vec3) -> Mapping:
    """For any primitive but a triangle, with `point` and the result in the space that the primitive is stored in."""
    kind, index, front = primitive & KIND_MASK, primitive >> KIND_BITS, float(extras.front)
    if kind == SPHERE:
        sphere = world.spheres[index]
        own = globe_mapping(normalize(map_direction(frame.to_own, point - sphere.center)), front)
        along_u, along_v = map_direction(frame.from_own, own.along_u), map_direction(frame.from_own, own.along_v)
        grow = sphere.radius * length(frame.to_own.x)
        return Mapping(own.u, own.v, along_u * grow, along_v * grow)
    if kind == CONE:
        seam = normalize(map_direction(frame.from_own, vec3(0.0, 0.0, front)))
        mirrored = dot(cross(normalize(frame.to_own.x), normalize(frame.to_own.y)), frame.to_own.z)[0] < 0
        return cone_mapping(extras.cones[index], point, seam, -front if mirrored else front)

    own_point = map_point(frame.to_own, point)
    offset = own_point - frame.plane_point
    own = Mapping(dot(offset, frame.plane_u), dot(offset, frame.plane_v), frame.plane_u, frame.plane_v)
    if kind == SOLID_FACE:
        own = _solid_mapping(extras.steps[index], frame, point, own, front)
    return Mapping(own.u, own.v, map_direction(frame.from_own, own.along_u), map_direction(frame.from_own, own.along_v))


@inline
def _solid_mapping(step: Any, frame: PatternFrame, point: Vec3, flat: Mapping, front: float) -> Mapping:
    """A solid is mapped as the same shape is outside a combination."""
    unit_point, half = map_point(step.to_own, point), frame.half_size
    if step.kind == BALL:
        mapping = globe_mapping(normalize(unit_point), front)
    elif step.kind == CUBE:
        normal = normalize(own_normal(step, unit_point))
        up = where(abs(normal.y) > 0.5, vec3(0.0, 0.0, -front * normal.y), vec3(0.0, 1.0, 0.0))
        right = cross(up, normal) * front
        mapping = Mapping(0.5 + 0.5 * dot(unit_point, right), 0.5 + 0.5 * dot(unit_point, up), right * 2.0, up * 2.0)
    elif step.kind == TAPER:
        mapping = cone_mapping(step.cone, unit_point, vec3(0.0, 0.0, front), front)
    else:
        return flat
    return Mapping(mapping.u, mapping.v, mapping.along_u * half, mapping.along_v * half)
