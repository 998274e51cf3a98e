"""Lines and wireframes (chapter 6).

The book's line has one pixel in each column, or in each row if it is steep. So does a band that is one pixel high, or
one wide; and as two triangles, a band gets depth, attributes and anti-aliasing like anything else.
"""

from tracer.compute.jit import function
from tracer.compute.lanes import where
from tracer.compute.tables import local
from tracer.compute.vec3 import vec3
from tracer.raster.batch import ATTRIBUTES, ON_CANVAS, Batch, get, has, put
from tracer.raster.canvas import Canvas
from tracer.raster.tile import Buffers, Tile
from tracer.raster.triangles import fill_triangles

ALL_EDGES = 0b111  # Edge i runs from corner i to the next.
_BAND = ((0, -0.5), (1, -0.5), (1, 0.5), (0, -0.5), (1, 0.5), (0, 0.5))  # each corner's end of the line, and side


@function
def _draw_line(tile: Tile, buffers: Buffers, canvas: Canvas, batch: Batch, lanes: int, edge: int) -> None:
    run = abs(get(batch, ON_CANVAS, (edge + 1) % 3) - get(batch, ON_CANVAS, edge))
    across = where(run.y > run.x, vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0))
    band = local(Batch)
    band.backs = batch.backs
    for index in range(len(_BAND)):
        end, side = _BAND[index]
        corner, source = index % 3, (edge + end) % 3
        put(band, ON_CANVAS, corner, get(batch, ON_CANVAS, source) + across * side)
        for what in range(ATTRIBUTES):
            if has(tile.attributes, what):
                put(band, what, corner, get(batch, what, source))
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
