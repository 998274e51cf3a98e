"""What a ray hits: the book's ClosestIntersection."""

from typing import Any

from tracer.compute.across import any_lane, greatest
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, Int, Mask, float_bits, splat, where
from tracer.compute.memory import prefetch, window
from tracer.compute.tables import local
from tracer.compute.vec3 import length
from tracer.raytrace.cones import intersect_cone, passes_near
from tracer.raytrace.families import Departure
from tracer.raytrace.rays import (
    CONE,
    KIND_BITS,
    KIND_MASK,
    NOTHING,
    OFF,
    SOLID,
    SPHERE,
    TRIANGLE,
    Hit,
    Ray,
    map_direction,
    map_point,
    uncertainty,
)
from tracer.raytrace.shortlists import INSTANCE_TREE, MAIN_TREE, TOO_MANY, Shortlist
from tracer.raytrace.solids import intersect_solid
from tracer.raytrace.spheres import intersect_sphere
from tracer.raytrace.traversal import APART, Walk, next_candidates, skip_to, start_walk, without_repeats
from tracer.raytrace.triangles import TriangleRow, cross_section, intersect_pair, intersect_plane, reaches_plane
from tracer.raytrace.world import Extras, World

# Glass counts as this many uncertainties farther than it is. A floor that it rests on is then seen through it,
# rather than stepped over by the refracted ray.
_GLASS_HANDICAP = 8.0
_CACHED_TRIANGLES = 1 << 17  # More than about this many have to come from main memory.


@inline
def closest_intersection(
    world: World, extras: Extras | None, among: Shortlist, ray: Ray, reach: Float, departure: Departure
) -> Hit:
    """The nearest hit within `reach`."""
    return _search(world, extras, among, ray, reach, departure, False)


@inline
def any_intersection(
    world: World, extras: Extras | None, among: Shortlist, ray: Ray, reach: Float, departure: Departure
) -> Hit:
    """Some opaque primitive within `reach`, whichever is found first."""
    return _search(world, extras, among, ray, reach, departure, True)


@inline
def _no_hit(reach: Float) -> Hit:
    return Hit(reach, reach, splat(NOTHING), splat(NOTHING), splat(False))


@inline
def _search(
    world: World, extras: Extras | None, among: Shortlist, ray: Ray, reach: Float, departure: Departure, any_hit: bool
) -> Hit:
    if among.count == TOO_MANY:
        hit = _search_tree(world, extras, MAIN_TREE, among, ray, reach, departure.nearby, any_hit)
    else:
        hit = _no_hit(reach)
        for index in range(among.count):
            if among.primitives[index] == departure.leaving:
                continue
            touched, t, primitive, part = _intersect(world, extras, None, among.primitives[index], ray, hit.reach)
            if touched:
                hit = _keep_closer(hit, ray, t, primitive, NOTHING, _is_glass(world, extras, part), any_hit)
    if extras is not None:  # noqa: SIM102 (Numba prunes only a bare test for None)
        if len(extras.instances):
            return _search_instances(world, extras, ray, hit, departure.nearby, any_hit)
    return hit


@function
def _search_tree(
    world: World,
    extras: Extras | None,
    root: int,
    among: Shortlist,
    ray: Ray,
    reach: Float,
    nearby: float,
    any_hit: bool,
) -> Hit:
    hit, walk, across = _no_hit(reach), local(Walk), cross_section(ray)
    start_walk(walk, root, ray, reach, nearby)
    if among.node_count:
        skip_to(walk, world.forest, among)
    while True:
        count = next_candidates(walk, world.forest, ray, hit.reach)
        if not count:
            return hit
        count = without_repeats(walk, count)
        for index in range(count if len(world.triangles) > _CACHED_TRIANGLES else 0):
            prefetch(world.triangles, ~walk.candidates[index] >> KIND_BITS)
            prefetch(world.triangles, (~walk.candidates[index] >> KIND_BITS) + 1)
        for index in range(count - 1, -1, -1):
            touched, t, primitive, part = _intersect(world, extras, across, ~walk.candidates[index], ray, hit.reach)
            if touched:
                glass = _is_glass(world, extras, part) & (root == MAIN_TREE)
                hit = _keep_closer(hit, ray, t, primitive, NOTHING, glass, any_hit)


