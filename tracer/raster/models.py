"""Shapes as tables and trees. Each kind is prepared in one go, however many shapes of it there are."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracer.compute.lanes import WIDTH
from tracer.compute.tables import F32, Table
from tracer.image.color import to_linear
from tracer.raster.instances import ConeRow, PlaneRow, SphereRow, Tree, Triangles
from tracer.raster.ordering import spatial_order
from tracer.raster.tree import Forest, Frames
from tracer.scene.shapes import Box, Mesh, Plane, Sphere, Spheres, Tubes
from tracer.scene.triangulate import FlatSided, as_mesh, face_axes
from tracer.scene.view import unit
from tracer.shading.normals import corner_normals


class Models(NamedTuple):
    table: Any
    trees: NDArray[Any]  # a Tree for each model
    balls: NDArray[np.float64]  # and a sphere around it: x, y, z and radius


def _planted(table: Any, forest: Forest, frames: Frames, centers: Any, radii: Any, counts: Any) -> Models:
    trees = np.zeros(len(counts), Tree.dtype)
    trees["origin"], trees["unit"] = frames
    trees["root"], measured = forest.plant(centers, radii, counts)
    balls = measured.astype(float) * frames.units[:, None]
    balls[:, :3] += frames.origins
    balls[:, 3] += 1e-6 * abs(balls[:, :3] - frames.origins).max(axis=1)
    return Models(table, trees, balls)


def tree_over(record: Any, rows: Any, centers: Any, radii: Any, counts: Any, forest: Forest) -> Models:
    """Sorts each run of rows by their bounding spheres, and gives it a tree."""
    frames = Frames.around(centers - radii[:, None], centers + radii[:, None], counts)
    centers, radii = frames.measure(centers, counts), radii / np.repeat(frames.units, counts)
    order = spatial_order(centers, counts)
    return _planted(Table(record, rows.take(order)), forest, frames, centers[order], radii[order], counts)


def _joined(parts: Sequence[Any], counts: Any, columns: int) -> NDArray[Any]:
    """One array of all the shapes' rows. A part may have one row for all, or be None for zeros."""
    joined, start = np.zeros((sum(counts), columns), np.float32), 0
    for part, count in zip(parts, counts, strict=True):
        if part is not None:
            joined[start : start + count, : part.shape[1]] = part
        start += count
    return joined


def _colors(shapes: Sequence[Any], counts: Any, linear: bool) -> NDArray[Any]:
    colors = _joined([getattr(shape, "colors", None) for shape in shapes], counts, 3)
    return to_linear(colors) if linear else colors


def _filled(record: Any, names: Sequence[str], parts: Sequence[Sequence[Any]]) -> tuple[NDArray[Any], list[int]]:
    counts = [len(fields[0]) for fields in parts]
    rows, start = np.zeros(sum(counts), record.dtype), 0
    columns = [rows[name] for name in names]
    for fields, count in zip(parts, counts, strict=True):
        for column, field in zip(columns, fields, strict=True):
            column[start : start + count] = field
        start += count
    return rows, counts


def sphere_models(shapes: Sequence[Sphere | Spheres], forest: Forest, linear: bool) -> Models:
    rows, counts = _filled(SphereRow, ("center", "radius"), [shape.extent() for shape in shapes])
    rows["color"] = _colors(shapes, counts, linear)
    return tree_over(SphereRow, rows, rows["center"], rows["radius"], counts, forest)


def cone_models(shapes: Sequence[Any], forest: Forest, linear: bool) -> Models:
    names = "start", "end", "radius", "end_radius", "capped"
    rows, counts = _filled(ConeRow, names, [(*shape.segments(), shape.capped) for shape in shapes])
    rows["color"] = _colors(shapes, counts, linear)
    half = (rows["end"] - rows["start"]) / 2
    radii = np.hypot(np.linalg.norm(half, axis=1), np.maximum(rows["radius"], rows["end_radius"]))
    return tree_over(ConeRow, rows, rows["start"] + half, radii, counts, forest)


