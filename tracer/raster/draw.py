"""The rasterizer's one kernel: for each tile and each sample, draw the scene, then shade what is left in sight."""

from tracer.compute.across import lane_index, lowest_bit, total
from tracer.compute.functions import clamp
from tracer.compute.jit import function, inline, kernel
from tracer.compute.lanes import WIDTH, Float, maximum, splat, where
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
from tracer.raster.shade import Fragments, shade_block
from tracer.raster.target import Target, keep_block, want_only_edges, write_floats, write_geometry
from tracer.raster.tile import Buffers, Tile, start_samples, start_tile
from tracer.shading.srgb import encode_srgb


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
) -> None:
    tiles = tile_count(canvas)
    threads = min(threads or core_count(), tiles)
    desks = _Desks(buffers=Table.empty(Buffers, threads), taken=Table.zeros(Int64, 1))
    run(_draw_tiles, tiles, desks, canvas, scenery, look, target, job=job, threads=threads, progress=progress)


@inline
def _write_pixels(target: Target, canvas: Canvas, look: Look, x: int, y: int, color: Vec3, alpha: Float) -> None:
    """From the sums of each lane's samples."""
    if canvas.block_side == 1:
        color, alpha = vec3(total(color.x), total(color.y), total(color.z)), splat(total(alpha))
    if canvas.samples > 1:
        color, alpha = color / maximum(alpha, 1.0), alpha * (1 / canvas.samples)
    if look.linear:
        color = encode_srgb(color)
    rgba = pack(color, alpha)
    if canvas.block_side == 1:
        write_pixel(target.frame, x, y, rgba[0])
    else:
        write_block(target.frame, x, y, 4, rgba)
    if len(target.to_keep):
        keep_block(target, x, y, rgba)
    if len(target.color):
        write_floats(target.color, target.frame.channels, canvas, x, y, color, alpha)


@function
def _shade_tile(
    tile: Tile, buffers: Buffers, canvas: Canvas, scenery: Scenery, look: Look, target: Target, first: int, end: int
) -> None:
    """Adds samples `first` to `end` to the tile's pixels, and writes them if those were the last."""
    seen = local(Fragments)
    seen.ground = seen.surface.normal = vec3(0.0, 0.0, 0.0)
    seen.surface.specular = splat(0.0)
    in_use = splat(True) if canvas.block_side == 4 else lane_index() < end - first
    wants_geometry = len(target.depth) + len(target.normal) + len(target.object_id) > 0
    for row in range(TILE_SIDE):
        columns = tile.wanted[row]
        while columns:
            column = lowest_bit(columns)
            columns &= columns - 1
            block = row * TILE_SIDE + column
            x, y = tile.left + column * tile.block_side, tile.top + row * tile.block_side
            color, hit = shade_block(seen, tile, buffers, row, column, canvas, scenery, look)
            if wants_geometry:
                write_geometry(target, canvas, scenery, look, x, y, seen, buffers.owners[block], hit)

            counts = in_use & hit if look.transparent else in_use
            color, alpha = where(counts, clamp(color, 0.0, 1.0), 0.0), where(counts, 1.0, 0.0)
            if first:
                color, alpha = color + buffers.color_sums[block], alpha + buffers.alpha_sums[block]
            if end < canvas.samples:
                buffers.color_sums[block], buffers.alpha_sums[block] = color, alpha
            else:
                _write_pixels(target, canvas, look, x, y, color, alpha)


@inline
def _keep_depth_buffer(tile: Tile, buffers: Buffers, canvas: Canvas, target: Target) -> None:
    for row in range(tile.height // 4):
        start = (tile.top // 4 + row) * (canvas.width // 4) + tile.left // 4
        for column in range(tile.width // 4):
            target.nearness[start + column] = buffers.nearness[row * TILE_SIDE + column]


@kernel
def _draw_tiles(tasks: Tasks, desks: _Desks, canvas: Canvas, scenery: Scenery, look: Look, target: Target) -> None:
    tile, buffers = local(Tile), desks.buffers[fetch_add(desks.taken, 0, 1)]
    at_once = WIDTH if canvas.block_side == 1 else 1
    for number in claim(tasks):
        start_tile(tile, canvas, number)
        if len(target.to_refine) and not want_only_edges(tile, target):
            continue
        for first in range(0, canvas.samples, at_once):
            if cancelled(tasks):
                return
            start_samples(tile, buffers, canvas, first + (lane_index() & at_once - 1))
            render_scene(tile, buffers, canvas, scenery, look, tasks)
            if canvas.depth_only:
                _keep_depth_buffer(tile, buffers, canvas, target)
            else:
                _shade_tile(tile, buffers, canvas, scenery, look, target, first, min(first + at_once, canvas.samples))
