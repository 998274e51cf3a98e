"""A scene's shapes, made ready to draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tracer.compute.tables import Table
from tracer.raster.batch import ALONG_U, ALONG_V, COLOR, NORMAL, UV
from tracer.raster.instances import CONES, PLANE, SPHERES, TRIANGLES, InstanceRow, Scenery, Tree
from tracer.raster.models import cone_models, is_smooth, mesh_models, plane_models, sphere_models, tree_over
from tracer.raster.tree import Forest
from tracer.scene.materials import Material, Texture
from tracer.scene.placement import Placed, box_of
from tracer.scene.scene import Scene
from tracer.scene.shapes import Plane, Polygon, Sphere, Spheres, Tubes

_KINDS = {SPHERES: Sphere | Spheres, CONES: Tubes, PLANE: Plane}
_MAPPING = 1 << UV | 1 << ALONG_U | 1 << ALONG_V


def _kind(shape: Any) -> int:
    return next((kind for kind, classes in _KINDS.items() if isinstance(shape, classes)), TRIANGLES)


def _attributes(placed: Placed, kind: int) -> int:
    wrapped = isinstance(placed.material.texture, Texture) or placed.material.normal_map
    colored = getattr(placed.shape, "colors", None) is not None
    mapping = 1 << UV if kind == SPHERES else _MAPPING  # A sphere's follows from its normal and radius.
    return 1 << NORMAL | colored << COLOR | (mapping if wrapped else 0)


def _instance_rows(placements: Sequence[Placed]) -> Any:
    rows = np.zeros(len(placements), InstanceRow.dtype)
    matrices = np.reshape([placed.matrix for placed in placements], (-1, 4, 4))
    inverses, stretches = np.linalg.inv(matrices), np.linalg.svd(matrices[:, :3, :3], compute_uv=False)
    rows["to_scene"], rows["from_scene"] = matrices[:, :3].reshape(-1, 12), inverses[:, :3].reshape(-1, 12)
    rows["most_stretch"], rows["least_stretch"] = stretches[:, 0], stretches[:, 2]
    inverses[:, :3, 3] = 0
    rows["normals_to_scene"] = (inverses.transpose(0, 2, 1)[:, :3] * stretches[:, 2, None, None]).reshape(-1, 12)
    rows["kind"] = kinds = [_kind(placed.shape) for placed in placements]
    rows["attributes"] = list(map(_attributes, placements, kinds))
    rows["object_id"] = [placed.object_id for placed in placements]
    rows["smooth"] = [is_smooth(placed.shape) for placed in placements]
    rows["has_back"] = [not isinstance(placed.shape, Plane | Polygon) for placed in placements]
    return rows


def _distinct(things: Sequence[Any]) -> tuple[list[Any], list[int]]:
    """Each of them once, and where in that list each is."""
    places: dict[int, int] = {}
    indices = [places.setdefault(id(thing), len(places)) for thing in things]
    return list({id(thing): thing for thing in things}.values()), indices


def prepare_scenery(scene: Scene, placements: Sequence[Placed]) -> tuple[Scenery, list[Material], Any]:
    """Also gives the instances' materials, and the corners of a box around all but the planes, or None."""
    rows, balls, forest = _instance_rows(placements), np.empty((len(placements), 4)), Forest()
    materials, rows["material"] = _distinct([placed.material for placed in placements])
    linear, right_handed = scene.linear_light, scene.right_handed
    uvs = bool((rows["attributes"][rows["kind"] == TRIANGLES] >> UV & 1).any())
    builders: dict[int, tuple[str, Any]] = {
        TRIANGLES: ("triangles", lambda shapes: mesh_models(shapes, forest, linear, right_handed, uvs)),
        SPHERES: ("spheres", lambda shapes: sphere_models(shapes, forest, linear)),
        CONES: ("cones", lambda shapes: cone_models(shapes, forest, linear)),
        PLANE: ("planes", lambda shapes: plane_models(shapes, right_handed)),
    }
    scenery = Scenery()
    for kind, (field, build) in builders.items():
        if len(chosen := np.flatnonzero(rows["kind"] == kind)):
            shapes, indices = _distinct([placements[index].shape for index in chosen.tolist()])
            models = build(shapes)
            setattr(scenery, field, models.table)
            rows["tree"][chosen], balls[chosen] = models.trees[indices], models.balls[indices]

    bounded = rows["kind"] != PLANE
    scenery.bounded = count = int(bounded.sum())
    box = None
    if count:
        matrices = rows["to_scene"].reshape(-1, 3, 4)
        centers = np.einsum("nij,nj->ni", matrices[:, :, :3], balls[:, :3]) + matrices[:, :, 3]
        radii = balls[:, 3] * rows["most_stretch"]
        top = tree_over(InstanceRow, rows[bounded], centers[bounded], radii[bounded], [count], forest)
        scenery.tree = Tree(**{name: top.trees[name][0] for name in Tree.layouts})
        box = np.array(box_of(np.column_stack((centers, radii))[bounded]))
        rows[count:], rows[:count] = rows[~bounded], top.table.array
    scenery.instances, scenery.nodes = Table(InstanceRow, rows), forest.table()
    return scenery, materials, box
