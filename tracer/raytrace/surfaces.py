"""From a hit to the surface there: its point, normal and material."""

from typing import Any

from tracer.compute.across import any_lane, first_lane
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, Int, Mask, copysign, inverse_sqrt, maximum, splat, where
from tracer.compute.tables import F32, Int32, Record, Table
from tracer.compute.vec3 import Vec3, dot, largest_component, length, normalize, vec3
from tracer.raytrace.cones import cone_normal
from tracer.raytrace.mappings import shape_mapping, triangle_mapping
from tracer.raytrace.rays import (
    CONE,
    KIND_BITS,
    KIND_MASK,
    NOTHING,
    ROUNDING,
    SOLID_FACE,
    SPHERE,
    TRIANGLE,
    Hit,
    Ray,
    map_direction,
    map_point,
    point_at,
    uncertainty,
    unmap_normal,
)
from tracer.raytrace.solids import own_normal
from tracer.raytrace.triangles import TriangleRow, edges, gradients
from tracer.raytrace.world import ABSENT, Extras, Part, World
from tracer.shading.materials import NO_TEXTURE, Surface, apply_material
from tracer.shading.patterns import Mapping, paint_checker, paint_textures, slanted


class Contact(Record):
    """A Surface, and what the rays that leave it need."""

    surface: Surface
    face_normal: Vec3  # of the true geometry, on the side that the ray came from
    margin: Float  # A ray that starts this far off the surface won't hit it again by rounding.
    size: F32  # of the smallest primitive, roughly
    part: Int
    usual_material: Int32  # what lanes have until they are given another
    sole: Int32  # the primitive that every ray hit, if rays that leave it can't meet it again; or else NOTHING

    # Set only when there are extras.
    from_outside: Float  # above 0 if the ray enters a solid here, below 0 if it leaves, 0 if that isn't known
    lift: Vec3  # from a flat triangle to the smooth surface that it stands for, so that it doesn't shadow itself
    shares: Vec3  # of the corners, in the triangle that is being looked at
    uv: Vec3
    along_u: Vec3
    along_v: Vec3


@inline
def find_surface(
    contact: Contact, world: World, extras: Extras | None, ray: Ray, hit: Hit, blur: Float, one_sample: bool
) -> None:
    """Fills in `contact`. `blur` is a pixel's width at the hit, and `one_sample` that it gets no other.

    A packet seldom hits many different primitives, so each is looked at once, for all its lanes: no gathers.
    """
    surface, found = contact.surface, hit.primitive != NOTHING
    t = where(found, hit.t, 0.0)
    surface.point, contact.margin = point_at(ray, t), uncertainty(ray, t)
    contact.size = 1e30
    if extras is not None:
        surface.normal = contact.lift = vec3(0.0, 0.0, 0.0)
    # The first primitive is given every lane, so that a packet which hits only one needs no blending.
    contact.sole = hit.primitive[first_lane(found)]
    waiting = found & ~_take_primitive(contact, world, extras, hit, first_lane(found), True)
    while any_lane(waiting):
        contact.sole = NOTHING
        waiting &= ~_take_primitive(contact, world, extras, hit, first_lane(waiting), False)

    facing = -dot(contact.face_normal, ray.direction)
    if contact.sole & KIND_MASK == TRIANGLE or any_lane(found & (facing < 0.0)):
        contact.sole = NOTHING  # Its partner, or its own far side, may be in the way.
    shrink = inverse_sqrt(maximum(dot(contact.face_normal, contact.face_normal), 1e-36))
    contact.face_normal *= copysign(shrink, facing)
    if extras is None:
        surface.normal = contact.face_normal
    else:
        _finish(contact, world, extras, found, facing * shrink, blur, one_sample)


