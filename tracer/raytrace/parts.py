"""The tables that say, for each placed shape, what it is made of and where its patterns lie."""

from typing import Any

import numpy as np

from tracer.compute.tables import Table
from tracer.raytrace.combinations import unit_form
from tracer.raytrace.gather import PartPlan
from tracer.raytrace.solids import fill_affines
from tracer.raytrace.world import ABSENT, Part, PatternFrame
from tracer.scene.materials import Checker, Material
from tracer.scene.shapes import Plane
from tracer.scene.space import Space
from tracer.scene.triangulate import face_axes


def _is_patterned(part: PartPlan) -> bool:
    return bool(part.placed.material.texture or part.placed.material.normal_map)


def part_table(parts: list[PartPlan]) -> tuple[Table[Part], list[Material]]:
    """Also gives the different materials, in the order that the table refers to them."""
    numbers: dict[Material, int] = {}
    table = Table.zeros(Part, len(parts))
    rows = table.array
    rows["material"] = [numbers.setdefault(part.placed.material, len(numbers)) for part in parts]
    rows["medium"] = [
        numbers.setdefault(part.filling, len(numbers)) + 1 if part.placed.material.transparency else 0 for part in parts
    ]
    rows["object_id"] = [part.placed.object_id for part in parts]
    rows["first"] = [part.model.first if part.model else part.first for part in parts]
    for name in "colors", "normals", "uvs", "outward":
        rows[name] = [getattr(part, name) for part in parts]
    patterned = np.array([_is_patterned(part) for part in parts], bool)
    rows["frame"] = np.where(patterned, np.cumsum(patterned) - 1, ABSENT)
    return table, list(numbers)


def frame_table(parts: list[PartPlan], space: Space, right_handed: bool) -> Table[PatternFrame]:
    patterned = list(filter(_is_patterned, parts))
    table = Table.zeros(PatternFrame, len(patterned))
    for index, part in enumerate(patterned):
        row: Any = table.array[index : index + 1]
        shape = part.placed.shape
        from_own = part.model.space.matrix() @ part.stored if part.model else space.matrix() @ part.placed.matrix
        fill_affines(row["from_own"], from_own)
        fill_affines(row["to_own"], np.linalg.inv(from_own))
        if isinstance(checker := part.placed.material.texture, Checker):
            from_checker = space.matrix() @ part.placed.matrix @ np.diag((*[checker.size] * 3, 1))
            to_checker = np.linalg.inv(from_checker)
            to_checker[:3, 3] %= 2  # The pattern repeats, so it keeps its digits far from its origin.
            fill_affines(row["to_checker"], to_checker)
            fill_affines(row["from_checker"], from_checker)
        if isinstance(shape, Plane):
            (row["plane_u"], row["plane_v"]), row["plane_point"] = face_axes(shape.normal, right_handed), shape.point
        elif part.is_solid:
            row["half_size"] = unit_form(shape)[1].diagonal()[:3]
    return table
