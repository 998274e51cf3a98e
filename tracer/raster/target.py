"""Where a tile's results go."""

import math

from tracer.compute.across import to_bits
from tracer.compute.jit import function, inline
from tracer.compute.lanes import WIDTH, Float, Int, Mask, maximum, splat, where
from tracer.compute.memory import load
from tracer.compute.pixels import Frame
from tracer.compute.tables import F32, Int32, Int64, Record, Table
from tracer.compute.vec3 import Vec3
from tracer.raster.canvas import Canvas
from tracer.raster.instances import Scenery
from tracer.raster.lighting import Look
from tracer.raster.shade import Fragments
from tracer.raster.tile import Tile

_CONTRAST = 6  # levels between neighbouring pixels, that make an edge


class Target(Record):
    """A table that is empty is not wanted."""

    frame: Frame
    color: Table[F32]
    depth: Table[F32]
    normal: Table[F32]
    object_id: Table[Int32]
    nearness: Table[Float]  # the depth buffer itself, block by block

    # The picture of a first pass, as packed pixels inside a border, for a second pass to find its edges.
    to_keep: Table[Int32]
    to_refine: Table[Int32]
    kept_width: Int64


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
    hit: Mask,
) -> None:
    if len(target.normal):
        write_floats(target.normal, 3, canvas, x, y, where(hit, seen.surface.normal, 0.0), splat(0.0))
    for lane in range(WIDTH):
        place = _place(canvas, x, y, lane)
        if place >= 0 and len(target.depth):
            target.depth[place] = seen.depth[lane] / look.scale if hit[lane] else math.inf
        if place >= 0 and len(target.object_id):
            target.object_id[place] = scenery.instances[owners[lane] >> 1].object_id if hit[lane] else -1


@inline
def keep_block(target: Target, x: int, y: int, rgba: Int) -> None:
    for lane in range(WIDTH):
        target.to_keep[(y + 1 + lane // 4) * target.kept_width + x + 1 + lane % 4] = rgba[lane]


@inline
def _contrast(a: Int, b: Int) -> Int:
    most = splat(0)
    for shift in range(0, 32, 8):
        difference = (a >> shift & 255) - (b >> shift & 255)
        most = maximum(most, maximum(difference, -difference))
    return most


@function
def want_only_edges(tile: Tile, target: Target) -> bool:
    """Narrows a tile of single pixels to those that differ from a neighbour. Gives whether there are any."""
    pixels, width, found = target.to_refine, target.kept_width, 0
    for row in range(tile.height):
        edges = 0
        for column in range(0, tile.width, WIDTH):
            start = (tile.top + row + 1) * width + tile.left + column + 1
            own, most = load(pixels, start), splat(0)
            for step in (-1, 1, -width, width):
                most = maximum(most, _contrast(own, load(pixels, start + step)))
            edges |= to_bits(most > _CONTRAST) << column
        tile.wanted[row] &= edges
        found |= tile.wanted[row]
    return found != 0
