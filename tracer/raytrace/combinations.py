"""Turns a union, intersection or difference into the program that solids.py runs."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from tracer.compute.tables import Table
from tracer.raytrace.cones import fill_cones
from tracer.raytrace.rays import ROUNDING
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


class _Planned(NamedTuple):
    """A Step, before there are tables: an operation, or a solid."""

    operation: int = 0
    solid: Any = None
    outward: int = 0
    needless_for: int = 0  # steps


def _postfix(placed: Placed, outward: int) -> list[_Planned]:
    """An empty operand gives no steps."""
    if not isinstance(placed.shape, Combination):
        return [_Planned(solid=placed, outward=outward)]
    subtracts = isinstance(placed.shape, Difference)
    operation = DIFFERENCE if subtracts else INTERSECTION if isinstance(placed.shape, Intersection) else UNION
    steps: list[_Planned] = []
    for operand in placed.operands:
        more = _postfix(operand, -outward if subtracts and steps else outward)
        if steps and more:
            more[0] = more[0]._replace(needless_for=len(more) * (operation != UNION))
            more.append(_Planned(operation))
        steps += more
    return steps


def solid_tables(combinations: list[tuple[Placed, int]], space: Space) -> tuple[Table[SolidRow], Table[Step]]:
    programs = [_postfix(placed, 1) for placed, _ in combinations]
    solids, steps = Table.zeros(SolidRow, len(programs)), Table.zeros(Step, sum(map(len, programs)))
    if not len(steps):
        return solids, steps
    solids.array["steps"], solids.array["part"] = list(map(len, programs)), [part for _, part in combinations]
    solids.array["first_step"] = np.cumsum(solids.array["steps"]) - solids.array["steps"]
    rows, planned = steps.array, list(itertools.chain(*programs))
    rows["kind"], rows["outward"] = [step.operation for step in planned], [step.outward for step in planned]
    rows["needless_until"] = [
        step.needless_for and index + step.needless_for for program in programs for index, step in enumerate(program)
    ]
    is_solid = rows["outward"] != 0
    rows["part"][is_solid] = [part + index for placed, part in combinations for index, _ in enumerate(placed.solids())]
    rows[is_solid] = _with_geometry(rows[is_solid], [step.solid for step in planned if step.solid], space)
    return solids, steps


def _with_geometry(rows: Any, solids: list[Any], space: Space) -> Any:
    rows["kind"], units = zip(*(unit_form(solid.shape) for solid in solids), strict=True)
    from_unit = space.matrix() @ np.array([solid.matrix for solid in solids]) @ np.array(units)
    to_unit, endless, tapers = np.linalg.inv(from_unit), rows["kind"] == HALF_SPACE, rows["kind"] == TAPER
    # Only a half space's height matters; its units may as well be the kernel's.
    to_unit[endless] /= np.linalg.norm(to_unit[endless, 1, :3], axis=1)[:, None, None]
    fill_affines(rows["to_own"], to_unit)

    centers, radii = np.zeros((len(rows), 3)), np.where(rows["kind"] == CUBE, 3**0.5, 1.0)
    if tapers.any():
        shapes, cones = [solid.shape for solid in itertools.compress(solids, tapers)], rows["cone"][tapers]
        starts, ends, *widths = map(np.concatenate, zip(*(shape.segments() for shape in shapes), strict=True))
        lengths = np.linalg.norm(ends - starts, axis=1)
        fill_cones(cones, starts - starts, (ends - starts) / lengths[:, None], *(widths / lengths))
        cones["capped"], rows["cone"][tapers] = True, cones
        centers[tapers], radii[tapers] = cones["axis"] / 2, np.hypot(0.5, np.max(widths, axis=0) / lengths)
    rows["center"] = (from_unit[:, :3, :3] @ centers[..., None])[..., 0] + from_unit[:, :3, 3]
    radii *= np.linalg.norm(from_unit[:, :3, :3], 2, axis=(1, 2))
    rows["radius"] = np.where(endless, np.inf, radii * 1.001 + abs(rows["center"]).max(axis=1) * 4 * ROUNDING)
    return rows
