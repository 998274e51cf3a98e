"""From pixels to rays and back: tiles, supersampling, and the arrays that are written."""

import math
from typing import Any

from tracer.compute.across import lane_index, lowest_bit, to_bits, total
from tracer.compute.functions import clamp
from tracer.compute.jit import function, inline, kernel
from tracer.compute.lanes import WIDTH, Float, Mask, maximum, splat, where
from tracer.compute.memory import fetch_add, load
from tracer.compute.pixels import Frame, pack, write_block, write_pixel
from tracer.compute.sampling import lattice
from tracer.compute.tables import F32, U8, Flag, Int32, Int64, Record, Table, Vector, local
from tracer.compute.vec3 import Vec3, dot, vec3
from tracer.compute.workers import Tasks, cancelled, claim
from tracer.raytrace.eye import Eye, eye_ray
from tracer.raytrace.tracing import COUNTS, Rules, Sample
from tracer.raytrace.whitted import trace_ray
from tracer.raytrace.world import Extras, World
from tracer.shading.srgb import encode_srgb

TILE = 32
BLOCK = 4  # A packet is 4×4 pixels, or 16 samples of one pixel.
_EDGE = 10  # A pixel is refined where twice its value is more levels than this from the sum of opposite neighbours.


class Canvas(Record):
    frame: Frame
    linear_light: Flag
    left: Int64  # where the frame lies in the whole picture
    top: Int64
    first_look: Table[U8]  # When refining: the picture so far, with a border of one pixel, and 16 bytes to spare.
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
    sample, frame = local(Sample), canvas.frame
    sample.events = 0
    for count in range(len(COUNTS)):
        sample.counts[count] = 0
    tiles_across = (frame.width + TILE - 1) // TILE
    for tile in claim(tasks):
        left, top = tile % tiles_across * TILE, tile // tiles_across * TILE
        right, bottom = min(left + TILE, frame.width), min(top + TILE, frame.height)
        if len(canvas.first_look):
            for y in range(top, bottom):
                edges = _edges(canvas, left, right, y)
                while edges and not cancelled(tasks):
                    _refine_pixel(world, extras, rules, eye, canvas, sample, left + lowest_bit(edges), y)
                    edges &= edges - 1
        else:
            for y in range(top, bottom, BLOCK):
                for x in range(left, right, BLOCK):
                    _draw_block(tasks, world, extras, rules, eye, canvas, sample, x, y)
    for count in range(len(COUNTS)):
        fetch_add(canvas.counts, count, sample.counts[count])
    return sample.events


@inline
def _draw_block(
    tasks: Tasks, world: World, extras: Any, rules: Rules, eye: Eye, canvas: Canvas, sample: Sample, x: int, y: int
) -> None:
    columns, rows = x + (lane_index() & 3), y + (lane_index() >> 2)
    inside = (columns < canvas.frame.width) & (rows < canvas.frame.height)
    sample.x, sample.y = columns + canvas.left, rows + canvas.top
    color, coverage = vec3(0.0, 0.0, 0.0), splat(0.0)
    for index in range(rules.samples):
        if cancelled(tasks):
            return
        sample.index = index
        seen, covered = _take_sample(world, extras, rules, eye, canvas, sample, inside)
        color, coverage = color + seen, coverage + covered
    color, alpha = _resolve(canvas, color, coverage, rules.samples)
    write_block(canvas.frame, x, y, BLOCK, pack(color, alpha))
    if len(canvas.color) + len(canvas.depth):
        _write_arrays(world, canvas, sample, color, alpha, inside)


@inline
def _refine_pixel(
    world: World, extras: Any, rules: Rules, eye: Eye, canvas: Canvas, sample: Sample, x: int, y: int
) -> None:
    sample.x, sample.y, sample.index = x + canvas.left, y + canvas.top, lane_index()
    seen, covered = _take_sample(world, extras, rules, eye, canvas, sample, splat(True))
    color, alpha = _resolve(canvas, vec3(total(seen.x), total(seen.y), total(seen.z)), splat(total(covered)), WIDTH)
    write_pixel(canvas.frame, x, y, pack(color, alpha)[0])
    if len(canvas.color):
        _write_arrays(world, canvas, sample, color, alpha, lane_index() == 0)


@function
def _take_sample(
    world: World, extras: Extras | None, rules: Rules, eye: Eye, canvas: Canvas, sample: Sample, live: Mask
) -> tuple[Vec3, Float]:
    """The colour, and 1 where it counts: everywhere but on a transparent background."""
    within_x, within_y = lattice(sample.index, rules.samples)
    ray = eye_ray(eye, sample, within_x, within_y)
    # Clamped before it is averaged, or the edge of a bright highlight would stay jagged.
    color = clamp(trace_ray(world, extras, rules, sample, ray, splat(rules.pixel_width), live), 0.0, 1.0)
    if len(canvas.depth):
        sample.depth = eye.head_start + sample.first_t * dot(ray.direction, eye.forward)
    if canvas.frame.channels == 3:
        return color, splat(1.0)
    return where(sample.first_t > 0.0, color, 0.0), where(sample.first_t > 0.0, 1.0, 0.0)


@inline
def _resolve(canvas: Canvas, color: Vec3, coverage: Float, samples: int) -> tuple[Vec3, Float]:
    if samples > 1:
        color, coverage = color * (1.0 / maximum(coverage, 1.0)), coverage * (1.0 / samples)
    return encode_srgb(color) if canvas.linear_light else color, coverage


@inline
def _edges(canvas: Canvas, left: int, right: int, y: int) -> int:
    """A bit for each pixel of a tile's row that stands out from its neighbours. A smooth slope doesn't."""
    look, channels, edges = canvas.first_look, canvas.frame.channels, 0
    row = (canvas.frame.width + 2) * channels
    start = (y + 1) * row + (left + 1) * channels
    for offset in range(0, (right - left) * channels, WIDTH):
        at = start + offset
        twice = 2 * load(look, at)
        across = twice - load(look, at - channels) - load(look, at + channels)
        down = twice - load(look, at - row) - load(look, at + row)
        steep = to_bits(maximum(maximum(across, -across), maximum(down, -down)) > _EDGE)
        while steep:
            edges |= 1 << (offset + lowest_bit(steep)) // channels
            steep &= steep - 1
    return edges & (1 << right - left) - 1


@function
def _write_arrays(world: World, canvas: Canvas, sample: Sample, color: Vec3, alpha: Float, lanes: Mask) -> None:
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
