"""Notes that the kernel takes about lane 0 while a pixel is being explained. explain.py puts them into words."""

from typing import Any

from tracer.compute.across import lane_index
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float
from tracer.compute.memory import window
from tracer.compute.vec3 import Vec3, dot, vec3
from tracer.raytrace.rays import NOTHING, Hit, Ray
from tracer.raytrace.shadows import unshadowed
from tracer.raytrace.surfaces import Contact
from tracer.raytrace.tracing import AMBIENT, BLEND, HIT, LIGHT, MISS, RAY, Rules, Sample
from tracer.raytrace.world import Extras
from tracer.shading.illumination import arriving, compute_lighting, toward_light
from tracer.shading.materials import Surface


@function
def _write(rules: Rules, sample: Sample, kind: int, number: int, other: int, a: Vec3, b: Vec3, c: Vec3) -> None:
    if sample.events < len(rules.events):
        event = rules.events[sample.events]
        event.kind, event.number, event.other, event.a, event.b, event.c = kind, number, other, a, b, c
    sample.events += 1


@inline
def _note(
    extras: Extras | None, rules: Rules, sample: Sample, kind: int, number: int, other: int, a: Vec3, b: Vec3, c: Vec3
) -> None:
    if extras is not None:  # noqa: SIM102 (Numba prunes only a bare test for None)
        if len(rules.events):
            _write(rules, sample, kind, int(number), int(other), a, b, c)


@inline
def ray(extras: Extras | None, rules: Rules, sample: Sample, kind: int, bounces: int, ray: Ray, weight: Vec3) -> None:
    _note(extras, rules, sample, RAY, kind, bounces, ray.origin, ray.direction, weight)


@inline
def miss(extras: Extras | None, rules: Rules, sample: Sample, color: Vec3) -> None:
    _note(extras, rules, sample, MISS, 0, 0, color, color, color)


@inline
def hit(extras: Extras | None, rules: Rules, sample: Sample, hit: Hit, contact: Contact) -> None:
    surface, part, primitive = contact.surface, int(contact.part[0]), int(hit.primitive[0])
    _note(extras, rules, sample, HIT, part, primitive, surface.point, surface.normal, surface.color)


@inline
def blend(extras: Extras | None, rules: Rules, sample: Sample, contact: Contact, local: Vec3, mirror: Float) -> None:
    if extras is not None:
        shares = vec3(mirror, contact.surface.transparency, 0.0)
        _note(extras, rules, sample, BLEND, 0, 0, local, shares, contact.surface.emission)


@inline
def lights(extras: Extras | None, context: Any, surface: Surface, mirrored: Vec3, ambient: Vec3) -> None:
    if extras is not None:  # noqa: SIM102
        if len(context[2].events):
            _each_light(context, surface, mirrored, ambient)


@function
def _each_light(context: Any, surface: Surface, mirrored: Vec3, ambient: Vec3) -> None:
    """Has `compute_lighting` take the lights one at a time."""
    world, extras, rules, sample, every, origin, departure = context
    _write(rules, sample, AMBIENT, 0, 0, ambient, ambient, ambient)
    for index in range(len(every)):
        one, sample.blocker = window(every, index, 1), NOTHING
        alone = world, extras, rules, sample, one, origin, departure
        diffuse, specular = compute_lighting(one, surface, mirrored, lane_index() == 0, unshadowed, alone)
        to_light, distance = toward_light(every[index], surface.point)
        angles = vec3(dot(surface.normal, to_light), arriving(every[index], to_light, distance), 0.0)
        _write(rules, sample, LIGHT, sample.blocker, sample.blocker_instance, diffuse, specular, angles)
