"""Where a tile's results go."""

import math

from tracer.compute.jit import function, inline
from tracer.compute.lanes import WIDTH, Float, Int, splat, where
from tracer.compute.pixels import Frame
from tracer.compute.tables import F32, Int32, Int64, Record, Table
from tracer.compute.vec3 import Vec3
from tracer.raster.canvas import Canvas
from tracer.raster.instances import Scenery
from tracer.raster.lighting import Look
from tracer.raster.shade import Fragments
from tracer.raster.tile import Tile
from tracer.shading.refining import Refining, take_pixels


class Target(Record):
    """A table that is empty is not wanted."""

    frame: Frame
    color: Table[F32]
    depth: Table[F32]
    normal: Table[F32]
    object_id: Table[Int32]
    nearness: Table[Float]  # the depth buffer itself, block by block
    counts: Table[Int64]
    refining: Refining  # If given, only the pixels that it calls for are drawn.


@inline
def _place(canvas: Canvas, x: int, y: int, lane: int) -> int:
    """The index of the pixel that is in this lane of the block at (x, y), or −1."""
    x, y = x + lane % 4, y + lane // 4
    return y * canvas.width + x if x < canvas.width and y < canvas.height else -1


@function
def write_floats(table: Table[F32], channels: int, canvas: Canvas, x: int, y: int, first: Vec3, fourth: Float) -> None:
    for lane in range(canvas.block_side * canvas.block_side):
        place = _place(canvas, x, y, lane)
        values = first.x[lane], first.y[lane], first.z[lane], fourth[lane]
        for channel in range(channels if place >= 0 else 0):
            table[place * channels + channel] = values[channel]


@function
def write_geometry(
    target: Target,
    canvas: Canvas,
    scenery: Scenery,
    look: Look,
    x: int,
    y: int,
    seen: Fragments,
    owners: Int,
) -> None:
    hit = seen.depth > 0.0
    if len(target.normal):
        write_floats(target.normal, 3, canvas, x, y, where(hit, seen.surface.normal, 0.0), splat(0.0))
    for lane in range(WIDTH):
        place = _place(canvas, x, y, lane)
        if place >= 0 and len(target.depth):
            target.depth[place] = seen.depth[lane] / look.scale if hit[lane] else math.inf
        if place >= 0 and len(target.object_id):
            target.object_id[place] = scenery.instances[owners[lane] >> 1].object_id if hit[lane] else -1


@function
def want_refined(tile: Tile, target: Target, number: int) -> bool:
    """Narrows a tile of single pixels to those that now need more samples. Gives whether there are any."""
    found, right = 0, tile.left + tile.width
    for row in range(tile.height):
        tile.wanted[row] = take_pixels(target.refining, target.frame, number, tile.left, right, tile.top + row)
        found |= tile.wanted[row]
    return found != 0
