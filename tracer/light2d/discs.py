"""The shadows of lights that are discs: finding the few walls that matter to each packet of pixels.

A block of 256×256 pixels is split into 4×4 squares, one to a lane, three times over. Each time, a square in one wall's
umbra is dark, and the others keep only the walls whose penumbra they touch.
"""

import math
from typing import Annotated

from tracer.compute import workers
from tracer.compute.across import any_lane, lane_index, lowest_bit, to_bits
from tracer.compute.jit import function, inline, kernel
from tracer.compute.lanes import WIDTH, Float, maximum, splat, to_float
from tracer.compute.memory import copy, fetch_add, rest, store
from tracer.compute.sampling import pixel_seed
from tracer.compute.tables import F32, F64, Int32, Int64, Record, Table, local
from tracer.compute.workers import Tasks, cancelled, claim, core_count
from tracer.job import Job
from tracer.light2d.blockers import Blockers
from tracer.light2d.gaps import Gaps
from tracer.light2d.layer import DARK, LIT, MIXED, TILE, TILE_PIXELS, Layer
from tracer.light2d.occluders import Occluder, reaches
from tracer.light2d.sampled import sampled_share
from tracer.light2d.soft import visible_share

_PACKET, _PATCH, _BLOCK = TILE // 4, TILE * 4, TILE * 16
# Of walls for the block, a patch, a tile and a packet; of the squares they touch, for the first three; and of blockers.
_LISTS = 8


class Disc(Record):
    layer: Layer
    walls: Table[Occluder]
    per_pixel: F64  # a pixel's side, in source radii
    reach: F64  # of the light, in source radii
    rays: Int64  # 0 for exact shadows
    jitter: Int64  # 1 for each pixel to have its own rays
    glow: Table[F32]


class _Scratch(Record):
    """Room for each thread to list `room` walls."""

    room: Int64
    threads: Annotated[Table[Int64], 1]
    lists: Table[Int32]
    intervals: Table[Float]
    wall_ends: Table[F32]


class _Desk(Record):
    """One thread's part of that."""

    gaps: Gaps
    blockers: Blockers
    room: Int64
    lists: Table[Int32]


class _Packet(Record):
    shares: Annotated[Table[F32], WIDTH]


@inline
def _centers(disc: Disc, left: int, top: int, side: int) -> tuple[Float, Float]:
    """Of 4×4 squares of this side, in source radii from the light."""
    x, y = left + (side - 1) / 2 - disc.layer.light_x, top + (side - 1) / 2 - disc.layer.light_y
    across, down = to_float((lane_index() & 3) * side), to_float((lane_index() >> 2) * side)
    return (across + x) * disc.per_pixel, (down + y) * disc.per_pixel


@function
def _split(disc: Disc, left: int, top: int, side: int, listed: Table[Int32], count: int, touched: Table[Int32]) -> int:
    """Notes which squares each wall may shade, and gives the squares that may get light. Both are sets of bits."""
    (x, y), half, walls = _centers(disc, left, top, side), side / 2 * disc.per_pixel, disc.walls
    near_x, near_y = maximum(abs(x) - half, 0.0), maximum(abs(y) - half, 0.0)
    in_layer = (left + (lane_index() & 3) * side < disc.layer.columns * TILE) & (
        top + (lane_index() >> 2) * side < disc.layer.rows * TILE
    )
    alive = to_bits(in_layer & (near_x * near_x + near_y * near_y < disc.reach * disc.reach))
    entered = 0
    for place in range(count):
        if not alive:
            break
        wall = walls[listed[place]]
        penumbra, umbra = wall.penumbra, wall.umbra
        touched[place] = (
            reaches(penumbra[0], x, y, half) & reaches(penumbra[1], x, y, half) & reaches(penumbra[2], x, y, half)
        )
        # Segments that follow one another round the light have one umbra, which is wider than theirs together.
        if not (wall.continues and place and listed[place - 1] == listed[place] - 1):
            entered = 0
        entered = (entered | reaches(umbra[0], x, y, -half)) & reaches(umbra[2], x, y, -half)
        alive &= ~(entered & reaches(umbra[1], x, y, -half))
    return alive


@inline
def _narrow(square: int, listed: Table[Int32], count: int, touched: Table[Int32], into: Table[Int32]) -> int:
    kept = 0
    for place in range(count):
        into[kept] = listed[place]
        kept += touched[place] >> square & 1
    return kept


