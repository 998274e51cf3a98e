"""Marching a ray through the distance field.

Plain sphere tracing steps by the field's value until that is nearly 0. It crawls beside a long wall, and it stops
where two rooms touch, because the field is 0 there too. So here a step also reaches at least the next outline, before
which the field can't change sign, and only a stretch that is truly inside a wall ends the march.
"""

import math

from tracer.compute.jit import inline
from tracer.compute.memory import rest
from tracer.compute.tables import F64, Int64, Record
from tracer.raycast.cells import OVERLAP, Cell, Tree, cell_at, distance_in
from tracer.raycast.outlines import through_box, wall_at
from tracer.raycast.program import steady_until

ROUNDING = 2.0**-46  # of a coordinate: 64 units in its last place
# Rays start this many tolerances aside, at an angle that no level has, so that none runs down the seam between shapes.
NUDGE = 16 * complex(math.cos(1), math.sin(1))


class Hit(Record):
    distance: F64  # infinity if the ray meets no wall
    normal_x: F64
    normal_y: F64
    along: F64  # the length of wall to its left
    loop: F64  # the wall's whole length, if it has no ends
    paint: Int64


@inline
def _through_cell(cell: Cell, origin: complex, direction: complex, scale: float) -> tuple[float, float]:
    return through_box(origin - complex(cell.x, cell.y), direction, scale * cell.half_side, scale * cell.half_side)


@inline
def _end_of_stretch(tree: Tree, cell: Cell, origin: complex, direction: complex, t: float) -> float:
    """Where the ray next crosses an outline that matters, or leaves the cell."""
    _, leaves_cell = _through_cell(cell, origin, direction, OVERLAP)
    steps = rest(tree.steps, cell.first_step)
    return min(leaves_cell, steady_until(tree.outlines, steps, cell.step_count, origin, direction, t))


@inline
def march(tree: Tree, origin: complex, direction: complex, tolerance: float) -> float:
    """How far a ray with a unit direction goes before it enters a wall."""
    enters_level, leaves_level = _through_cell(tree.cells[0], origin, direction, 1.0)
    t = max(enters_level, 0.0)
    while t < leaves_level:
        cell = cell_at(tree, origin + t * direction)
        end = _end_of_stretch(tree, cell, origin, direction, t)
        middle = (t + end) / 2
        distance, _ = distance_in(tree, cell, origin + middle * direction)
        if distance < -tolerance:
            return t
        t = max(middle + distance - tolerance, end, t + tolerance)
    return math.inf


@inline
def cast_ray(tree: Tree, origin: complex, direction: complex, hit: Hit) -> None:
    tolerance = max(tree.tolerance, ROUNDING * abs(origin.real), ROUNDING * abs(origin.imag))
    origin += NUDGE * tolerance
    hit.distance = march(tree, origin, direction, tolerance)
    normal, hit.along, hit.loop, hit.paint = 0j, 0.0, 0.0, 0
    if hit.distance < math.inf:
        point = origin + hit.distance * direction
        _, index = distance_in(tree, cell_at(tree, point), point)
        normal, hit.along, hit.loop = wall_at(tree.outlines[index], point, direction)
        hit.paint = tree.outlines[index].paint
    hit.normal_x, hit.normal_y = normal.real, normal.imag
