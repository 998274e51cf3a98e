"""How finely to tessellate. Spheres, cones and planes are each a profile turned around an axis.

Profiles are chosen for each view, so that no triangle is more than a fraction of a pixel from the true surface.
"""

import math
from typing import Annotated

from tracer.compute.jit import function, inline
from tracer.compute.lanes import where
from tracer.compute.tables import F32, F64, Int64, Record, Table, Vector
from tracer.compute.vec3 import dot, normalize, perpendiculars, vec3
from tracer.raster.canvas import Canvas
from tracer.raster.instances import ConeRow, InstanceRow, PlaneRow, SphereRow
from tracer.raster.projection import Pose, measure_from
from tracer.raster.triples import Triple, in_lanes, inner, moved, norm, row_length, scaled, transformed, triple

SEGMENTS_A_BATCH = 8
_ERROR, _WIREFRAME_ERROR = 0.2, 1.0  # in pixels
_MOST_SEGMENTS = 1024
_LEAST_STEP, _LEAST_GROWTH = 1e-6, 0.02  # of a sphere's rings: of the last one's angle, and of the one before
_MOST_RINGS = 4 + int((1 + math.log(_LEAST_GROWTH / _LEAST_STEP)) / math.log1p(_LEAST_GROWTH))
_PLANE_RADIUS = 1e6  # times the distance to it: the rim is then on the horizon


class Ring(Record):
    radius: F32
    height: F32
    outward: F32  # the normal's two parts
    upward: F32
    v: F32


class Profile(Record):
    """Rings, in order from the top, around an axis through the pose's origin."""

    rings: Annotated[Table[Ring], _MOST_RINGS]
    count: Int64
    segments: Int64
    axis: Vector
    seam: Vector  # the direction in which the first segment starts
    unit: F64


@function
def _add_ring(profile: Profile, radius: float, height: float, outward: float, upward: float, v: float) -> None:
    ring = profile.rings[profile.count]
    ring.radius, ring.height, ring.outward, ring.upward, ring.v = radius, height, outward, upward, v
    profile.count += 1


@function
def _start(
    profile: Profile, pose: Pose, canvas: Canvas, origin: Triple, axis: Triple, unit: float, bend: float
) -> None:
    """`bend` is a ring's radius over the error allowed. With n segments, the error is radius × π² / 2n²."""
    measure_from(pose, canvas, origin, unit)
    segments = math.pi * math.sqrt(bend / 2)
    batches = math.ceil((segments if segments < _MOST_SEGMENTS else _MOST_SEGMENTS) / SEGMENTS_A_BATCH)
    profile.count, profile.segments = 0, SEGMENTS_A_BATCH * max(batches, 1)
    profile.axis, profile.seam, profile.unit = in_lanes(axis), -perpendiculars(in_lanes(axis))[0], unit


@inline
def _allowed_error(canvas: Canvas, instance: InstanceRow) -> float:
    """In the shape's own space; in perspective, at a distance of 1."""
    error = canvas.pixel * (_WIREFRAME_ERROR if canvas.wireframe else _ERROR) / instance.most_stretch
    return error if canvas.orthographic else error * instance.least_stretch


@inline
def _half_diagonal(canvas: Canvas, instance: InstanceRow) -> float:
    return canvas.pixel * math.hypot(canvas.width, canvas.height) / 2 / instance.least_stretch


@function
def _parallel_view(
    canvas: Canvas, instance: InstanceRow, pose: Pose, sphere: SphereRow, eye: Triple
) -> tuple[Triple, float, float]:
    """A sphere's pole, the angle of its last ring, and how far from the pole it can still be on the canvas."""
    forward = scaled(triple(pose.forward), 1 / norm(triple(pose.forward)))
    depth, seen = -inner(eye, forward), _half_diagonal(canvas, instance) / sphere.radius
    least_z = transformed(pose.projection, triple(sphere.center), 1.0)[2] - sphere.radius * row_length(
        pose.projection, 2
    )
    if seen > 0.5:
        return (
            scaled(forward, -1.0),
            math.pi / 2 if least_z > canvas.near else math.pi,
            2.0,
        )  # Cut open, it shows its back.

    # It is much larger than the canvas, so the pole goes where the middle of the canvas looks.
    beside = moved(eye, forward, depth)
    half_chord = math.sqrt(max(1 - inner(beside, beside), 0.0))
    pole = moved(beside, forward, -half_chord if canvas.near < 0 or depth > half_chord else half_chord)
    return scaled(pole, 1 / norm(pole)), math.pi, seen / max(half_chord, math.sqrt(seen / 4))


