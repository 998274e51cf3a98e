"""What one frame's rays share, besides the world."""

from typing import Annotated

from tracer.compute.lanes import Float, Int
from tracer.compute.tables import F32, Flag, Int32, Int64, Record, Table, Vector
from tracer.compute.vec3 import Vec3
from tracer.raytrace.families import Families
from tracer.raytrace.shortlists import Shortlist
from tracer.shading.lights import Lighting

COUNTS = "eye_rays", "eye_hits", "reflection_rays", "refraction_rays", "shadow_rays", "occlusion_rays"
EYE_RAYS, EYE_HITS, REFLECTION_RAYS, REFRACTION_RAYS, SHADOW_RAYS, OCCLUSION_RAYS = range(len(COUNTS))
RAY, MISS, HIT, AMBIENT, LIGHT, BLEND = range(6)


class Event(Record):
    """A step in the life of lane 0's ray, for `explain`. What the fields mean depends on the kind."""

    kind: Int32
    number: Int32
    other: Int32
    a: Vector
    b: Vector
    c: Vector


class Rules(Record):
    """The settings that bear on a ray."""

    lighting: Lighting
    depth: Int64
    cutoff: F32
    highlights: Flag
    surveying: Flag  # for the depth, normal and object arrays
    occlusion: Int64
    occlusion_reach: F32
    sharing: Int64  # A pixel's soft shadows and occlusion take 1 / sharing as many rays for each sample.
    samples: Int64
    one_sample: Flag  # and no refining
    pixel_width: F32  # of one sample, where the eye rays start
    pixel_angle: F32
    around_eye: Table[Int32]  # the media of the meshes that it is inside
    events: Table[Event]  # empty, unless a pixel is being explained


class Sample(Record):
    """One thread's state: which sample each lane is, what it found first, and the running counts."""

    x: Int
    y: Int
    index: Int
    first_t: Float
    depth: Float
    first_normal: Vec3
    first_part: Int
    in_tile: Shortlist  # for the eye rays
    families: Families  # for the others
    counts: Annotated[Table[Int64], len(COUNTS)]
    events: Int64
    blocker: Int64  # the primitive that last stopped the shadow ray of lane 0
    blocker_instance: Int64
