"""Vec3: a point, direction or colour in each of 16 lanes, with `+ - * /` by component."""

import operator
from collections.abc import Callable
from typing import Annotated, Any

from llvmlite import ir
from numba import types
from numba.extending import make_attribute_wrapper, models, register_model

from tracer.compute.jit import inline
from tracer.compute.lanes import (
    FLOAT,
    MASK,
    Float,
    Lanes,
    define,
    inverse_sqrt,
    llvm,
    maximum,
    minimum,
    sqrt,
    stub,
    where,
    widen,
)


class Vec3Type(types.Type):
    pass


VEC3 = Vec3Type("Vec3")
Vec3 = Annotated[Any, VEC3]
register_model(Vec3Type)(lambda manager, kind: models.StructModel(manager, kind, [(axis, FLOAT) for axis in "xyz"]))
for _axis in "xyz":
    make_attribute_wrapper(Vec3Type, _axis, _axis)


def join(builder: ir.IRBuilder, components: list[ir.Value]) -> ir.Value:
    vector = ir.LiteralStructType([FLOAT.vector] * 3)(ir.Undefined)
    for axis, component in enumerate(components):
        vector = builder.insert_value(vector, component, axis)
    return vector


def split(context: Any, builder: ir.IRBuilder, value: ir.Value, kind: types.Type) -> list[ir.Value]:
    """The x, y and z of a Vec3; anything else counts three times."""
    if kind == VEC3:
        return [builder.extract_value(value, axis) for axis in range(3)]
    return [value if kind == MASK else widen(context, builder, value, kind, FLOAT)] * 3


def _by_component(target: Callable[..., Any], *patterns: tuple[Any, ...]) -> None:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
        kinds = [MASK if kind == MASK else FLOAT for kind in signature.args]
        on_lanes = context.get_function(target, FLOAT(*kinds))
        columns = [split(context, builder, *pair) for pair in zip(values, signature.args, strict=True)]
        return join(builder, [on_lanes(builder, row) for row in zip(*columns, strict=True)])

    define(target, lambda *kinds: VEC3, emit, *patterns)


_SCALARS = Lanes, types.Number
_PAIRS = [(Vec3Type, Vec3Type), *((Vec3Type, other) for other in _SCALARS), *((other, Vec3Type) for other in _SCALARS)]
for _name in "add", "sub", "mul", "truediv":
    _by_component(getattr(operator, _name), *_PAIRS)
    _by_component(getattr(operator, "i" + _name), *_PAIRS)
for _target in minimum, maximum:
    _by_component(_target, *_PAIRS)
for _unary in operator.neg, abs:
    _by_component(_unary, (Vec3Type,))
_by_component(where, *((Lanes, *pair) for pair in _PAIRS))

vec3 = stub("vec3", "vec3(x, y, z), from floats or lanes.")
dot = stub("dot", "The dot product. It rounds the same way wherever it is used.")
dot_plus = stub("dot_plus", "dot_plus(a, b, c) is dot(a, b) + c, in no more steps.")


def _emit_vec3(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
    return join(builder, [widen(context, builder, *pair, FLOAT) for pair in zip(values, signature.args, strict=True)])


def _emit_dot(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
    a, b = (split(context, builder, value, VEC3) for value in values[:2])
    first = llvm(builder, "fmuladd", a[0], b[0], values[2]) if values[2:] else builder.fmul(a[0], b[0])
    return llvm(builder, "fmuladd", a[2], b[2], llvm(builder, "fmuladd", a[1], b[1], first))


define(vec3, lambda *kinds: VEC3, _emit_vec3, *((x, y, z) for x in _SCALARS for y in _SCALARS for z in _SCALARS))
define(dot, lambda a, b: FLOAT, _emit_dot, (Vec3Type, Vec3Type))
define(dot_plus, lambda a, b, c: c == FLOAT and FLOAT, _emit_dot, (Vec3Type, Vec3Type, Lanes))


@inline
def cross(a: Vec3, b: Vec3) -> Vec3:
    return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def length(v: Vec3) -> Float:
    return sqrt(dot(v, v))


@inline
def normalize(v: Vec3) -> Vec3:
    """The unit vector along v. The zero vector stays zero."""
    return v * inverse_sqrt(maximum(dot(v, v), 1e-36))


@inline
def largest_component(v: Vec3) -> Float:
    return maximum(maximum(v.x, v.y), v.z)


@inline
def perpendiculars(n: Vec3) -> tuple[Vec3, Vec3]:
    """Two unit vectors at right angles to the unit vector n and to each other (Duff et al., 2017)."""
    sign = where(n.z < 0.0, -1.0, 1.0)
    a = -1.0 / (sign + n.z)
    b = n.x * n.y * a
    return vec3(1.0 + sign * n.x * n.x * a, sign * b, -sign * n.x), vec3(b, sign + n.y * n.y * a, -n.y)