@function
def sphere_profile(profile: Profile, pose: Pose, canvas: Canvas, instance: InstanceRow, sphere: SphereRow) -> None:
    """Only the cap that can be seen, around the point nearest the eye: its rim is the outline. Lengths are in radii."""
    center, radius, error = triple(sphere.center), sphere.radius, _allowed_error(canvas, instance)
    eye = scaled(moved(triple(pose.eye), center, -1.0), 1 / radius)
    distance, seen = norm(eye), 2.0
    if canvas.orthographic:
        pole, last, seen = _parallel_view(canvas, instance, pose, sphere, eye)
        error /= radius
        bend = min(seen, 1.0) ** 2 / error
    else:
        pole = scaled(eye, 1 / distance) if distance > 0 else (0.0, 1.0, 0.0)
        last = math.acos(1 / distance) if distance > 1 else math.pi
        bend = (math.sin(last) / distance if distance > 1 else 1.0) / error
    _start(profile, pose, canvas, moved(center, pole, radius), pole, radius, bend)

    angle = 0.0
    while True:
        chord = 2 * math.sin(angle / 2)
        drop, across = chord * chord / 2, chord * math.sqrt(1 - chord * chord / 4)
        _add_ring(profile, across, -drop, across, 1 - drop, 0.0)
        if not angle < last:
            return
        # A step of s leaves a gap of s² / 8 under the surface. Farther away, a pixel is wider.
        if canvas.orthographic:
            widening = max(1.0, (chord / seen) ** 2)
        else:
            widening = math.sqrt((distance - 1) ** 2 + chord * chord * distance)
        step = max(min(math.sqrt(8 * error * widening), math.pi / 2), angle * _LEAST_GROWTH, last * _LEAST_STEP)
        angle = min(angle + step, last)


@function
def cone_profile(
    profile: Profile, pose: Pose, canvas: Canvas, instance: InstanceRow, cone: ConeRow, ahead: float
) -> None:
    start, widest, error = triple(cone.start), max(cone.radius, cone.end_radius), _allowed_error(canvas, instance)
    axis = moved(triple(cone.end), start, -1.0)
    height = norm(axis)
    axis = scaled(axis, 1 / height)
    if not canvas.orthographic:
        eye = moved(triple(pose.eye), start, -1.0)
        from_axis = norm(moved(eye, axis, -min(max(inner(eye, axis), 0.0), height)))
        error *= max(from_axis - widest, 0.05 * widest)
    _start(profile, pose, canvas, start, axis, widest, widest / error)
    behind = vec3(0.0, 0.0, ahead) - profile.axis * (ahead * axis[2])  # where a texture's ends meet
    profile.seam = where(dot(behind, behind) > 1e-6, normalize(behind), profile.seam)

    bottom, top, height = cone.radius / widest, cone.end_radius / widest, height / widest
    slant = math.hypot(height, bottom - top)
    if cone.capped and top > 0:
        _add_ring(profile, 0.0, height, 0.0, 1.0, 1.0)
        _add_ring(profile, top, height, 0.0, 1.0, 1.0)
    for radius, v in ((top, 1.0), (bottom, 0.0)):
        length = max(radius, 1e-3) / slant  # Normals as long as the radius interpolate truly, right up to a tip.
        _add_ring(profile, radius, v * height, height * length, (bottom - top) * length, v)
    if cone.capped and bottom > 0:
        _add_ring(profile, bottom, 0.0, 0.0, -1.0, 0.0)
        _add_ring(profile, 0.0, 0.0, 0.0, -1.0, 0.0)


@function
def plane_profile(profile: Profile, pose: Pose, canvas: Canvas, instance: InstanceRow, plane: PlaneRow) -> Triple:
    """A disc around the point nearest the eye. Gives that point."""
    eye, normal = triple(pose.eye), triple(plane.normal)
    height = inner(moved(eye, triple(plane.point), -1.0), normal)
    reach = abs(height) + (_half_diagonal(canvas, instance) if canvas.orthographic else 0.0)
    foot = moved(eye, normal, -height)
    _start(profile, pose, canvas, foot, normal, reach * _PLANE_RADIUS, 0.0)
    if reach > 0:
        _add_ring(profile, 0.0, 0.0, 0.0, 1.0, 0.0)
        _add_ring(profile, 1.0, 0.0, 0.0, 1.0, 0.0)
    return foot
