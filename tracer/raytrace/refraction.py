"""Refraction (the book's chapter 5): Snell's law, total internal reflection, Fresnel's terms, and nested media."""

from typing import Annotated

from tracer.compute.across import any_lane, first_lane
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, Int, Mask, maximum, splat, sqrt, where
from tracer.compute.tables import Int32, Record, Table
from tracer.compute.vec3 import Vec3, dot, normalize
from tracer.raytrace.surfaces import Contact
from tracer.raytrace.world import Extras, World
from tracer.shading.illumination import fresnel_share

AIR = 0
MOST_NESTED = 8


class Media(Record):
    """What a ray is inside, the last entered first."""

    inside: Annotated[Table[Int], MOST_NESTED]


@inline
def start_in(media: Media, around: Table[Int32]) -> None:
    for level in range(MOST_NESTED):
        media.inside[level] = around[level] if level < len(around) else AIR


@inline
def _cross_boundary(before: Media, after: Media, medium: Int, from_outside: Float) -> Int:
    """Sets `after`, and gives the medium that the ray is in as it arrives."""
    known = splat(False)
    for level in range(MOST_NESTED):
        known |= before.inside[level] == medium
    # A mesh may be wound any way, so a ray leaves it if it has entered it.
    leaving = where(from_outside == 0.0, known, from_outside < 0.0)
    removed = splat(False)
    for level in range(MOST_NESTED):
        removed |= before.inside[level] == medium
        deeper = before.inside[level + 1] if level + 1 < MOST_NESTED else splat(AIR)
        pushed = before.inside[level - 1] if level else medium
        after.inside[level] = where(leaving, where(removed, deeper, before.inside[level]), pushed)
    return where(leaving & ~known, medium, before.inside[0])  # The eye can start inside.


@function
def refract_ray(
    world: World, extras: Extras, contact: Contact, direction: Vec3, found: Mask, before: Media, after: Media
) -> Vec3:
    """The direction beyond the surface. Light that is reflected instead goes into the surface's `reflective`."""
    surface, medium = contact.surface, splat(AIR)
    while any_lane(found):
        part = contact.part[first_lane(found)]
        medium, found = where(contact.part == part, world.parts[part].medium, medium), found & (contact.part != part)
    arriving_in = _cross_boundary(before, after, medium, contact.from_outside)
    beyond = where(medium == AIR, surface.refractive_index, extras.refractive_indices[after.inside[0]])
    ratio = extras.refractive_indices[where(medium == AIR, before.inside[0], arriving_in)] / beyond

    normal = where(dot(direction, surface.normal) < 0.0, surface.normal, contact.face_normal)
    cos_in = -dot(direction, normal)
    cos_out_squared = 1.0 - ratio * ratio * (1.0 - cos_in * cos_in)
    cos_out, trapped = sqrt(maximum(cos_out_squared, 0.0)), cos_out_squared <= 0.0

    turned_back = where(
        trapped, maximum(surface.transparency, surface.fresnel), fresnel_share(ratio, cos_in, cos_out) * surface.fresnel
    )
    surface.reflective += (1.0 - surface.reflective) * turned_back
    surface.transparency = where(trapped, 0.0, surface.transparency)
    return normalize(direction * ratio + normal * (ratio * cos_in - cos_out))
