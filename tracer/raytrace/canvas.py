"""From pixels to rays and back: a packet's samples, and the arrays that are written."""

import math

from tracer.compute.across import lane_index, total
from tracer.compute.functions import clamp
from tracer.compute.jit import function, inline
from tracer.compute.lanes import WIDTH, Float, Mask, minimum, splat, where
from tracer.compute.pixels import Frame, pack, write_block, write_pixel
from tracer.compute.sampling import lattice
from tracer.compute.tables import F32, Flag, Int32, Int64, Record, Table, Vector
from tracer.compute.vec3 import Vec3, dot, vec3
from tracer.compute.workers import Tasks, cancelled
from tracer.raytrace.eye import Eye, eye_ray
from tracer.raytrace.tracing import Rules, Sample
from tracer.raytrace.whitted import trace_ray
from tracer.raytrace.world import Extras, World
from tracer.shading.antialiasing import resolve
from tracer.shading.refining import Refining, follow_lines

BLOCK = 4  # A packet is 4×4 pixels, or 16 samples of one pixel.


class Canvas(Record):
    frame: Frame
    linear_light: Flag
    plain_background: Flag  # A tile with an empty shortlist is then one colour.
    left: Int64  # where the frame lies in the whole picture
    top: Int64
    refining: Refining  # empty on the first look
    counts: Table[Int64]
    # Each is empty unless it was asked for.
    color: Table[F32]
    depth: Table[F32]
    normal: Table[Vector]
    object_id: Table[Int32]


@inline
def draw_packet(
    tasks: Tasks,
    world: World,
    extras: Extras | None,
    rules: Rules,
    eye: Eye,
    canvas: Canvas,
    sample: Sample,
    x: int,
    y: int,
    refining: bool,
) -> None:
    frame, spread = canvas.frame, splat(0) if refining else lane_index()
    columns, rows = x + (spread & 3), y + (spread >> 2)
    inside = (columns < frame.width) & (rows < frame.height)
    sample.x, sample.y = columns + canvas.left, rows + canvas.top
    color, coverage = vec3(0.0, 0.0, 0.0), splat(0.0)
    for index in range(1 if refining else rules.samples):
        if cancelled(tasks):
            return
        sample.index = lane_index() if refining else splat(index)
        seen, covered = _take_sample(world, extras, rules, eye, canvas, sample, inside)
        if rules.samples == 1:
            color, coverage = seen, covered
            break
        # Clamped before it is averaged, or the edge of a bright highlight would stay jagged.
        color, coverage = color + minimum(seen, 1.0), coverage + covered
    if refining:
        _write_refined(world, canvas, sample, x, y, color, coverage)
        return
    color, alpha = resolve(color, coverage, rules.samples, canvas.linear_light)
    write_block(frame, x, y, BLOCK, pack(color, alpha))
    if len(canvas.color) + len(canvas.depth):
        _write_arrays(world, canvas, sample, color, alpha, inside)


@inline
def _take_sample(
    world: World, extras: Extras | None, rules: Rules, eye: Eye, canvas: Canvas, sample: Sample, live: Mask
) -> tuple[Vec3, Float]:
    """The colour, and 1 where it counts: everywhere but on a transparent background."""
    within_x, within_y = _within_pixel(rules, sample) if rules.samples > 1 else (splat(0.5), splat(0.5))
    ray = eye_ray(eye, sample, within_x, within_y)
    color = trace_ray(world, extras, rules, sample, ray, splat(rules.pixel_width), live)
    if rules.surveying:
        sample.depth = eye.head_start + sample.first_t * dot(ray.direction, eye.forward)
    if canvas.frame.channels == 3:
        return color, splat(1.0)
    return where(sample.first_t > 0.0, color, 0.0), where(sample.first_t > 0.0, 1.0, 0.0)


@function
def _within_pixel(rules: Rules, sample: Sample) -> tuple[Float, Float]:
    return lattice(sample.index, rules.samples)


@function
def _write_refined(world: World, canvas: Canvas, sample: Sample, x: int, y: int, seen: Vec3, covered: Float) -> None:
    summed = vec3(total(seen.x), total(seen.y), total(seen.z))
    color, alpha = resolve(summed, splat(total(covered)), WIDTH, canvas.linear_light)
    seen, covered = resolve(seen, covered, 1, canvas.linear_light)
    follow_lines(canvas.refining, canvas.frame, x, y, pack(seen, covered), pack(color, alpha))
    write_pixel(canvas.frame, x, y, pack(color, alpha)[0])
    if len(canvas.color):
        _write_arrays(world, canvas, sample, color, alpha, lane_index() == 0)


@function
def _write_arrays(world: World, canvas: Canvas, sample: Sample, color: Vec3, alpha: Float, lanes: Mask) -> None:
    color = clamp(color, 0.0, 1.0)
    channels, found = canvas.frame.channels, sample.first_t > 0.0
    normal, depth = where(found, sample.first_normal, 0.0), where(found, sample.depth, math.inf)
    for lane in range(WIDTH):
        if not lanes[lane]:
            continue
        pixel = (sample.y[lane] - canvas.top) * canvas.frame.width + sample.x[lane] - canvas.left
        if len(canvas.color):
            values = color.x[lane], color.y[lane], color.z[lane], alpha[lane]
            for channel in range(channels):
                canvas.color[pixel * channels + channel] = values[channel]
        if len(canvas.depth):
            canvas.depth[pixel] = depth[lane]
            canvas.normal[pixel] = vec3(normal.x[lane], normal.y[lane], normal.z[lane])
            canvas.object_id[pixel] = world.parts[sample.first_part[lane]].object_id if found[lane] else -1
