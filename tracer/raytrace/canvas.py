"""From pixels to rays and back: tiles, supersampling, and the arrays that are written."""

import math

from tracer.compute.across import lane_index, lowest_bit, total
from tracer.compute.functions import clamp
from tracer.compute.jit import function, inline, kernel
from tracer.compute.lanes import WIDTH, Float, Mask, minimum, splat, where
from tracer.compute.memory import copy, fetch_add
from tracer.compute.pixels import Frame, pack, write_block, write_pixel
from tracer.compute.sampling import lattice
from tracer.compute.tables import F32, Flag, Int32, Int64, Record, Table, Vector, local
from tracer.compute.vec3 import Vec3, dot, vec3
from tracer.compute.workers import Tasks, cancelled, claim
from tracer.raytrace.beams import bounds_of, is_narrow
from tracer.raytrace.eye import Eye, eye_ray, through_pinhole
from tracer.raytrace.families import forget
from tracer.raytrace.shortlists import draw_up
from tracer.raytrace.tracing import COUNTS, EYE_RAYS, Rules, Sample
from tracer.raytrace.whitted import trace_ray
from tracer.raytrace.world import Extras, World
from tracer.scene.space import FAR
from tracer.shading.antialiasing import resolve
from tracer.shading.refining import TILE, Refining, follow_lines, take_pixels

BLOCK = 4  # A packet is 4×4 pixels, or 16 samples of one pixel.
_EVERY_BLOCK = -1  # a bit for each of a tile's 64
_SPIRAL = 0x0123_7BFE_DC84_9A65  # the 16 blocks of a quarter of a tile, each as 4 × row + column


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


def tile_count(size: tuple[int, int]) -> int:
    return -(-size[0] // TILE) * -(-size[1] // TILE)


@kernel
def draw_tiles(tasks: Tasks, world: World, extras: Extras | None, rules: Rules, eye: Eye, canvas: Canvas) -> int:
    """Gives how many events were noted."""
    sample, frame, refining = local(Sample), canvas.frame, len(canvas.refining.done) > 0
    sample.events = 0
    forget(sample.families)
    for count in range(len(COUNTS)):
        sample.counts[count] = 0
    tiles_across = (frame.width + TILE - 1) // TILE
    for tile in claim(tasks):
        left, top = tile % tiles_across * TILE, tile // tiles_across * TILE
        right, bottom = min(left + TILE, frame.width), min(top + TILE, frame.height)
        may_fill = canvas.plain_background and not refining and right - left == TILE == bottom - top
        row, listed, sample.families.tile = top, False, tile
        while row < bottom:
            if refining:
                waiting, y = take_pixels(canvas.refining, frame, tile, left, right, row), row
                row = max(row - 1, top) if waiting else row + 1  # Refining a pixel can call for the one above it.
            else:
                waiting, y, row = _EVERY_BLOCK, top, bottom
            if waiting and not listed:
                _shortlist_tile(world, eye, sample, left + canvas.left, top + canvas.top)
                listed = True
            while waiting:
                across, down = (lowest_bit(waiting), 0) if refining else _block_at(lowest_bit(waiting))
                waiting &= waiting - 1
                if left + across < right and y + down < bottom:
                    _draw_packet(tasks, world, extras, rules, eye, canvas, sample, left + across, y + down, refining)
                    if may_fill and sample.in_tile.count == 0:
                        _fill_tile(frame, sample, rules, left, top, left + across, y + down)
                        break
    for count in range(len(COUNTS)):
        fetch_add(canvas.counts, count, sample.counts[count])
    return sample.events


@inline
def _block_at(number: int) -> tuple[int, int]:
    """Where a tile's 64 blocks are, in the order that they are drawn: by quarters, each from its middle outward."""
    quarter, within = number >> 4, _SPIRAL >> 4 * (number & 15)
    return BLOCK * (4 * (quarter & 1) + (within & 3)), BLOCK * (2 * (quarter & 2) + (within >> 2 & 3))


@function
def _fill_tile(frame: Frame, sample: Sample, rules: Rules, left: int, top: int, x: int, y: int) -> None:
    """With copies of the pixel at (x, y)."""
    channels = frame.channels
    row, start = frame.width * channels, (top * frame.width + left) * channels
    for place in range(0, TILE * channels, channels):
        for channel in range(channels):
            frame.pixels[start + place + channel] = frame.pixels[y * row + x * channels + channel]
    for down in range(1, TILE):
        copy(frame.pixels, start + down * row, frame.pixels, start, TILE * channels)
    sample.counts[EYE_RAYS] += (TILE * TILE - WIDTH) * rules.samples


@inline
def _shortlist_tile(world: World, eye: Eye, sample: Sample, left: int, top: int) -> None:
    corners = through_pinhole(eye, left + (lane_index() & 1) * float(TILE), top + (lane_index() & 2) * (TILE / 2))
    low, high = bounds_of(corners, splat(True))
    if eye.lens_radius == 0 and is_narrow(low, high, FAR):
        draw_up(sample.in_tile, world.forest, low, high, FAR)
    else:
        sample.in_tile = world.everything


@inline
def _draw_packet(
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
