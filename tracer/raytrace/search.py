"""What a ray hits: the book's ClosestIntersection."""

from typing import Any

from tracer.compute.across import any_lane, greatest
from tracer.compute.jit import function, inline
from tracer.compute.lanes import WIDTH, Float, Int, float_bits, splat, where
from tracer.compute.memory import copy, window
from tracer.compute.tables import local
from tracer.compute.vec3 import length
from tracer.raytrace.cones import intersect_cone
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
from tracer.raytrace.solids import intersect_solid
from tracer.raytrace.spheres import intersect_sphere
from tracer.raytrace.traversal import APART, Walk, next_candidates, start_walk
from tracer.raytrace.triangles import TriangleRow, cross_section, intersect_plane, intersect_triangle
from tracer.raytrace.world import FEW, INSTANCE_TREE, MAIN_TREE, TOO_MANY, Extras, Shortlist, World
from tracer.scene.space import FAR

# Glass counts as this many uncertainties farther than it is. A floor that it rests on is then seen through it,
# rather than stepped over by the refracted ray.
_GLASS_HANDICAP = 8.0


@inline
def closest_intersection(
    world: World, extras: Extras | None, among: Shortlist, ray: Ray, reach: Float, nearby: float
) -> Hit:
    """The nearest hit within `reach`. `nearby` only guides the search: see `start_walk`."""
    return _search(world, extras, among, ray, reach, nearby, False)


@inline
def any_intersection(
    world: World, extras: Extras | None, among: Shortlist, ray: Ray, reach: Float, nearby: float
) -> Hit:
    """Some opaque primitive within `reach`, whichever is found first."""
    return _search(world, extras, among, ray, reach, nearby, True)


@function
def draw_up_shortlist(shortlist: Shortlist, world: World, outermost: Ray, bounded: bool) -> None:
    """For rays that, if `bounded`, lie between these, whose directions needn't have a length of 1."""
    walk, reach, listed, shortlist.skipped = local(Walk), splat(FAR), 0, NOTHING
    start_walk(walk, MAIN_TREE, outermost, reach, FAR)
    while bounded and walk.wide and _is_one_beam(walk) and listed <= FEW:
        for index in range(next_candidates(walk, world.forest, outermost, reach)):
            if listed < FEW:
                shortlist.primitives[listed] = ~walk.candidates[index]
            listed += 1
        if listed <= FEW and not walk.wide and _is_one_beam(walk):
            shortlist.count = listed
            return
    shortlist.count = world.everything.count
    copy(shortlist.primitives, 0, world.everything.primitives, 0, FEW)


@inline
def _is_one_beam(walk: Walk) -> bool:
    return walk.beams[0].members == (1 << WIDTH) - 1


@inline
def _no_hit(reach: Float) -> Hit:
    return Hit(reach, reach, splat(NOTHING), splat(NOTHING), splat(False))


@inline
def _search(
    world: World, extras: Extras | None, among: Shortlist, ray: Ray, reach: Float, nearby: float, any_hit: bool
) -> Hit:
    if among.count == TOO_MANY:
        hit = _search_tree(world, extras, MAIN_TREE, ray, reach, nearby, any_hit)
    else:
        hit = _no_hit(reach)
        for index in range(among.count):
            if among.primitives[index] == among.skipped:
                continue
            touched, t, primitive, part = _intersect(world, extras, None, among.primitives[index], ray, hit.reach)
            if touched:
                hit = _keep_closer(hit, ray, t, primitive, NOTHING, _is_glass(world, extras, part), any_hit)
    if extras is not None:  # noqa: SIM102 (Numba prunes only a bare test for None)
        if len(extras.instances):
            return _search_instances(world, extras, ray, hit, nearby, any_hit)
    return hit


@function
def _search_tree(
    world: World, extras: Extras | None, root: int, ray: Ray, reach: Float, nearby: float, any_hit: bool
) -> Hit:
    hit, walk, across = _no_hit(reach), local(Walk), cross_section(ray)
    start_walk(walk, root, ray, reach, nearby)
    while True:
        count = next_candidates(walk, world.forest, ray, hit.reach)
        if not count:
            return hit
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
        for index in range(count):
            number = ~walk.candidates[index] >> KIND_BITS
            instance = extras.instances[number]
            direction = map_direction(instance.to_model, ray.direction)
            stretch = length(direction)
            moved = Ray(map_point(instance.to_model, ray.origin), direction * (1.0 / stretch))
            inner_nearby = APART if nearby == APART else nearby * greatest(where(hit.reach > 0.0, stretch, 0.0))
            inner = _search_tree(world, extras, instance.root, moved, hit.reach * stretch, inner_nearby, any_hit)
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
        if across is None:
            touched, t = _intersect_lone_triangle(world.triangles[index], ray, reach)
        else:
            touched, t = intersect_triangle(world.triangles[index], ray, across, reach)
        return touched, t, primitive, world.triangles[index].plane.part
    if extras is not None:
        if kind == CONE:
            touched, t = intersect_cone(extras.cones[index], ray)
            return touched, t, primitive, extras.cones[index].part
        if kind == SOLID:
            solid = extras.solids[index]
            t, face = intersect_solid(window(extras.steps, solid.first_step, solid.steps), solid.first_step, ray, reach)
            return any_lane(face != NOTHING), where(face != NOTHING, t, OFF), face, solid.part
    touched, t = intersect_plane(world.planes[index], ray, reach)
    return touched, t, primitive, world.planes[index].part


@function
def _intersect_lone_triangle(triangle: TriangleRow, ray: Ray, reach: Float) -> tuple[bool, Float]:
    return intersect_triangle(triangle, ray, cross_section(ray), reach)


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
