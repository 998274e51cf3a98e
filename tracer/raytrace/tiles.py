"""The ray tracer's one kernel. Each thread takes a tile at a time, and draws it packet by packet."""

from tracer.compute.across import lane_index, lowest_bit
from tracer.compute.jit import function, inline, kernel
from tracer.compute.lanes import WIDTH, splat
from tracer.compute.memory import copy, fetch_add, prefetch
from tracer.compute.pixels import Frame
from tracer.compute.tables import local
from tracer.compute.workers import Tasks, claim
from tracer.raytrace.beams import bounds_of, is_narrow
from tracer.raytrace.canvas import BLOCK, Canvas, draw_packet
from tracer.raytrace.eye import Eye, through_pinhole
from tracer.raytrace.families import forget
from tracer.raytrace.shortlists import draw_up
from tracer.raytrace.tracing import COUNTS, EYE_RAYS, Rules, Sample
from tracer.raytrace.world import Extras, World
from tracer.scene.space import FAR
from tracer.shading.refining import TILE, take_pixels

_EVERY_BLOCK = -1  # a bit for each of a tile's 64
_SPIRAL = 0x0123_7BFE_DC84_9A65  # the 16 blocks of a quarter of a tile, each as 4 × row + column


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
        if not refining:
            _prefetch_tile(frame, right, top, bottom)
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
                    draw_packet(tasks, world, extras, rules, eye, canvas, sample, left + across, y + down, refining)
                    if may_fill and sample.in_tile.count == 0:
                        _fill_tile(frame, sample, rules, left, top, left + across, y + down)
                        break
    for count in range(len(COUNTS)):
        fetch_add(canvas.counts, count, sample.counts[count])
    return sample.events


@inline
def _prefetch_tile(frame: Frame, left: int, top: int, bottom: int) -> None:
    """For the next tile: waiting to write a pixel would hold up every later store."""
    for y in range(top, bottom):
        for offset in 32, 95:
            prefetch(frame.pixels, (y * frame.width + left) * frame.channels + offset)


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