@function
def _search_instances(world: World, extras: Extras, ray: Ray, hit: Hit, nearby: float, any_hit: bool) -> Hit:
    """Each instance that the rays come near has them moved into its model's space."""
    walk = local(Walk)
    start_walk(walk, INSTANCE_TREE, ray, hit.reach, nearby)
    while True:
        count = next_candidates(walk, world.forest, ray, hit.reach)
        if not count:
            return hit
        for index in range(without_repeats(walk, count)):
            number = ~walk.candidates[index] >> KIND_BITS
            instance = extras.instances[number]
            direction = map_direction(instance.to_model, ray.direction)
            stretch = length(direction)
            moved = Ray(map_point(instance.to_model, ray.origin), direction * (1.0 / stretch))
            inner_nearby = APART if nearby == APART else nearby * greatest(where(hit.reach > 0.0, stretch, 0.0))
            inner_reach, whole = hit.reach * stretch, world.everything
            inner = _search_tree(world, extras, instance.root, whole, moved, inner_reach, inner_nearby, any_hit)
            t = where(inner.primitive != NOTHING, inner.t / stretch, OFF)
            hit = _keep_closer(hit, ray, t, inner.primitive, number, _is_glass(world, extras, instance.part), any_hit)


@inline
def _intersect(world: World, extras: Extras | None, across: Any, number: int, ray: Ray, reach: Float) -> Any:
    """Whether any ray may hit this primitive; each ray's t and what it hits there; and the primitive's part."""
    kind, index, primitive = number & KIND_MASK, number >> KIND_BITS, splat(number)
    if kind == SPHERE:
        touched, t = intersect_sphere(world.spheres[index], ray, reach)
        return touched, t, primitive, world.spheres[index].part
    if kind == TRIANGLE:
        triangle = world.triangles[index]
        partner, part = world.triangles[index + triangle.partner], triangle.plane.part
        if across is None:
            if not any_lane(reaches_plane(triangle.plane, ray, reach) | reaches_plane(partner.plane, ray, reach)):
                return False, reach, primitive, part
            t, partners = _intersect_lone_pair(triangle, partner, ray)
        else:  # Whether a candidate from the tree is hit is too hard to guess for an early test to pay.
            t, partners = intersect_pair(triangle, partner, ray, across)
        return True, t, where(partners, number + (triangle.partner << KIND_BITS), number), part
    if extras is not None:
        if kind == CONE:
            cone = extras.cones[index]
            if not any_lane(passes_near(cone, ray) & (reach > 0.0)):
                return False, reach, primitive, cone.part
            touched, t = intersect_cone(cone, ray)
            return touched, t, primitive, cone.part
        if kind == SOLID:
            solid = extras.solids[index]
            t, face = intersect_solid(window(extras.steps, solid.first_step, solid.steps), solid.first_step, ray, reach)
            return any_lane(face != NOTHING), where(face != NOTHING, t, OFF), face, solid.part
    plane = world.planes[index]
    if not any_lane(reaches_plane(plane, ray, reach)):
        return False, reach, primitive, plane.part
    return True, intersect_plane(plane, ray), primitive, plane.part


@function
def _intersect_lone_pair(triangle: TriangleRow, partner: TriangleRow, ray: Ray) -> tuple[Float, Mask]:
    return intersect_pair(triangle, partner, ray, cross_section(ray))


@inline
def _is_glass(world: World, extras: Extras | None, part: int) -> bool:
    if extras is None:
        return False
    return extras.has_glass and world.parts[part].medium != 0


@inline
def _keep_closer(hit: Hit, ray: Ray, t: Float, primitive: Int, instance: int, glass: bool, any_hit: bool) -> Hit:
    rank = t + _GLASS_HANDICAP * uncertainty(ray, t) if glass else t
    # Positive floats sort as their bits do. One less makes the earlier of two primitives win a tie, as in the book.
    closer = (t > 0.0) & (float_bits(rank) - (primitive < hit.primitive) < float_bits(hit.reach))
    if any_hit and glass:
        return Hit(hit.reach, hit.t, hit.primitive, hit.instance, hit.passed_glass | closer)
    return Hit(
        where(closer, splat(OFF) if any_hit else rank, hit.reach),
        where(closer, t, hit.t),
        where(closer, primitive, hit.primitive),
        where(closer, instance, hit.instance),
        hit.passed_glass,
    )