@inline
def _take_primitive(contact: Contact, world: World, extras: Extras | None, hit: Hit, lane: int, first: bool) -> Mask:
    """Fills in the lanes that hit what this one did, and gives them."""
    surface, primitive = contact.surface, hit.primitive[lane]
    same = hit.primitive == primitive
    if extras is None:
        outward, size, number = _basic_geometry(world, primitive, surface.point)
    else:
        same &= hit.instance == hit.instance[lane]
        outward, size, number = _geometry(contact, world, extras, primitive, hit.instance[lane], same)
    part, lanes = world.parts[number], splat(True) if first else same
    contact.face_normal, contact.part = where(lanes, outward, contact.face_normal), where(lanes, number, contact.part)
    contact.size = min(size[0], contact.size)
    if first:
        contact.usual_material = NOTHING if part.colors != ABSENT else part.material
    if first or part.material != contact.usual_material:
        apply_material(surface, world.materials[part.material], lanes, extras)
    if part.colors != ABSENT:
        surface.color = where(lanes, _own_color(contact, world, extras, part, primitive), surface.color)
    return same


@inline
def _basic_geometry(world: World, primitive: int, point: Vec3) -> tuple[Vec3, Float, int]:
    """A normal of any length, the primitive's size, and its part."""
    kind, index = primitive & KIND_MASK, primitive >> KIND_BITS
    if kind == SPHERE:
        sphere = world.spheres[index]
        return point - sphere.center, splat(sphere.radius), sphere.part
    if kind == TRIANGLE:
        triangle = world.triangles[index]
        return triangle.plane.normal, largest_component(abs(edges(triangle)[0])), triangle.plane.part
    return world.planes[index].normal, splat(1e30), world.planes[index].part


@inline
def _own_color(contact: Contact, world: World, extras: Extras | None, part: Part, primitive: int) -> Vec3:
    row = (primitive >> KIND_BITS) - part.first
    if extras is not None:  # noqa: SIM102 (Numba prunes only a bare test for None)
        if primitive & KIND_MASK == TRIANGLE:
            return _blend(world.colors, part.colors + 3 * row, contact.shares)
    return world.colors[part.colors + row]


@inline
def _blend(corners: Table[Any], first: int, shares: Vec3) -> Vec3:
    return corners[first] * shares.x + corners[first + 1] * shares.y + corners[first + 2] * shares.z


@function
def _geometry(
    contact: Contact, world: World, extras: Extras, primitive: int, instance: int, lanes: Mask
) -> tuple[Vec3, Float, int]:
    """As `_basic_geometry`, for any primitive; also notes smooth normals and texture coordinates in `contact`."""
    kind, index, point = primitive & KIND_MASK, primitive >> KIND_BITS, contact.surface.point
    if instance != NOTHING:
        point = map_point(extras.instances[instance].to_model, point)
    if kind == CONE:
        cone = extras.cones[index]
        outward, size, part = cone_normal(cone, point), splat(cone.length), cone.part
    elif kind == SOLID_FACE:
        step = extras.steps[index]
        outward = unmap_normal(step.to_own, own_normal(step, map_point(step.to_own, point))) * step.outward
        size, part = 1.0 / length(step.to_own.y), step.part
        contact.margin += where(lanes, largest_component(abs(step.to_own.shift)) * size * ROUNDING, 0.0)
    else:
        outward, size, part = _basic_geometry(world, primitive, point)
    if instance != NOTHING:
        part = extras.instances[instance].part
    row = world.parts[part]

    normal = lift = vec3(0.0, 0.0, 0.0)
    mapping = Mapping(size, size, normal, normal)
    if kind == TRIANGLE:
        if max(row.normals, row.colors, row.uvs) != ABSENT:
            normal, lift, mapping = _interpolate(contact, world.triangles[index], extras, row, index - row.first, point)
    elif row.frame != ABSENT:
        mapping = shape_mapping(world, extras, extras.frames[row.frame], primitive, point)
    along_u, along_v = mapping.along_u, mapping.along_v
    if instance != NOTHING:
        to_model, from_model = extras.instances[instance].to_model, extras.instances[instance].from_model
        outward, normal = unmap_normal(to_model, normalize(outward)), unmap_normal(to_model, normal)
        lift, along_u = map_direction(from_model, lift), map_direction(from_model, along_u)
        along_v, size = map_direction(from_model, along_v), size * length(from_model.x)
        rounded = map_direction(from_model, vec3(1.0, 1.0, 1.0) * largest_component(abs(point)))
        contact.margin += where(lanes, largest_component(abs(rounded) + abs(from_model.shift)) * ROUNDING, 0.0)
    contact.surface.normal, contact.lift = (
        where(lanes, normal, contact.surface.normal),
        where(lanes, lift, contact.lift),
    )
    if row.frame != ABSENT:
        contact.uv = where(lanes, vec3(mapping.u, mapping.v, 0.0), contact.uv)
        contact.along_u, contact.along_v = (
            where(lanes, along_u, contact.along_u),
            where(lanes, along_v, contact.along_v),
        )
    return outward, size, part