@function
def _shade_tile(disc: Disc, left: int, top: int, listed: Table[Int32], count: int, desk: _Desk) -> None:
    layer, packet, room = disc.layer, local(_Packet), desk.room
    tile = left // TILE * layer.rows + top // TILE
    if not count:
        layer.states[tile] = LIT
        return
    touched, few = rest(listed, room), rest(listed, 2 * room)
    alive = _split(disc, left, top, _PACKET, listed, count, touched)
    if not alive:
        return
    some_light = splat(False)
    for square in range(WIDTH):
        column, row = square % 4 * _PACKET, square // 4 * _PACKET
        shares = splat(0.0)
        if alive >> square & 1:
            kept = _narrow(square, listed, count, touched, few)
            x, y = _centers(disc, left + column, top + row, 1)
            if not kept:
                shares = splat(1.0)
            elif disc.rays:
                pixel_x = layer.left * TILE + left + column + (lane_index() & 3)
                pixel_y = layer.top * TILE + top + row + (lane_index() >> 2)
                seed = pixel_seed(pixel_x, pixel_y) * disc.jitter
                shares = sampled_share(disc.walls, few, kept, x, y, disc.rays, seed, disc.glow)
            else:
                shares = visible_share(disc.walls, few, kept, x, y, desk.gaps, desk.blockers)
        some_light |= shares > 0.0
        store(packet.shares, 0, shares)
        for line in range(_PACKET):
            start = tile * TILE_PIXELS + (row + line) * TILE + column
            copy(layer.shares, start, packet.shares, line * _PACKET, _PACKET)
    layer.states[tile] = MIXED if any_lane(some_light) else DARK


@inline
def _take_desk(desk: _Desk, scratch: _Scratch) -> None:
    room, gaps, blockers = scratch.room, desk.gaps, desk.blockers
    start = fetch_add(scratch.threads, 0, 1) * room
    desk.room, desk.lists = room, rest(scratch.lists, _LISTS * start)
    gaps.starts, gaps.ends = rest(scratch.intervals, 2 * start), rest(scratch.intervals, 2 * start + room)
    ends, blockers.found = rest(scratch.wall_ends, 4 * start), rest(desk.lists, (_LISTS - 1) * room)
    blockers.ax, blockers.ay = ends, rest(ends, room)
    blockers.bx, blockers.by = rest(ends, 2 * room), rest(ends, 3 * room)


@kernel
def _shade(tasks: Tasks, discs: Table[Disc], across: int, down: int, scratch: _Scratch) -> None:
    desk = local(_Desk)
    _take_desk(desk, scratch)
    room, of_block = desk.room, desk.lists
    of_patch, of_tile = rest(of_block, 2 * room), rest(of_block, 4 * room)
    for place in range(room):
        of_block[place] = place
    for task in claim(tasks):
        disc, left, top = discs[task // (across * down)], task // down % across * _BLOCK, task % down * _BLOCK
        patches = _split(disc, left, top, _PATCH, of_block, len(disc.walls), rest(of_block, room))
        while patches:
            patch, patches = lowest_bit(patches), patches & (patches - 1)
            x, y = left + patch % 4 * _PATCH, top + patch // 4 * _PATCH
            count = _narrow(patch, of_block, len(disc.walls), rest(of_block, room), of_patch)
            tiles = _split(disc, x, y, TILE, of_patch, count, rest(of_patch, room))
            while tiles and not cancelled(tasks):
                tile, tiles = lowest_bit(tiles), tiles & (tiles - 1)
                kept = _narrow(tile, of_patch, count, rest(of_patch, room), of_tile)
                _shade_tile(disc, x + tile % 4 * TILE, y + tile // 4 * TILE, of_tile, kept, desk)


def shade_discs(discs: list[Disc], job: Job, threads: int | None) -> None:
    """Fills the discs' layers, whose tiles start dark."""
    across = math.ceil(max(disc.layer.columns for disc in discs) * TILE / _BLOCK)
    down = math.ceil(max(disc.layer.rows for disc in discs) * TILE / _BLOCK)
    count = len(discs) * across * down
    threads = min(threads or core_count(), count)
    room = (max(len(disc.walls) for disc in discs) // WIDTH + 1) * WIDTH  # No two threads share a cache line.
    lists, intervals = Table.empty(Int32, _LISTS * room * threads), Table.empty(Float, 2 * room * threads)
    scratch = _Scratch(room=room, lists=lists, intervals=intervals, wall_ends=Table.zeros(F32, 4 * room * threads))
    workers.run(_shade, count, Disc.table(discs), across, down, scratch, job=job, threads=threads)
