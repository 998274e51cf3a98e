"""Models and their instances (chapter 10), as kernels read them."""

from tracer.compute.tables import F32, F64, Flag, Int32, Int64, Record, Table, Vector
from tracer.raster.tree import Node
from tracer.raster.triples import Affine, Affine32, StoredTriple

TRIANGLES, SPHERES, CONES, PLANE = range(4)  # what a model is made of


class Tree(Record):
    """Its spheres, and a mesh's vertices, are measured from `origin` in steps of `unit`."""

    origin: StoredTriple
    unit: F64
    root: Int64  # A plane has no tree, and this is its row.


class InstanceRow(Record):
    to_scene: Affine
    from_scene: Affine
    normals_to_scene: Affine32
    most_stretch: F64
    least_stretch: F64
    tree: Tree
    kind: Int32
    material: Int32
    object_id: Int32
    attributes: Int32  # a bit for each
    smooth: Flag  # A mesh has normals of its own.
    has_back: Flag  # Planes and polygons have two fronts.


class SphereRow(Record):
    center: StoredTriple
    radius: F64
    color: Vector


class ConeRow(Record):
    start: StoredTriple
    end: StoredTriple
    radius: F64
    end_radius: F64
    color: Vector
    capped: Flag


class PlaneRow(Record):
    point: StoredTriple
    normal: StoredTriple
    along_u: StoredTriple
    along_v: StoredTriple


class Triangles(Record):
    """Every mesh, in batches of 16 triangles. A table that no mesh needs is empty."""

    positions: Table[F32]
    normals: Table[F32]
    colors: Table[F32]
    uvs: Table[F32]


class Scenery(Record):
    instances: Table[InstanceRow]  # those in the tree, in its order, and then the planes
    tree: Tree
    nodes: Table[Node]
    triangles: Triangles
    spheres: Table[SphereRow]
    cones: Table[ConeRow]
    planes: Table[PlaneRow]
    bounded: Int64  # how many instances are in the tree