def plane_models(shapes: Sequence[Plane], right_handed: bool) -> Models:
    rows, trees = np.zeros(len(shapes), PlaneRow.dtype), np.zeros(len(shapes), Tree.dtype)
    for index, plane in enumerate(shapes):
        rows[index] = plane.point, unit(plane.normal), *face_axes(plane.normal, right_handed)
    trees["root"] = np.arange(len(shapes))
    return Models(Table(PlaneRow, rows), trees, np.zeros((len(shapes), 4)))


def _in_batches(corners: NDArray[np.float32]) -> Table[F32]:
    """From triangle × corner × axis to batch × corner × axis × lane."""
    return Table(F32, corners.reshape(-1, WIDTH, 3, 3).transpose(0, 2, 3, 1))


def mesh_models(shapes: Sequence[FlatSided], forest: Forest, linear: bool, right_handed: bool, uvs: bool) -> Models:
    meshes = [as_mesh(shape, right_handed) for shape in shapes]
    vertex_counts = np.array([len(mesh.vertices) for mesh in meshes], np.int64)
    vertices = np.concatenate([mesh.vertices for mesh in meshes])
    frames = Frames.around(vertices, vertices, vertex_counts)
    vertices = frames.measure(vertices, vertex_counts)

    # Each mesh fills whole batches. The triangles that make up the number have no size.
    batches = np.array([math.ceil(len(mesh.faces) / WIDTH) or 1 for mesh in meshes])
    faces, start = np.zeros((WIDTH * batches.sum(), 3), np.int32), 0
    for shape, mesh, count in zip(shapes, meshes, WIDTH * batches, strict=True):
        faces[start : start + count] = mesh.faces[-1, 0] if len(mesh.faces) else 0
        inside_out = isinstance(shape, Box) and not right_handed  # Its faces run anticlockwise, seen from outside.
        faces[start : start + len(mesh.faces)] = mesh.faces[:, ::-1] if inside_out else mesh.faces
        start += count
    faces += np.repeat(np.cumsum(vertex_counts) - vertex_counts, WIDTH * batches).astype(np.int32)[:, None]
    order = spatial_order(vertices.take(faces.T, axis=0).sum(axis=0), WIDTH * batches)
    faces = faces.take(order, axis=0)

    positions = _in_batches(vertices.take(faces, axis=0))
    triangles = Triangles(positions=positions)
    if any(map(is_smooth, meshes)):
        normals = [corner_normals(mesh) for mesh in meshes]
        triangles.normals = _in_batches(_padded(normals, WIDTH * batches).take(order, axis=0))
    if any(mesh.colors is not None for mesh in meshes):
        triangles.colors = _in_batches(_colors(meshes, vertex_counts, linear).take(faces, axis=0))
    if uvs:
        triangles.uvs = _in_batches(_joined([mesh.uvs for mesh in meshes], vertex_counts, 3).take(faces, axis=0))

    corners = positions.array.reshape(-1, 3, 3, WIDTH)
    centers = (corners.min(axis=1).min(axis=2) + corners.max(axis=1).max(axis=2)) / 2
    radii = np.sqrt(np.square(corners - centers[:, None, :, None]).sum(axis=2).max(axis=(1, 2)))
    return _planted(triangles, forest, frames, centers, radii, batches)


def _padded(normals: Sequence[Any], counts: Any) -> NDArray[np.float32]:
    padded = np.zeros((counts.sum(), 3, 3), np.float32)
    for part, start in zip(normals, np.cumsum(counts) - counts, strict=True):
        if part is not None:
            padded[start : start + len(part)] = part
    return padded


def is_smooth(shape: Any) -> bool:
    return isinstance(shape, Mesh) and (shape.smooth or shape.normals is not None)


def piece_count(shape: Any) -> int:
    """How many triangles, spheres or cones an array of them has. Any other shape is one."""
    if isinstance(shape, Mesh | Spheres):
        return len(shape.faces if isinstance(shape, Mesh) else shape.centers)
    return len(shape.segments()[0]) if isinstance(shape, Tubes) else 1
