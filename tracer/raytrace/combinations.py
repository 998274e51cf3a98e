"""Turns a union, intersection or difference into the program that solids.py runs."""

import itertools
from typing import Any

import numpy as np

from tracer.compute.tables import Table
from tracer.raytrace.cones import fill_cones
from tracer.raytrace.solids import (
    BALL,
    CUBE,
    DIFFERENCE,
    HALF_SPACE,
    INTERSECTION,
    TAPER,
    UNION,
    SolidRow,
    Step,
    fill_affines,
)
from tracer.scene.groups import Combination, Difference, Intersection
from tracer.scene.placement import Placed
from tracer.scene.shapes import Box, Plane, Sphere
from tracer.scene.space import Space
from tracer.scene.transform import IDENTITY, Matrix, compose
from tracer.scene.view import axes


def unit_form(shape: Any) -> tuple[int, Matrix]:
    """The kind of solid, and the transform from its unit form to the shape's own space."""
    if isinstance(shape, Sphere):
        return BALL, compose([shape.radius] * 3, (0, 0, 0), shape.center)
    if isinstance(shape, Box):
        return CUBE, compose(np.divide(shape.size, 2), (0, 0, 0), shape.center)
    if isinstance(shape, Plane):
        right, up, normal = axes(shape.normal, (0, 1, 0), False)
        return HALF_SPACE, np.vstack((np.column_stack((right, normal, up, shape.point)), IDENTITY[3]))
    return TAPER, compose([np.linalg.norm(np.subtract(shape.end, shape.start))] * 3, (0, 0, 0), shape.start)


def _postfix(placed: Placed, outward: int) -> list[tuple[int, Placed | None, int]]:
    """Each step's operation or solid. An empty operand gives no steps."""
    if not isinstance(placed.shape, Combination):
        return [(-1, placed, outward)]
    subtracts = isinstance(placed.shape, Difference)
    operation = DIFFERENCE if subtracts else INTERSECTION if isinstance(placed.shape, Intersection) else UNION
    steps: list[tuple[int, Placed | None, int]] = []
    for operand in placed.operands:
        more = _postfix(operand, -outward if subtracts and steps else outward)
        steps += [*more, (operation, None, 0)] if steps else more
    return steps


def solid_tables(combinations: list[tuple[Placed, int]], space: Space) -> tuple[Table[SolidRow], Table[Step]]:
    programs = [_postfix(placed, 1) for placed, _ in combinations]
    solids, steps = Table.zeros(SolidRow, len(programs)), Table.zeros(Step, sum(map(len, programs)))
    solids.array["steps"], solids.array["part"] = list(map(len, programs)), [part for _, part in combinations]
    solids.array["first_step"] = np.cumsum(solids.array["steps"]) - solids.array["steps"]
    index = 0
    for program, (_, first_part) in zip(programs, combinations, strict=True):
        parts = itertools.count(first_part)
        for operation, solid, outward in program:
            row = steps.array[index : index + 1]
            row["kind"], index = operation, index + 1
            if solid:
                row["part"], row["outward"] = next(parts), outward
                _fill_solid(row, solid, space)
    return solids, steps


def _fill_solid(row: Any, solid: Any, space: Space) -> None:
    row["kind"], from_unit = unit_form(solid.shape)
    to_unit = np.linalg.inv(space.matrix() @ solid.matrix @ from_unit)
    if row["kind"] == HALF_SPACE:  # Only the height matters; its units may as well be the kernel's.
        to_unit /= np.linalg.norm(to_unit[1, :3])
    fill_affines(row["to_own"], to_unit)
    if row["kind"] == TAPER:
        starts, ends, radii, end_radii = (values / from_unit[0, 0] for values in solid.shape.segments())
        fill_cones(row["cone"], starts - starts, ends - starts, radii, end_radii)
        row["cone"]["capped"] = True
