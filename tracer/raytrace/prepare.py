"""From a scene to the tables that the kernels read, and the trees over them."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.compute.tables import F32, Table, Vector
from tracer.errors import TracerError
from tracer.job import Job
from tracer.raytrace.boxes import Boxes
from tracer.raytrace.bvh import TRUE_LANES, Forest, build_trees
from tracer.raytrace.combinations import solid_tables
from tracer.raytrace.gather import Gathered
from tracer.raytrace.immersion import GlassMeshes
from tracer.raytrace.model import Model, Primitives
from tracer.raytrace.parts import frame_table, part_table
from tracer.raytrace.rays import INSTANCE, KIND_BITS, PLANE, SOLID
from tracer.raytrace.shortlists import INSTANCE_TREE, whole_scene
from tracer.raytrace.solids import fill_affines
from tracer.raytrace.triangles import PlaneRow
from tracer.raytrace.world import Extras, InstanceRow, World
from tracer.scene.backgrounds import Environment
from tracer.scene.placement import bounding_balls, box_of, is_endless
from tracer.scene.scene import Scene
from tracer.scene.shapes import Plane
from tracer.scene.space import FAR, Space
from tracer.scene.transform import apply, apply_to_normals
from tracer.scene.view import View
from tracer.shading.materials import material_table, needs_extras
from tracer.shading.sky import sky_record
from tracer.shading.textures import TextureShelf

MOST_PRIMITIVES = (1 << 31 - KIND_BITS) - 1
_EVERYWHERE = (-FAR,) * 3 + (FAR,) * 3
_NO_SPAN = np.array(((np.inf,) * 3, (-np.inf,) * 3))


def _union(spans: list[Any]) -> NDArray[np.float64]:
    stacked = np.array([_NO_SPAN, *spans])
    return np.array((stacked[:, 0].min(axis=0), stacked[:, 1].max(axis=0)))


def corners_of(span: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array(list(itertools.product(*span.T)))


class Prepared:
    """`world` and `extras` are for the kernels. `span` holds everything but the planes through `plane_points`."""

    def __init__(self, scene: Scene, view: View, job: Job, threads: int | None) -> None:
        gathered = Gathered(scene)
        shared: list[Any] = [part.model for part in gathered.shared.values()]
        if sum(model.count for model in (gathered.main, *shared)) > MOST_PRIMITIVES:
            raise TracerError(f"the scene has more than {MOST_PRIMITIVES:,} primitives; use instances, or fewer")
        self.parts = gathered.parts
        instance_spans = self._place_models(gathered, shared)
        solid_spans = [np.array(box_of(bounding_balls([placed]))) for placed, _ in gathered.combinations]
        self.span = _union([*gathered.main.join(), *instance_spans, *solid_spans])
        self.plane_points = [
            apply(part.placed.matrix, part.placed.shape.point)
            for part in self.parts
            if isinstance(part.placed.shape, Plane)
        ]
        self.space = gathered.main.space = self.space_for(view)

        self.world, self.extras = World(), Extras(front=1 if scene.right_handed else -1)
        self._add_geometry(gathered, shared, solid_spans, instance_spans, job, threads)
        self._add_looks(scene, gathered)
        self.glass_meshes = GlassMeshes(self.parts, self.world.parts.array["medium"])

    def space_for(self, view: View) -> Space:
        return Space.around(view, self.span[0], self.span[1], self.plane_points)

    def _place_models(self, gathered: Gathered, shared: list[Model]) -> list[Any]:
        """Gives each shared model a space and a root, and finds the span of each instance."""
        corners = {}
        for root, model in enumerate(shared, INSTANCE_TREE + 1):
            span = _union(model.join())
            model.space, model.root, corners[id(model)] = Space.of_box(*span), root, corners_of(span)
        parts = [self.parts[number] for number in gathered.instances]
        moved = [apply(part.from_stored(), corners[id(part.model)]) for part in parts]
        return [(points.min(axis=0), points.max(axis=0)) for points in moved]

    def _add_geometry(
        self, gathered: Gathered, shared: list[Model], solid_spans: Any, instance_spans: Any, job: Job, threads: Any
    ) -> None:
        world, extras, models = self.world, self.extras, [gathered.main, *shared]
        tables = Primitives(models)
        world.spheres, world.triangles, extras.cones = tables.spheres, tables.triangles, tables.cones
        world.planes = self._plane_table(gathered)
        extras.solids, extras.steps = solid_tables(gathered.combinations, self.space)

        boxes = Boxes(sum(model.count for model in models) + len(gathered.parts))
        gathered.main.pack(tables, boxes, job, threads)
        boxes.add([_EVERYWHERE] * len(gathered.planes), PLANE)
        solid_boxes = [
            _EVERYWHERE if is_endless(placed) else np.nan_to_num(self.space.points(span), posinf=0, neginf=0).ravel()
            for (placed, _), span in zip(gathered.combinations, solid_spans, strict=True)
        ]
        boxes.add(solid_boxes, SOLID)
        world.everything = whole_scene(boxes.primitives(), scattered=False)
        world.for_scattered_rays = whole_scene(boxes.primitives(), scattered=True)
        ends = [boxes.count]  # of each tree's boxes
        boxes.add(self.space.points(np.reshape(instance_spans, (-1, 2, 3))), INSTANCE)
        ends.append(boxes.count)
        for model in shared:
            model.pack(tables, boxes, job, threads)
            ends.append(boxes.count)
        extras.instances = self._instance_table(gathered)
        nodes = build_trees(Table(F32, boxes.rows[: boxes.count]), ends, job, threads)
        world.forest = Forest(nodes=nodes, true_lanes=TRUE_LANES)

    def _plane_table(self, gathered: Gathered) -> Table[PlaneRow]:
        rows = []
        for number in gathered.planes:
            plane, matrix = self.parts[number].placed[:2]
            assert isinstance(plane, Plane)
            normal = apply_to_normals(matrix, plane.normal)
            offset = np.dot(normal, self.space.points(apply(matrix, plane.point)))
            rows.append(PlaneRow(normal=normal, offset=offset, part=number))
        return PlaneRow.table(rows)

    def _instance_table(self, gathered: Gathered) -> Table[InstanceRow]:
        table = Table.zeros(InstanceRow, len(gathered.instances))
        parts: list[Any] = [self.parts[number] for number in gathered.instances]
        if parts:
            from_stored = np.array([part.from_stored() for part in parts])
            to_stored = np.linalg.inv([part.model.space.matrix() for part in parts])
            from_model = self.space.matrix() @ from_stored @ to_stored
            fill_affines(table.array["from_model"], from_model)
            fill_affines(table.array["to_model"], np.linalg.inv(from_model))
            table.array["root"], table.array["part"] = [part.model.root for part in parts], gathered.instances
        return table

    def _add_looks(self, scene: Scene, gathered: Gathered) -> None:
        world, extras, shelf = self.world, self.extras, TextureShelf()
        world.parts, materials = part_table(self.parts)
        world.materials = material_table(materials, shelf, scene.linear_light)
        world.colors, world.sky = Table(Vector, gathered.colors.joined()), sky_record(scene, shelf)
        extras.normals, extras.uvs = Table(Vector, gathered.normals.joined()), Table(Vector, gathered.uvs.joined())
        extras.frames, extras.textures = frame_table(self.parts, self.space, scene.right_handed), shelf.table()
        extras.refractive_indices = Table(F32, [1.0, *(material.refractive_index for material in materials)])
        extras.has_glass = any(material.transparency for material in materials)

        painted_meshes = any(part.colors >= 0 and hasattr(part.placed.shape, "faces") for part in self.parts)
        tables: Any = extras.cones, extras.solids, extras.instances, extras.normals
        self.needs_extras = (
            any(map(len, tables))
            or any(map(needs_extras, materials))
            or painted_meshes
            or isinstance(scene.background, Environment)
        )
