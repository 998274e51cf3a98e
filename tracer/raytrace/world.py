"""The prepared scene, as the kernels read it."""

from tracer.compute.tables import F32, Flag, Int32, Int64, Record, Table, Vector
from tracer.raytrace.bvh import Forest
from tracer.raytrace.cones import ConeRow
from tracer.raytrace.rays import Affine
from tracer.raytrace.shortlists import Shortlist
from tracer.raytrace.solids import SolidRow, Step
from tracer.raytrace.spheres import SphereRow
from tracer.raytrace.triangles import PlaneRow, TriangleRow
from tracer.shading.materials import MaterialRow
from tracer.shading.sky import Sky
from tracer.shading.textures import Textures

ABSENT = -1


class Part(Record):
    """One placed shape: what its primitives have in common."""

    material: Int32
    object_id: Int32
    first: Int32  # the index of its first primitive
    colors: Int32  # where its rows start in that table, or ABSENT
    normals: Int32
    uvs: Int32
    frame: Int32
    medium: Int32  # the material that fills it, counted from 1, or 0 if it is opaque
    outward: F32  # 1 or −1 times a primitive's normal points out of it; 0 if that is not known


class PatternFrame(Record):
    """Where a part's checker or texture lies: from the space that its primitives are stored in, to its own."""

    to_own: Affine
    from_own: Affine
    to_checker: Affine  # from the scene's space, in cubes
    from_checker: Affine
    plane_u: Vector  # in its own space
    plane_v: Vector
    plane_point: Vector
    half_size: Vector  # of a solid in a combination


class InstanceRow(Record):
    to_model: Affine
    from_model: Affine
    root: Int32
    part: Int32


class World(Record):
    spheres: Table[SphereRow]
    triangles: Table[TriangleRow]
    planes: Table[PlaneRow]
    parts: Table[Part]
    materials: Table[MaterialRow]
    colors: Table[Vector]  # one for a sphere or a cone, three for a triangle
    forest: Forest
    everything: Shortlist
    for_scattered_rays: Shortlist
    sky: Sky


class Extras(Record):
    """What only some scenes need. The others pass None instead, and get a kernel that has none of this code."""

    cones: Table[ConeRow]
    solids: Table[SolidRow]
    steps: Table[Step]
    instances: Table[InstanceRow]
    normals: Table[Vector]  # three for a triangle
    uvs: Table[Vector]
    frames: Table[PatternFrame]
    refractive_indices: Table[F32]  # by medium
    textures: Textures
    has_glass: Flag
    front: Int64  # the z of the side that a view from the front sees
