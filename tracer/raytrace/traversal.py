"""Walking the BVH with a packet of rays, to find the primitives that are worth testing.

Rays that start close together and run the same way are bundled into a beam, which is tested against all eight children
of a node at once (interval arithmetic: Boulos, Wald and Shirley, 2006). A ray with no companions is a beam of no
width, so the same loop serves sharp shadows and scattered occlusion rays. The beams take their steps in turn and with
no branches, which lets the processor overlap them.
"""

from typing import Annotated

import numpy as np

from tracer.compute.across import (
    count_lanes,
    from_bits,
    greatest,
    lane_index,
    lane_index8,
    least,
    lowest_bit,
    permute,
    to_bits,
)
from tracer.compute.jit import function, inline
from tracer.compute.lanes import WIDTH, Float, Int, Mask, maximum, minimum, splat, splat8, where
from tracer.compute.memory import load8, store
from tracer.compute.tables import F32, U8, Int32, Int64, Record, Table
from tracer.compute.vec3 import Vec3, dot, largest_component, vec3
from tracer.raytrace.bvh import CHILDREN, STACK, Node
from tracer.raytrace.rays import OFF, ROUNDING, Ray

APART = -1.0  # as `nearby`: every ray goes alone
_SAME_WAY = 0.995  # the least cosine between a beam's first ray and another
_WORK_PER_RAY = 16  # When beams have done more steps and tests than this, their rays start again alone.


class Forest(Record):
    nodes: Table[Node]
    true_lanes: Table[U8]  # for each set of 8 bits, the places of its ones


TRUE_LANES: Table[U8] = Table(U8, np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, axis=1, kind="stable"))


class Walk(Record):
    """A beam is known by the lane of its first ray. Tables with three values for each have x, then y, then z."""

    # A beam reaches the near side of a box at t = side × near_scale + near_shift, and likewise the far side.
    near_scale: Annotated[Table[F32], 3 * WIDTH]
    near_shift: Annotated[Table[F32], 3 * WIDTH]
    far_scale: Annotated[Table[F32], 3 * WIDTH]
    far_shift: Annotated[Table[F32], 3 * WIDTH]
    near_side: Annotated[Table[Int32], 3 * WIDTH]  # where it is in a node's `sides`
    reach: Annotated[Table[F32], WIDTH]
    octant: Annotated[Table[Int32], WIDTH]
    top: Annotated[Table[Int32], WIDTH]  # of its stack
    leader: Int  # each ray's beam
    candidates: Annotated[Table[Int32], (WIDTH + 2) * CHILDREN]  # complemented, as in a node
    stacks: Annotated[Table[Int32], WIDTH * STACK]
    walking: Int64  # a bit for each beam that has nodes left
    wide: Int64  # a bit for each beam of several rays
    work_left: Int64
    root: Int64


@inline
def _octants(direction: Vec3) -> Int:
    return where(direction.x < 0.0, 1, 0) | where(direction.y < 0.0, 2, 0) | where(direction.z < 0.0, 4, 0)


@inline
def _least(v: Vec3, lanes: Mask) -> Vec3:
    v = where(lanes, v, 1e30)
    return vec3(least(v.x), least(v.y), least(v.z))


@inline
def _store3(table: Table[F32], v: Vec3) -> None:
    store(table, 0, v.x)
    store(table, WIDTH, v.y)
    store(table, 2 * WIDTH, v.z)


