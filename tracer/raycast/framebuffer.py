"""The back end that draws slices as pixels, 16 columns at a time."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from tracer.compute import workers
from tracer.compute.across import any_lane, least
from tracer.compute.functions import clamp
from tracer.compute.jit import inline, kernel
from tracer.compute.lanes import WIDTH, Float, Int, floor, maximum, minimum, splat, to_int
from tracer.compute.memory import load, rest
from tracer.compute.pixels import Frame, new_frame, pack, write_block
from tracer.compute.tables import F32, Int32, Record, Table, Vector, local
from tracer.job import Job
from tracer.raycast.paint import MOST_TEXTURE_ROWS
from tracer.raycast.slices import Slice
from tracer.raycast.textures import Textures, fill_strip

_COLUMNS_PER_TASK = 64  # whole cache lines of a row, so that threads seldom share one
_RED_AND_BLUE, _GREEN = 0xFF00FF, 0x00FF00


class Backdrop(Record):
    ceiling: Vector
    floor: Vector


class _Columns(Record):
    """The slices of 16 columns, one in each lane."""

    top: Annotated[Table[F32], WIDTH]
    texel_count: Annotated[Table[F32], WIDTH]
    texels_a_pixel: Annotated[Table[F32], WIDTH]
    first_texel: Annotated[Table[Int32], WIDTH]
    texels: Annotated[Table[Int32], WIDTH * (MOST_TEXTURE_ROWS + 1)]


def draw_slices(
    slices: NDArray[Any], textures: Textures, backdrop: Backdrop, height: int, job: Job, threads: int | None
) -> NDArray[np.uint8]:
    frame = new_frame((len(slices), height))
    tasks = -(-len(slices) // _COLUMNS_PER_TASK)
    workers.run(_draw, tasks, frame, Table(Slice, slices), textures, backdrop, job=job, threads=threads, progress=None)
    return frame.pixels.array


@kernel
def _draw(tasks: workers.Tasks, frame: Frame, slices: Table[Slice], textures: Textures, backdrop: Backdrop) -> None:
    columns = local(_Columns)
    ceiling, ground = pack(backdrop.ceiling, splat(0.0)), pack(backdrop.floor, splat(0.0))
    for task in workers.claim(tasks):
        for x in range(task * _COLUMNS_PER_TASK, min((task + 1) * _COLUMNS_PER_TASK, frame.width), WIDTH):
            _gather_columns(columns, slices, textures, x)
            _draw_columns(frame, x, columns, ceiling, ground)


@inline
def _gather_columns(columns: _Columns, slices: Table[Slice], textures: Textures, x: int) -> None:
    first_texel = 0
    for lane in range(WIDTH):
        piece = slices[min(x + lane, len(slices) - 1)]
        count = fill_strip(textures, piece, rest(columns.texels, first_texel))
        columns.top[lane], columns.first_texel[lane], columns.texel_count[lane] = piece.top, first_texel, count
        columns.texels_a_pixel[lane] = count / max(piece.height, 1.0)
        first_texel += count


@inline
def _draw_columns(frame: Frame, x: int, columns: _Columns, ceiling: Int, ground: Int) -> None:
    horizon, top = frame.height / 2, load(columns.top, 0)
    bottom, highest = frame.height - top, int(least(top))
    textured, plain = any_lane(load(columns.texel_count, 0) > 1.0), columns.texels[load(columns.first_texel, 0)]
    on_horizon = _blend(ceiling, ground, splat(0.5))
    for y in range(frame.height):
        color = ceiling if y + 1 <= horizon else ground if y >= horizon else on_horizon
        if highest <= y < frame.height - highest:
            wall = _texture_color(columns, y - horizon) if textured else plain
            covered = minimum(bottom, y + 1) - maximum(top, y)
            color = _blend(color, wall, covered) if any_lane(covered < 1.0) else wall
        write_block(frame, x, y, WIDTH, color)


@inline
def _texture_color(columns: _Columns, below_horizon: float) -> Int:
    """The mean of the two texels that a pixel may straddle, by how much of it each covers."""
    count, step, first = load(columns.texel_count, 0), load(columns.texels_a_pixel, 0), load(columns.first_texel, 0)
    middle = count * 0.5 + step * (below_horizon + 0.5)
    upper = clamp(floor(middle - 0.5), 0.0, count - 1.0)
    lower = minimum(upper + 1.0, count - 1.0)
    share_of_lower = (middle - lower) / minimum(step, 1.0) + 0.5
    return _blend(columns.texels[first + to_int(upper)], columns.texels[first + to_int(lower)], share_of_lower)


@inline
def _blend(a: Int, b: Int, share_of_b: Float) -> Int:
    """Mixes packed pixels. Red and blue lie far enough apart to be multiplied together."""
    weight = to_int(clamp(share_of_b, 0.0, 1.0) * 256.0 + 0.5)
    red_and_blue = (a & _RED_AND_BLUE) * (256 - weight) + (b & _RED_AND_BLUE) * weight + 0x800080
    green = (a & _GREEN) * (256 - weight) + (b & _GREEN) * weight + 0x8000
    return (red_and_blue >> 8) & _RED_AND_BLUE | (green >> 8) & _GREEN
