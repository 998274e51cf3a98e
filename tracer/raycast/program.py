"""A level as data: a table of outlines, and a postfix program that combines their distances.

A union is the lesser of two distances, and an intersection the greater. A difference is an intersection with the
second shape inside out, which De Morgan's laws carry down to the signs of its outlines.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracer.compute.jit import inline
from tracer.compute.tables import F64, Int32, Int64, Record, Table, local
from tracer.raycast.outlines import CIRCLE, EVERYWHERE, RECT, Outline, signed_distance
from tracer.raycast.paint import UNPAINTED, Paint
from tracer.raycast.shapes import MOST_SHAPES, Altered, Circle, Combined, Rect, Shape

LESSER, GREATER = -1, -2  # Any other step is the index of an outline.
_DEEPEST = int(math.log2(MOST_SHAPES)) + 2  # because the larger operand always comes first


class _Placing(NamedTuple):
    """What a shape takes from those that it is part of."""

    first_index: int = 0
    sign: int = 1
    turn: complex = 1
    offset: complex = 0
    paint: Paint = UNPAINTED


def flatten(level: Shape) -> tuple[NDArray[Any], list[int], list[Paint]]:
    """The outlines, the steps and the paints. There is no recursion: a chain of unions is as deep as it is long."""
    outlines: list[Any] = [None] * level.count
    steps: list[int] = []
    paints: dict[Paint, int] = {}
    pending: list[tuple[Any, _Placing]] = [(level, _Placing())]
    while pending:
        shape, placing = pending.pop()
        index, sign, turn, offset, paint = placing
        if isinstance(shape, Altered):
            inner = _Placing(index, sign, turn * shape.turn, offset + turn * shape.offset, shape.coat.over(paint))
            pending.append((shape.shape, inner))
        elif isinstance(shape, Combined):
            if shape.operator != "|":
                paint = shape.paint.over(paint)
            second_sign = -sign if shape.operator == "-" else sign
            first = shape.first, _Placing(index, sign, turn, offset, paint)
            second = shape.second, _Placing(index + shape.first.count, second_sign, turn, offset, paint)
            pending.append((LESSER if (shape.operator == "|") == (sign > 0) else GREATER, placing))
            pending += (second, first) if shape.first.count >= shape.second.count else (first, second)
        elif isinstance(shape, Shape):
            kind, center, half_size = _measured(shape)
            center, paint_index = offset + turn * center, paints.setdefault(paint, len(paints))
            outlines[index] = (center.real, center.imag, turn.real, turn.imag, *half_size, sign, kind, paint_index)
            steps.append(index)
        else:
            steps.append(shape)
    return np.array(outlines, Outline.dtype), steps, list(paints)


def _measured(shape: Shape) -> tuple[int, complex, tuple[float, float]]:
    if isinstance(shape, Rect):
        return RECT, complex(*shape.center), (shape.size[0] / 2, shape.size[1] / 2)
    if isinstance(shape, Circle):
        return CIRCLE, complex(*shape.center), (shape.radius, shape.radius)
    return EVERYWHERE, 0, (math.inf, math.inf)


class _Stack(Record):
    distances: Annotated[Table[F64], _DEEPEST]
    notes: Annotated[Table[Int64], _DEEPEST]  # beside each distance: its outline, or where its steps start


@inline
def evaluate(
    outlines: Table[Outline], steps: Table[Int32], count: int, point: complex, tie: float
) -> tuple[float, int]:
    """The signed distance at a point, and the outline that decides it: of two within `tie`, the later one."""
    stack, top = local(_Stack), -1
    for place in range(count):
        step = steps[place]
        if step >= 0:
            top += 1
            stack.distances[top], stack.notes[top] = signed_distance(outlines[step], point), step
            continue
        top -= 1
        first, second = stack.distances[top], stack.distances[top + 1]
        second_wins = (second < first) == (step == LESSER)
        stack.distances[top] = second if second_wins else first
        if abs(first - second) <= tie:  # Left to rounding, walls that coincide would show stripes of both paints.
            second_wins = stack.notes[top + 1] > stack.notes[top]
        stack.notes[top] = stack.notes[top + second_wins]
    return stack.distances[0], stack.notes[0]


@inline
def prune(
    outlines: Table[Outline], steps: Table[Int32], count: int, center: complex, radius: float, kept: Table[Int32]
) -> tuple[float, int]:
    """Writes to `kept` a shorter program that gives the same distances within `radius` of `center`.

    A distance changes no faster than the point moves, so an operand that loses by more than twice the radius at the
    centre loses everywhere. Gives the distance at the centre, and how many steps were kept.
    """
    stack, top, end = local(_Stack), -1, 0
    for place in range(count):
        step = kept[end] = steps[place]
        if step >= 0:
            top += 1
            stack.distances[top], stack.notes[top] = signed_distance(outlines[step], center), end
            end += 1
            continue
        top -= 1
        first, second = stack.distances[top], stack.distances[top + 1]
        first_start, second_start = stack.notes[top], stack.notes[top + 1]
        second_wins = (second < first) == (step == LESSER)
        stack.distances[top] = second if second_wins else first
        if abs(first - second) <= 2 * radius:
            end += 1
        elif second_wins:
            for moved in range(end - second_start):
                kept[first_start + moved] = kept[second_start + moved]
            end -= second_start - first_start
        else:
            end = second_start
    return stack.distances[0], end
