"""The rasterizer's one kernel: for each tile and each sample, draw the scene, then shade what is left in sight."""

from typing import Annotated

from tracer.compute.across import any_lane, count_lanes, lane_index, lowest_bit, total
from tracer.compute.functions import clamp
from tracer.compute.jit import function, inline, kernel
from tracer.compute.lanes import WIDTH, Float, splat, where
from tracer.compute.memory import fetch_add
from tracer.compute.pixels import pack, write_block, write_pixel
from tracer.compute.tables import Int64, Record, Table, local
from tracer.compute.vec3 import Vec3, vec3
from tracer.compute.workers import Tasks, cancelled, claim, core_count, run
from tracer.job import Job
from tracer.raster.canvas import TILE_SIDE, Canvas, tile_count
from tracer.raster.instances import Scenery
from tracer.raster.lighting import Look
from tracer.raster.pipeline import render_scene
from tracer.raster.shade import Fragments, color_of, find_surfaces, locate
from tracer.raster.target import Target, want_refined, write_floats, write_geometry
from tracer.raster.tile import COUNTS, NOTHING, SAMPLES_SHADED, Buffers, Tile, pixel_of, start_samples, start_tile
from tracer.shading.antialiasing import resolve
from tracer.shading.materials import NO_TEXTURE
from tracer.shading.refining import follow_lines

_RUN = 8


class _Run(Record):
    seen: Annotated[Table[Fragments], _RUN]
    blocks: Annotated[Table[Int64], _RUN]


class _Desks(Record):
    """Buffers for each thread: they are too large for its stack."""

    buffers: Table[Buffers]
    taken: Table[Int64]


def draw(
    canvas: Canvas,
    scenery: Scenery,
    look: Look,
    target: Target,
    job: Job,
    threads: int | None,
    progress: tuple[float, float] | None = None,
) -> bool:
    """Gives whether there was any pixel to draw."""
    tiles = tile_count(canvas)
    threads = min(threads or core_count(), tiles)
    desks = _Desks(buffers=Table.empty(Buffers, threads), taken=Table.zeros(Int64, 1))
    arguments = desks, canvas, scenery, look, target
    return any(run(_draw_tiles, tiles, *arguments, job=job, threads=threads, progress=progress))


@inline
def _write_pixels(target: Target, canvas: Canvas, look: Look, x: int, y: int, color: Vec3, alpha: Float) -> None:
    """From the sums of each lane's samples."""
    if canvas.block_side == 4:
        color, alpha = resolve(color, alpha, canvas.samples, look.linear)
        write_block(target.frame, x, y, 4, pack(color, alpha))
    else:
        samples, summed = (color, alpha), vec3(total(color.x), total(color.y), total(color.z))
        color, alpha = resolve(summed, splat(total(alpha)), canvas.samples, look.linear)
        if len(target.refining.done):
            each = pack(*resolve(samples[0], samples[1], 1, look.linear))
            follow_lines(target.refining, target.frame, x, y, each, pack(color, alpha))
        write_pixel(target.frame, x, y, pack(color, alpha)[0])
    if len(target.color):
        write_floats(target.color, target.frame.channels, canvas, x, y, color, alpha)


@inline
def _add_samples(
    tile: Tile, buffers: Buffers, block: int, canvas: Canvas, look: Look, target: Target, color: Vec3
) -> None:
    """Writes the block's pixels too, if these samples are their last."""
    color, alpha = clamp(color, 0.0, 1.0), splat(1.0)
    if look.transparent or canvas.block_side == 1:
        counts = (tile.samples < canvas.samples) & ((buffers.nearness[block] > NOTHING) | (not look.transparent))
        color, alpha = where(counts, color, 0.0), where(counts, 1.0, 0.0)
    if tile.samples[0] > 0:
        color, alpha = color + buffers.color_sums[block], alpha + buffers.alpha_sums[block]
    if tile.samples[WIDTH - 1] < canvas.samples - 1:
        buffers.color_sums[block], buffers.alpha_sums[block] = color, alpha
    else:
        x, y = pixel_of(tile, block)
        _write_pixels(target, canvas, look, x, y, color, alpha)


