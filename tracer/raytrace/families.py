"""Families: the rays of one tile that have bounced as often, or that go from there to the same light.

A family's first packet draws up a shortlist for a beam some times wider than its own. The next ones use that, for as
long as they fit in it.
"""

from typing import Annotated, NamedTuple

from tracer.compute.across import any_lane, greatest, lane_index8, permute
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, maximum, minimum, where
from tracer.compute.memory import store
from tracer.compute.tables import F32, Int64, Record, Table
from tracer.compute.vec3 import Vec3, largest_component, vec3
from tracer.raytrace.beams import DIRECTIONS, bounds_of, is_narrow
from tracer.raytrace.rays import Ray
from tracer.raytrace.shortlists import TOO_MANY, Shortlist, draw_up
from tracer.raytrace.world import World

_KEPT = 64  # Families whose numbers differ by this share a place.
_GROWTH = 3.2  # on each side, in the packet's own widths: enough for a quarter of a tile
_PRICE, _MOST_CREDIT = 4, 16  # Each packet earns 1, so rays too scattered to share a list seldom pay for one.


class Departure(NamedTuple):
    """What is known of the rays that leave a hit. It only speeds up their search."""

    family: int
    leaving: int  # a primitive that they can't hit, or NOTHING
    nearby: float  # see `start_walk`


class Family(Record):
    low: Annotated[Table[F32], 8]  # the bounds of the rays that the list holds for
    high: Annotated[Table[F32], 8]
    tile: Int64
    credit: Int64
    shortlist: Shortlist


class Families(Record):
    tile: Int64  # Lists don't outlast it, so that a picture can't depend on which thread drew what.
    kept: Annotated[Table[Family], _KEPT]


@inline
def forget(families: Families) -> None:
    for family in range(_KEPT):
        families.kept[family].tile = -1


@inline
def shortlist_for(families: Families, world: World, departure: Departure, ray: Ray, reach: Float) -> Shortlist:
    if world.everything.count != TOO_MANY:
        return world.everything
    family = families.kept[departure.family & _KEPT - 1]
    if family.tile == families.tile:
        family.credit = min(family.credit + 1, _MOST_CREDIT)
        beyond = maximum(_beyond(family, 0, ray.origin), _beyond(family, DIRECTIONS, ray.direction))
        if not any_lane((reach > 0.0) & (beyond > 0.0) | (reach > family.shortlist.reach)):
            return family.shortlist
    else:
        family.tile, family.credit, family.shortlist.reach = families.tile, _MOST_CREDIT, 0.0
    if family.credit >= _PRICE and _draw_up_around(family, world, ray, reach, departure.nearby):
        return family.shortlist
    return world.everything


@inline
def _beyond(family: Family, first: int, vector: Vec3) -> Float:
    low = vec3(family.low[first], family.low[first + 1], family.low[first + 2])
    high = vec3(family.high[first], family.high[first + 1], family.high[first + 2])
    return largest_component(maximum(low - vector, vector - high))


@function
def _draw_up_around(family: Family, world: World, ray: Ray, reach: Float, nearby: float) -> bool:
    family.credit -= _PRICE
    low, high = bounds_of(ray, reach > 0.0)
    if not (any_lane(reach > 0.0) and is_narrow(low, high, nearby)):
        return False
    lane, spread = lane_index8(), high - low
    widest = maximum(spread, permute(spread, lane ^ 1))
    widest = maximum(widest, permute(widest, lane ^ 2))
    margin = maximum(spread, 0.3 * widest) * _GROWTH  # A surface may curve into an axis that it is flat along here.
    is_direction = lane >= DIRECTIONS  # These keep to their octant.
    low, high = (
        where(is_direction & (low >= 0.0), maximum(low - margin, 0.0), low - margin),
        where(is_direction & (high < 0.0), minimum(high + margin, -1e-30), high + margin),
    )
    store(family.low, 0, low)
    store(family.high, 0, high)
    draw_up(family.shortlist, world.forest, low, high, greatest(reach) + 2 * _GROWTH * widest[0])
    return True
