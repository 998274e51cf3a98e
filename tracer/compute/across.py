"""Operations across the lanes of one value: tests, sums, and picking lanes out (`lanes[i]`)."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from tracer.compute.lanes import I1, I32, I64, INT, MASK, WIDTH, Lanes, define, llvm, stub


def _across(name: str, documentation: str, result: Any, emit: Any, *patterns: Any) -> Callable[..., Any]:
    target = stub(name, documentation)
    define(target, result, lambda context, builder, signature, values: emit(builder, *values), *patterns)
    return target


def _bits(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), I64)


def _of_mask(name: str, documentation: str, result: types.Type, emit: Any) -> Callable[..., Any]:
    def typed(mask: Lanes) -> types.Type | None:
        return result if mask.element == types.boolean else None

    return _across(name, documentation, typed, lambda builder, mask: emit(builder, _bits(builder, mask)), (Lanes,))


def _lowest(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    return builder.cttz(number, I1(0))


def _to_mask(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    return builder.bitcast(builder.trunc(number, ir.IntType(WIDTH)), MASK.vector)


def _to_int64(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    return number if number.type == I64 else builder.zext(number, I64)


_int, _NUMBER = types.int64, (types.Integer,)
any_lane = _of_mask(
    "any_lane", "Whether any lane is true.", types.boolean, lambda b, n: b.icmp_unsigned("!=", n, I64(0))
)
count_lanes = _of_mask("count_lanes", "How many lanes are true.", _int, ir.IRBuilder.ctpop)
first_lane = _of_mask("first_lane", "The first true lane; there must be one.", _int, _lowest)
to_bits = _of_mask("to_bits", "An integer whose bit i is lane i.", _int, lambda builder, number: number)
from_bits = _across("from_bits", "The mask whose lane i is bit i.", lambda n: MASK, _to_mask, _NUMBER)
lowest_bit = _across(
    "lowest_bit", "The place of the lowest 1.", lambda n: _int, lambda b, n: _lowest(b, _to_int64(b, n)), _NUMBER
)
lane_index = _across("lane_index", "0, 1, … 15.", lambda: INT, lambda builder: INT.vector(list(range(WIDTH))), ())
lane_index8 = _across(
    "lane_index8", "0, 1, … 7.", lambda: Lanes(types.int32, 8), lambda builder: ir.VectorType(I32, 8)([*range(8)]), ()
)


def _fold(name: str, documentation: str, combine: Callable[..., ir.Value]) -> Callable[..., Any]:
    def emit(builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
        while (half := lanes.type.count // 2) >= 1:
            halves = (ir.VectorType(I32, half)(list(range(start, start + half))) for start in (0, half))
            lanes = combine(builder, *(builder.shuffle_vector(lanes, lanes, picks) for picks in halves))
        return builder.extract_element(lanes, I32(0))

    return _across(name, documentation, lambda lanes: lanes.element, emit, (Lanes,))


def _extreme(symbol: str, for_integers: str) -> Callable[..., ir.Value]:
    def combine(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        if a.type.element == I32:
            return llvm(builder, for_integers, a, b)
        return builder.select(builder.fcmp_ordered(symbol, a, b), a, b)

    return combine


least = _fold("least", "The smallest lane.", _extreme("<", "smin"))
greatest = _fold("greatest", "The largest lane.", _extreme(">", "smax"))
total = _fold("total", "The sum of the lanes.", lambda b, x, y: (b.add if x.type.element == I32 else b.fadd)(x, y))


def _permute(builder: ir.IRBuilder, lanes: ir.Value, order: ir.Value) -> ir.Value:
    # LLVM recognises this pattern as one instruction where the processor has it.
    result, count = lanes, lanes.type.count
    order = builder.and_(order, order.type([count - 1] * count))
    for lane in map(I32, range(count)):
        result = builder.insert_element(
            result, builder.extract_element(lanes, builder.extract_element(order, lane)), lane
        )
    return result


permute = _across("permute", "Lane i is lanes[order[i] % width].", lambda lanes, order: lanes, _permute, (Lanes, Lanes))
define(
    operator.getitem,
    lambda lanes, index: lanes.element,
    lambda context, builder, signature, values: builder.extract_element(*values),
    (Lanes, types.Integer),
)
