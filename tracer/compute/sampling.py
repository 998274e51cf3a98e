"""Repeatable, evenly spread sample points. They depend on the pixel alone, never on tiles or threads."""

import math
from typing import Any

from tracer.compute.functions import fraction, unit_circle
from tracer.compute.jit import inline
from tracer.compute.lanes import Float, Int, floor, splat, sqrt, to_float

_GOLDEN_RATIO = 0.6180339887


@inline
def scramble(seed: Int) -> Int:
    """A hash of each lane (Chris Wellons's lowbias32)."""
    seed = (seed ^ (seed >> 16)) * 0x7FEB352D
    seed = (seed ^ (seed >> 15)) * 0x846CA68B
    return seed ^ (seed >> 16)


@inline
def pixel_seed(x: Int, y: Int) -> Int:
    return scramble(x + scramble(y + 1))


@inline
def _golden_lattice(index: Any, count: int) -> tuple[Float, Float]:
    index = splat(index) + 0.0
    return (index + 0.5) * (1.0 / count), fraction(0.5 + (index - (count - 1) * 0.5) * _GOLDEN_RATIO)


@inline
def lattice(index: Any, count: int) -> tuple[Float, Float]:
    """Point `index` of `count` that cover the unit square evenly. A single point is the centre."""
    side = int(math.sqrt(count))
    if side * side != count:
        return _golden_lattice(index, count)
    # A square grid, turned so that each point has a row and a column to itself.
    across = splat(index) + 0.5
    column = floor(across * (1.0 / side))
    return across * (1.0 / count), ((across - 0.5 - column * side) * side + (side - 0.5) - column) * (1.0 / count)


@inline
def shifted_lattice(index: Any, count: int, seed: Int) -> tuple[Float, Float]:
    """A lattice, moved around the square by a scrambled seed, so that each point is uniformly distributed."""
    u, v = _golden_lattice(index, count)
    return _shifted(u, v, seed)


@inline
def shifted_sequence(index: Int, seed: Int) -> tuple[Float, Float]:
    """Roberts's R2 sequence, which is unrelated to the lattice: for a second pair of dimensions, such as a lens's."""
    u, v = to_float(index) * 0.7548776662, to_float(index) * 0.5698402910
    return _shifted(u, v, seed)


@inline
def _shifted(u: Float, v: Float, seed: Int) -> tuple[Float, Float]:
    return fraction(u + to_float(seed & 0xFFFF) * (1 / 65536)), fraction(v + to_float(seed >> 16) * (1 / 65536))


@inline
def on_disc(u: Float, v: Float) -> tuple[Float, Float]:
    """Maps the unit square to the unit disc, keeping areas."""
    x, y = unit_circle(v)
    return x * sqrt(u), y * sqrt(u)
