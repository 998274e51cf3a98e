"""Shadows (the book's chapter 4): hard, soft, tinted by glass, and from the ambient light."""

from typing import Any

from tracer.compute.across import any_lane, count_lanes
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, Mask, float_bits, minimum, splat, sqrt, where
from tracer.compute.sampling import on_disc, pixel_seed, scramble, shifted_lattice
from tracer.compute.tables import local
from tracer.compute.vec3 import Vec3, largest_component, length, normalize, perpendiculars, vec3
from tracer.raytrace.families import Departure, shortlist_for
from tracer.raytrace.rays import NOTHING, OFF, Ray, uncertainty
from tracer.raytrace.search import any_intersection, closest_intersection
from tracer.raytrace.surfaces import Contact, find_surface
from tracer.raytrace.tracing import OCCLUSION_RAYS, SHADOW_RAYS, Rules, Sample
from tracer.raytrace.traversal import APART
from tracer.raytrace.world import Extras, World
from tracer.scene.space import FAR
from tracer.shading.lights import LightRow

_MOST_PANES = 256  # of glass, that one shadow ray is followed through


@inline
def unshadowed(context: Any, index: int, to_light: Vec3, distance: Float, lit: Mask) -> Vec3:
    """The share of each colour of a light that reaches the surface."""
    world, extras, rules, sample, lights, origin, departure = context
    departure = Departure(departure.family + 1 + index, departure.leaving, departure.nearby)
    return _unshadowed(world, extras, rules, sample, lights[index], Ray(origin, to_light), distance, lit, departure)


@inline
def _unshadowed(
    world: World,
    extras: Extras | None,
    rules: Rules,
    sample: Sample,
    light: LightRow,
    ray: Ray,
    distance: Float,
    lit: Mask,
    departure: Departure,
) -> Vec3:
    if not light.casts_shadows:
        return vec3(1.0, 1.0, 1.0)
    if extras is None:
        return _transmitted(world, extras, sample, ray, distance, lit, departure)
    return _disc_seen(world, extras, rules, sample, light, ray, distance, lit, departure)


@inline
def _transmitted(
    world: World, extras: Extras | None, sample: Sample, ray: Ray, distance: Float, lit: Mask, departure: Departure
) -> Vec3:
    sample.counts[SHADOW_RAYS] += count_lanes(lit)
    # A light that lies in a surface, such as a ceiling, is not behind it.
    reach = where(lit, distance - 4.0 * uncertainty(ray, distance), OFF)
    among = shortlist_for(sample.families, world, departure, ray, reach)
    hit = any_intersection(world, extras, among, ray, reach, departure)
    share = where(hit.primitive == NOTHING, 1.0, 0.0)
    if extras is None:
        return vec3(share, share, share)
    if hit.primitive[0] != NOTHING:
        sample.blocker, sample.blocker_instance = hit.primitive[0], hit.instance[0]
    tinted = hit.passed_glass & (hit.primitive == NOTHING)
    if any_lane(tinted):
        return _through_glass(world, extras, ray, where(tinted, reach, OFF), departure) * share
    return vec3(share, share, share)


@function
def _through_glass(world: World, extras: Extras, ray: Ray, reach: Float, departure: Departure) -> Vec3:
    """Each surface on the way takes its share of the light. The ray is not bent, so there are no caustics."""
    share, contact = vec3(1.0, 1.0, 1.0), local(Contact)
    for _ in range(_MOST_PANES):
        hit = closest_intersection(world, extras, world.everything, ray, reach, departure)
        found = hit.primitive != NOTHING
        if not any_lane(found):
            break
        find_surface(contact, world, extras, ray, hit, splat(0.0), False)
        surface = contact.surface
        share = where(found, share * surface.color * (surface.transparency * (1.0 - surface.reflective)), share)
        reach = where(found & (largest_component(share) > 1e-3), reach - hit.t, OFF)
        ray = Ray(surface.point - contact.face_normal * contact.margin, ray.direction)
    return share


@function
def _disc_seen(
    world: World,
    extras: Extras,
    rules: Rules,
    sample: Sample,
    light: LightRow,
    ray: Ray,
    distance: Float,
    lit: Mask,
    departure: Departure,
) -> Vec3:
    """A light with a radius is a disc that faces the surface; one without is a disc of one point."""
    if not light.radius:
        return _transmitted(world, extras, sample, ray, distance, lit, departure)
    count = (light.samples + rules.sharing - 1) // rules.sharing
    seed = scramble(pixel_seed(sample.x, sample.y) + float_bits(light.position.x + light.position.z * 0.37))
    across, up = perpendiculars(ray.direction)
    spread = splat(light.radius) if light.is_directional else light.radius / distance
    share = vec3(0.0, 0.0, 0.0)
    for step in range(count):
        u, v = shifted_lattice(sample.index + step * rules.samples, count * rules.samples, seed)
        x, y = on_disc(u, v)
        direction = ray.direction + (across * x + up * y) * spread
        stretch = length(direction)
        toward = Ray(ray.origin, direction * (1.0 / stretch))
        share += _transmitted(world, extras, sample, toward, minimum(distance * stretch, FAR), lit, departure)
    return share * (1.0 / count)


@function
def open_sky(
    world: World,
    extras: Extras | None,
    rules: Rules,
    sample: Sample,
    origin: Vec3,
    normal: Vec3,
    lanes: Mask,
    leaving: int,
) -> Float:
    """Ambient occlusion: the share of the sky that a point sees, with each direction weighted by its cosine."""
    count = (rules.occlusion + rules.sharing - 1) // rules.sharing
    sample.counts[OCCLUSION_RAYS] += count * count_lanes(lanes)
    seed, reach = pixel_seed(sample.x, sample.y), where(lanes, rules.occlusion_reach, OFF)
    across, up = perpendiculars(normal)
    escaped, scattered = splat(0.0), Departure(0, leaving, APART)
    for step in range(count):
        u, v = shifted_lattice(sample.index + step * rules.samples, count * rules.samples, seed)
        x, y = on_disc(u, v)
        direction = normalize(across * x + up * y + normal * sqrt(1.0 - u))
        hit = any_intersection(world, extras, world.for_scattered_rays, Ray(origin, direction), reach, scattered)
        escaped += hit.primitive == NOTHING
    return escaped * (1.0 / count)
