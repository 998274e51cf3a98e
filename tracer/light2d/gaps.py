"""What is left of the range from −1 to 1 when intervals are taken out of it, in each lane.

A union of intervals stays the same when their starts and their ends are sorted apart from each other. Its gaps then
run from each end to the next start, so it takes only minimums and maximums, and no lane has to branch.
"""

from tracer.compute.across import any_lane
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, Mask, maximum, minimum, splat, where
from tracer.compute.tables import Int64, Record, Table


class Gaps(Record):
    low: Float  # All that is outside these two is covered. Most shadows only move one of them.
    high: Float
    count: Int64  # of the intervals between them
    starts: Table[Float]
    ends: Table[Float]


@inline
def uncover(gaps: Gaps) -> None:
    gaps.low, gaps.high, gaps.count = splat(-1.0), splat(1.0), 0


@inline
def _apart(start: Float, end: Float, other_start: Float, other_end: Float) -> Mask:
    return (other_start < other_end) & ((start > other_end) | (end < other_start))


@inline
def cover(gaps: Gaps, start: Float, end: Float) -> bool:
    """Takes out an interval, which is empty where start ≥ end. Gives whether anything may be left."""
    real = start < end
    low = where(real & (start <= gaps.low), maximum(end, gaps.low), gaps.low)
    high = where(real & (end >= gaps.high), minimum(start, gaps.high), gaps.high)
    gaps.low, gaps.high = low, high
    inner = real & (start > low) & (end < high)
    if any_lane(inner):
        start, end, last = where(inner, start, 1.0), where(inner, end, -1.0), gaps.count - 1
        # The segments of a polyline come in order, and each joins the one before.
        if last < 0 or any_lane(inner & _apart(start, end, gaps.starts[last], gaps.ends[last])):
            gaps.starts[last + 1], gaps.ends[last + 1] = start, end
            gaps.count += 1
        else:
            gaps.starts[last], gaps.ends[last] = minimum(start, gaps.starts[last]), maximum(end, gaps.ends[last])
    return any_lane(low < high)


@function
def _sort(values: Table[Float], count: int) -> None:
    """Batcher's merge exchange, which compares the same pairs whatever the values."""
    top = 1
    while 2 * top < count:
        top *= 2
    bit = top
    while bit:
        merging, wanted, distance = top, 0, bit
        while distance:
            for i in range(count - distance):
                if i & bit == wanted:
                    a, b = values[i], values[i + distance]
                    values[i], values[i + distance] = minimum(a, b), maximum(a, b)
            merging, wanted, distance = merging // 2, bit, merging - bit
        bit //= 2


@inline
def count_gaps(gaps: Gaps) -> int:
    """Call it once, after the last `cover`."""
    for index in range(gaps.count):
        gaps.ends[index] = maximum(gaps.ends[index], gaps.starts[index])  # Empty intervals go to the far end.
    if gaps.count > 1:
        _sort(gaps.starts, gaps.count)
        _sort(gaps.ends, gaps.count)
    return gaps.count + 1


@inline
def gap(gaps: Gaps, index: int) -> tuple[Float, Float]:
    """A gap's start and end. It is empty where start ≥ end."""
    start = maximum(gaps.ends[index - 1], gaps.low) if index else gaps.low
    return start, minimum(gaps.starts[index], gaps.high) if index < gaps.count else gaps.high
