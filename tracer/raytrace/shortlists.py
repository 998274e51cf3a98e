"""Shortlists: the part of the BVH that some similar rays can meet, so that they needn't start at its root.

After Reshetov, Soupikov and Hurley, "Multi-Level Ray Tracing Algorithm" (2005), with several entry points for one.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from tracer.compute.across import count_lanes, lane_index8, permute, to_bits
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float8, splat8, where
from tracer.compute.memory import load8, prefetch, store
from tracer.compute.tables import F32, Int32, Record, Table, local
from tracer.raytrace.beams import Beam, aim, children_met
from tracer.raytrace.bvh import CHILDREN, Forest, Node
from tracer.raytrace.rays import CONE, KIND_MASK, PLANE, SOLID, SPHERE, TRIANGLE

MAIN_TREE, INSTANCE_TREE = 0, 1
TOO_MANY = -1
_MOST_PRIMITIVES = 64
_FEW, _FEW_LISTED = 8, 3  # in a scene that needs no tree, and in a list that needs no nodes
_COSTS, _COST_OF_WALKS = {SPHERE: 1, PLANE: 1, CONE: 3, TRIANGLE: 6, SOLID: 6}, 100  # roughly, for sixteen rays
MOST_NODES = 4
_MOST_ENTRIES = MOST_NODES * CHILDREN
_AS_LISTED = 0x76543210  # as a node's `order`


class Shortlist(Record):
    """Primitives, when they are so few that testing each beats any walk. Otherwise nodes to start a walk from."""

    count: Int32  # of the primitives, or TOO_MANY
    primitives: Annotated[Table[Int32], _MOST_PRIMITIVES]
    node_count: Int32  # 0 for the root
    reach: F32
    nodes: Annotated[Table[Node], MOST_NODES]  # made up of children from all over the tree


class _Entries(Record):
    """Children of nodes, from near to far. Each is its node's index times 8, plus its slot."""

    old: Annotated[Table[Int32], _MOST_ENTRIES + CHILDREN]
    new: Annotated[Table[Int32], _MOST_ENTRIES + CHILDREN]


def whole_scene(primitives: NDArray[np.int32], scattered: bool) -> Shortlist:
    """For any ray. Those that are `scattered` walk the tree one by one, so a longer list is worth testing."""
    most = _MOST_PRIMITIVES if scattered else _FEW
    if len(primitives) > most or sum(_COSTS[kind] for kind in (primitives & KIND_MASK).tolist()) > _COST_OF_WALKS:
        return Shortlist(count=TOO_MANY)
    return Shortlist(count=len(primitives), primitives=np.resize(primitives, _MOST_PRIMITIVES))


@function
def draw_up(shortlist: Shortlist, forest: Forest, low: Float8, high: Float8, reach: float) -> None:
    """For the rays within these bounds, whose directions lie in one octant. Opens nodes while there is room."""
    beam, entries = local(Beam), local(_Entries)
    aim(beam, low, high)
    old, new, opened, closed = entries.old, entries.new, 1, 0
    count = _open(forest, beam, reach, MAIN_TREE, old, 0)
    while opened:
        listed = opened = closed = 0
        for index in range(count):
            child = _child(forest, old[index])
            if child > 0 and listed + CHILDREN + count - index - 1 <= _MOST_ENTRIES:
                listed, opened = _open(forest, beam, reach, child, new, listed), 1
            else:
                new[listed], listed, closed = old[index], listed + 1, closed + (child > 0)
        old, new, count = new, old, listed

    shortlist.reach = reach
    if count > _FEW_LISTED or closed:
        _make_nodes(shortlist, forest, old, count, beam.octant)
        return
    shortlist.count = count
    for index in range(count):
        shortlist.primitives[index] = ~_child(forest, old[index])


@inline
def _child(forest: Forest, entry: int) -> int:
    return forest.nodes[entry >> 3].children[entry & 7]


@inline
def _open(forest: Forest, beam: Beam, reach: float, index: int, entries: Table[Int32], listed: int) -> int:
    """Lists the children of a node that the beam meets, and gives the list's new length."""
    node = forest.nodes[index]
    slots = splat8(node.order[beam.octant]) >> 4 * (7 - lane_index8()) & 7
    met = permute(where(children_met(beam, node, reach), load8(node.children, 0), 0), slots) != 0
    store(entries, listed, permute(index * CHILDREN + slots, load8(forest.true_lanes, CHILDREN * to_bits(met))))
    return listed + count_lanes(met)


@inline
def _make_nodes(shortlist: Shortlist, forest: Forest, entries: Table[Int32], count: int, octant: int) -> None:
    shortlist.count, shortlist.node_count = TOO_MANY, (count + CHILDREN - 1) >> 3
    store(shortlist.nodes[shortlist.node_count - 1].children, 0, splat8(0))
    for index in range(count):
        entry, node, slot = entries[count - 1 - index], shortlist.nodes[index >> 3], index & 7
        node.children[slot], node.order[octant] = _child(forest, entry), _AS_LISTED
        prefetch(forest.nodes, max(node.children[slot], 0))
        for side in range(0, 6 * CHILDREN, CHILDREN):
            node.sides[side + slot] = forest.nodes[entry >> 3].sides[side + (entry & 7)]
