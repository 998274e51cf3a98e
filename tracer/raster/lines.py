"""Lines and wireframes (chapter 6).

The book's line has one pixel in each column, or in each row if it is steep. So does a band that is one pixel high, or
one wide; and as two triangles, a band gets depth, attributes and anti-aliasing like anything else.
"""

from tracer.compute.jit import function
from tracer.compute.lanes import where
from tracer.compute.tables import local
from tracer.compute.vec3 import vec3
from tracer.raster.batch import ON_CANVAS, Batch, get, has, put
from tracer.raster.canvas import Canvas
from tracer.raster.tile import Buffers, Tile
from tracer.raster.triangles import fill_triangles

ALL_EDGES = 0b111  # Edge i runs from corner i to the next.
_SETBACK = 1e-5  # of the depth, by instance: of two that have an edge in one place, rounding must not pick the winner
_BAND = ((0, -0.5), (1, -0.5), (1, 0.5), (0, -0.5), (1, 0.5), (0, 0.5))  # each corner's end of the line, and side


@function
def _draw_line(tile: Tile, buffers: Buffers, canvas: Canvas, batch: Batch, lanes: int, edge: int) -> None:
    following = (edge + 1) % 3
    run = get(batch, ON_CANVAS, following) - get(batch, ON_CANVAS, edge)
    is_steep = abs(run.y) > abs(run.x)
    across = where(is_steep, vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0))
    # Always rightward or downward: a shared edge then has exactly one depth, and takes one colour along its length.
    backward = where(is_steep, run.y, run.x) < 0.0
    band, setback = local(Batch), _SETBACK * (tile.instance % 32)
    band.backs = batch.backs
    for index in range(len(_BAND)):
        end, side = _BAND[index]
        corner, is_following = index % 3, backward ^ (end == 1)
        for what in range(ON_CANVAS + 1):
            if what == ON_CANVAS or has(tile.attributes, what):
                put(band, what, corner, where(is_following, get(batch, what, following), get(batch, what, edge)))
        on_line = get(band, ON_CANVAS, corner)
        put(band, ON_CANVAS, corner, on_line + across * side - vec3(0.0, 0.0, abs(on_line.z) * setback))
        if corner == 2:
            fill_triangles(tile, buffers, canvas, band, lanes)


@function
def fill_or_outline(tile: Tile, buffers: Buffers, canvas: Canvas, batch: Batch, lanes: int, edges: int) -> None:
    if not canvas.wireframe:
        fill_triangles(tile, buffers, canvas, batch, lanes)
        return
    for edge in range(3):
        if edges >> edge & 1:
            _draw_line(tile, buffers, canvas, batch, lanes, edge)
