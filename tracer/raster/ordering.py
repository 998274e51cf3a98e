"""Sorting points so that neighbours follow one another, which gives a tree its shape."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from tracer.compute.jit import function, inline, kernel
from tracer.compute.lanes import WIDTH
from tracer.compute.tables import F32, Int32, Int64, Record, Table, local


def spatial_order(centers: NDArray[np.float32], counts: Any) -> NDArray[np.int32]:
    """An order within each run in which every 16, every 256 and so on lie together."""
    items = np.empty(len(centers), _Item.dtype)
    items["center"], items["index"] = centers, np.arange(len(centers))
    _sort(Table(_Item, items), Table(Int64, counts))
    return items["index"].copy()


class _Item(Record):
    center: Annotated[Table[F32], 3]
    index: Int32


class _Pending(Record):
    ends: Annotated[Table[Int64], 64]
    spare: Annotated[Table[_Item], 1]


@inline
def _longest_axis(items: Table[_Item], start: int, end: int) -> int:
    best, longest = 0, -1.0
    for axis in range(3):
        low, high = math.inf, -math.inf
        for index in range(start, end, 1 + (end - start) // 64):
            low, high = min(low, items[index].center[axis]), max(high, items[index].center[axis])
        if high - low > longest:
            best, longest = axis, high - low
    return best


@function
def _select(items: Table[_Item], spare: Table[_Item], low: int, high: int, middle: int, axis: int) -> None:
    """Hoare's selection: no item before `middle` ends up farther along the axis than one after it."""
    chance = middle
    while low < high:
        chance = (chance * 1103515245 + 12345) & 0x7FFFFFFF
        pivot, left, right = items[low + chance % (high - low + 1)].center[axis], low, high
        while left <= right:
            while items[left].center[axis] < pivot:
                left += 1
            while items[right].center[axis] > pivot:
                right -= 1
            if left <= right:
                spare[0] = items[left]
                items[left] = items[right]
                items[right] = spare[0]
                left, right = left + 1, right - 1
        if right < middle:
            low = left
        if left > middle:
            high = right


@kernel
def _sort(items: Table[_Item], counts: Table[Int64]) -> None:
    pending, start = local(_Pending), 0
    for run in range(len(counts)):
        pending.ends[0], top = start + counts[run], 0
        while top >= 0:
            end = pending.ends[top]
            if end - start <= WIDTH:
                start, top = end, top - 1
                continue
            half = WIDTH  # a power of two, so that no node's children straddle the cut
            while 2 * half < end - start:
                half *= 2
            _select(items, pending.spare, start, end - 1, start + half, _longest_axis(items, start, end))
            top += 1
            pending.ends[top] = start + half