@inline
def _interpolate(
    contact: Contact, triangle: TriangleRow, extras: Extras, part: Part, face: int, point: Vec3
) -> tuple[Vec3, Vec3, Mapping]:
    """The smooth normal, the lift and the mapping at a point of a triangle."""
    toward_b, toward_c = gradients(triangle)
    corners = triangle.corners
    b, c = dot(point - corners[0], toward_b), dot(point - corners[0], toward_c)
    contact.shares = shares = vec3(1.0 - b - c, b, c)
    normal = lift = vec3(0.0, 0.0, 0.0)
    mapping = Mapping(b, c, normal, normal)
    if part.normals != ABSENT:
        first = part.normals + 3 * face
        normal = _blend(extras.normals, first, shares)
        # Hanika, "Hacking the Shadow Terminator" (2021): move toward the three corners' tangent planes.
        lift = extras.normals[first] * (shares.x * dot(corners[0] - point, extras.normals[first]))
        lift += extras.normals[first + 1] * (shares.y * dot(corners[1] - point, extras.normals[first + 1]))
        lift += extras.normals[first + 2] * (shares.z * dot(corners[2] - point, extras.normals[first + 2]))
    if part.uvs != ABSENT:
        mapping = triangle_mapping(triangle, extras.uvs, part.uvs + 3 * face, b, c)
    return normal, lift, mapping


@function
def _finish(
    contact: Contact, world: World, extras: Extras, found: Mask, facing: Float, blur: Float, one_sample: bool
) -> None:
    """Settles the shading normal, and paints each part's patterns."""
    surface, face_normal = contact.surface, contact.face_normal
    agreement = dot(surface.normal, face_normal)
    surface.normal = normalize(where(abs(agreement) > 0.0, surface.normal * (1.0 / agreement), face_normal))
    contact.lift = face_normal * maximum(dot(contact.lift, face_normal), 0.0)
    contact.from_outside = facing
    while any_lane(found):
        number = contact.part[first_lane(found)]
        lanes, part = found & (contact.part == number), world.parts[number]
        found &= ~lanes
        contact.from_outside = where(lanes, facing * part.outward, contact.from_outside)
        if part.frame == ABSENT:
            continue
        material, frame = world.materials[part.material], extras.frames[part.frame]
        if material.checker_size:
            normal = normalize(unmap_normal(frame.from_checker, face_normal))
            cell, own_blur = map_point(frame.to_checker, surface.point), blur * length(frame.to_checker.x)
            paint_checker(surface, material, lanes, cell, normal, slanted(own_blur, facing, False))
        if max(material.texture, material.normal_map) != NO_TEXTURE:
            mapping = Mapping(contact.uv.x, contact.uv.y, contact.along_u, contact.along_v)
            paint_textures(surface, extras.textures, material, lanes, mapping, slanted(blur, facing, one_sample))
