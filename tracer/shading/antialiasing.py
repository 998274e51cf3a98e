"""Anti-aliasing: finding the pixels that need more samples, and averaging them."""

import numpy as np
from numpy.typing import NDArray

from tracer.compute.across import lowest_bit, to_bits
from tracer.compute.jit import inline
from tracer.compute.lanes import WIDTH, Float, maximum
from tracer.compute.memory import load
from tracer.compute.pixels import Frame
from tracer.compute.tables import U8, Table
from tracer.compute.vec3 import Vec3
from tracer.shading.srgb import encode_srgb

_EDGE = 10  # A pixel is refined where twice its value is more levels than this from the sum of opposite neighbours.


def bordered(pixels: NDArray[np.uint8]) -> Table[U8]:
    """A copy with a border of one pixel, and at least 16 bytes to spare."""
    return Table(U8, np.pad(pixels, ((1, 2 + WIDTH // pixels.shape[1]), (1, 1), (0, 0)), "edge"))


@inline
def edge_bits(first_look: Table[U8], frame: Frame, left: int, right: int, y: int) -> int:
    """A bit for each pixel of a tile's row that stands out from its neighbours. A smooth slope doesn't."""
    channels, edges = frame.channels, 0
    row = (frame.width + 2) * channels
    start = (y + 1) * row + (left + 1) * channels
    for offset in range(0, (right - left) * channels, WIDTH):
        at = start + offset
        twice = 2 * load(first_look, at)
        across = twice - load(first_look, at - channels) - load(first_look, at + channels)
        down = twice - load(first_look, at - row) - load(first_look, at + row)
        steep = to_bits(maximum(maximum(across, -across), maximum(down, -down)) > _EDGE)
        while steep:
            edges |= 1 << (offset + lowest_bit(steep)) // channels
            steep &= steep - 1
    return edges & (1 << right - left) - 1


@inline
def resolve(color: Vec3, coverage: Float, samples: int, linear: bool) -> tuple[Vec3, Float]:
    """A pixel's colour and straight alpha, from the sums of its samples'."""
    if samples > 1:
        color, coverage = color * (1.0 / maximum(coverage, 1.0)), coverage * (1.0 / samples)
    return encode_srgb(color) if linear else color, coverage