@function
def start_walk(walk: Walk, root: int, ray: Ray, reach: Float, nearby: Float) -> None:
    """Rays may share a beam if their origins are within `nearby`."""
    origin, direction, octant = ray.origin, ray.direction, _octants(ray.direction)
    # Mirrored so that every ray runs toward +x, +y and +z, a beam has a rear and a front, a slowest and a fastest.
    sign = vec3(
        where(direction.x < 0.0, -1.0, 1.0), where(direction.y < 0.0, -1.0, 1.0), where(direction.z < 0.0, -1.0, 1.0)
    )
    rear = front = origin * sign
    slowest = fastest = maximum(abs(direction), 1e-20)
    live = to_bits(reach > 0.0)
    walking, wide, leader = live, 0, lane_index()
    ungrouped = live & to_bits(nearby >= 0.0)
    while ungrouped:
        first = lowest_bit(ungrouped)
        apart = largest_component(abs(origin - vec3(origin.x[first], origin.y[first], origin.z[first])))
        cosine = dot(direction, vec3(direction.x[first], direction.y[first], direction.z[first]))
        others = to_bits((apart <= nearby[first]) & (cosine > _SAME_WAY) & (octant == octant[first]))
        ungrouped &= ~(1 << first)
        others &= ungrouped
        if others:
            members, here = from_bits(others | 1 << first), lane_index() == first
            rear, front = where(here, _least(rear, members), rear), where(here, -_least(-front, members), front)
            slowest = where(here, _least(slowest, members), slowest)
            fastest = where(here, -_least(-fastest, members), fastest)
            leader = where(members, first, leader)
            ungrouped, walking, wide = ungrouped & ~others, walking & ~others, wide | 1 << first

    slack = largest_component(maximum(abs(rear), abs(front))) * ROUNDING + 1e-6
    soonest, latest = 1.0 / fastest, 1.0 / slowest
    _store3(walk.near_scale, sign * soonest)
    _store3(walk.near_shift, -(front + slack) * soonest)
    _store3(walk.far_scale, sign * latest)
    _store3(walk.far_shift, -(rear - slack) * latest)
    for axis in range(3):
        store(walk.near_side, axis * WIDTH, (octant >> axis & 1) * CHILDREN + 2 * CHILDREN * axis)
    store(walk.octant, 0, octant)
    store(walk.top, 0, lane_index() * STACK + 1)
    for beam in range(WIDTH):
        walk.stacks[beam * STACK] = root
    walk.leader, walk.walking, walk.wide, walk.root = leader, walking, wide, root
    walk.work_left = _WORK_PER_RAY * (count_lanes(reach > 0.0) + 2)


@inline
def next_candidates(walk: Walk, forest: Forest, ray: Ray, reach: Float) -> int:
    """Walks on until it meets primitives, and gives how many are in `walk.candidates`: 0 when it is done."""
    if walk.work_left < 0 and walk.wide & walk.walking:
        start_walk(walk, walk.root, ray, reach, splat(APART))
    wide = walk.wide & walk.walking
    while wide:
        beam = lowest_bit(wide)
        wide &= wide - 1
        reach = where(lane_index() == beam, greatest(where(walk.leader == beam, reach, OFF)), reach)
    store(walk.reach, 0, reach)

    walking, found, steps = walk.walking & to_bits(reach > 0.0), 0, 0
    while walking and not found:
        waiting = walking
        while waiting:
            beam = lowest_bit(waiting)
            waiting &= waiting - 1
            found, done = _step(walk, forest, beam, found)
            walking, steps = walking & ~(done << beam), steps + 1
    walk.walking, walk.work_left = walking, walk.work_left - steps - found
    return found


@inline
def _step(walk: Walk, forest: Forest, beam: int, found: int) -> tuple[int, int]:
    """Takes a node from the beam's stack. Of its children that the beam meets, stacks nodes and lists primitives."""
    top = walk.top[beam] - 1
    node = forest.nodes[walk.stacks[top]]
    enter, leave = splat8(0.0), splat8(walk.reach[beam])
    for axis in range(3):
        at = axis * WIDTH + beam
        near, far = load8(node.sides, walk.near_side[at]), load8(node.sides, walk.near_side[at] ^ CHILDREN)
        enter = maximum(enter, near * walk.near_scale[at] + walk.near_shift[at])
        leave = minimum(leave, far * walk.far_scale[at] + walk.far_shift[at])
    met = where(enter <= leave, load8(node.children, 0), 0)  # A root is nobody's child, so 0 can mean none.

    store(walk.candidates, found, permute(met, load8(forest.true_lanes, CHILDREN * to_bits(met < 0))))
    ordered = permute(met, splat8(node.order[walk.octant[beam]]) >> 4 * lane_index8())
    store(walk.stacks, top, permute(ordered, load8(forest.true_lanes, CHILDREN * to_bits(ordered > 0))))
    top += count_lanes(met > 0)
    walk.top[beam] = top
    return found + count_lanes(met < 0), int(top == beam * STACK)