@function
def _shade_tile(tile: Tile, buffers: Buffers, canvas: Canvas, scenery: Scenery, look: Look, target: Target) -> None:
    """Each step is done for a few blocks before the next begins, so that the processor can overlap their work."""
    scratch = local(_Run)
    blocks, seen = scratch.blocks, scratch.seen
    for index in range(_RUN):  # Lanes that see nothing are computed too, and denormal garbage would be slow.
        surface = seen[index].surface
        seen[index].ground = seen[index].direction = surface.normal = surface.color = vec3(0.0, 0.0, 0.0)
        surface.specular = surface.reflective = splat(0.0)
    wants_geometry = len(target.depth) + len(target.normal) + len(target.object_id) > 0
    sky_varies = look.sky.is_gradient or look.sky.panorama != NO_TEXTURE
    may_skip = canvas.samples == 1 and not (sky_varies or wants_geometry or len(target.color))
    blank = splat(0) if look.transparent else pack(*resolve(look.sky.horizon, splat(1.0), 1, look.linear))
    for row in range(TILE_SIDE):
        columns = tile.wanted[row]
        while columns:
            count = 0
            while columns and count < _RUN:
                block, columns = row * TILE_SIDE + lowest_bit(columns), columns & (columns - 1)
                if may_skip and not any_lane(buffers.nearness[block] > NOTHING):
                    x, y = pixel_of(tile, block)
                    write_block(target.frame, x, y, 4, blank)
                else:
                    blocks[count], count = block, count + 1
                    tile.counts[SAMPLES_SHADED] += count_lanes(buffers.nearness[block] > NOTHING)
            for index in range(count):
                locate(seen[index], tile, buffers, blocks[index], canvas, look)
            for index in range(count):
                find_surfaces(seen[index], buffers, blocks[index], canvas, scenery, look)
            for index in range(count):
                seen[index].color = color_of(seen[index], buffers, blocks[index], canvas, look)
            for index in range(count):
                _add_samples(tile, buffers, blocks[index], canvas, look, target, seen[index].color)
                if wants_geometry:
                    x, y = pixel_of(tile, blocks[index])
                    write_geometry(target, canvas, scenery, look, x, y, seen[index], buffers.owners[blocks[index]])


@inline
def _keep_depth_buffer(tile: Tile, buffers: Buffers, canvas: Canvas, target: Target) -> None:
    for row in range(tile.height // 4):
        start = (tile.top // 4 + row) * (canvas.width // 4) + tile.left // 4
        for column in range(tile.width // 4):
            target.nearness[start + column] = buffers.nearness[row * TILE_SIDE + column]


@function
def _draw_tile(
    tile: Tile, buffers: Buffers, canvas: Canvas, scenery: Scenery, look: Look, target: Target, tasks: Tasks
) -> None:
    at_once = WIDTH if canvas.block_side == 1 else 1
    for first in range(0, canvas.samples, at_once):
        if cancelled(tasks):
            return
        start_samples(tile, buffers, canvas, first + (lane_index() & at_once - 1))
        render_scene(tile, buffers, canvas, scenery, look, tasks)
        if canvas.depth_only:
            _keep_depth_buffer(tile, buffers, canvas, target)
        else:
            _shade_tile(tile, buffers, canvas, scenery, look, target)


@kernel
def _draw_tiles(tasks: Tasks, desks: _Desks, canvas: Canvas, scenery: Scenery, look: Look, target: Target) -> bool:
    tile, buffers, drew = local(Tile), desks.buffers[fetch_add(desks.taken, 0, 1)], False
    for count in range(len(COUNTS)):
        tile.counts[count] = 0
    for number in claim(tasks):
        start_tile(tile, canvas, number)
        if not len(target.refining.done):
            _draw_tile(tile, buffers, canvas, scenery, look, target, tasks)
            drew = True
            continue
        while want_refined(tile, target, number):
            _draw_tile(tile, buffers, canvas, scenery, look, target, tasks)
            drew = True
    for count in range(len(target.counts)):
        fetch_add(target.counts, count, tile.counts[count])
    return drew
