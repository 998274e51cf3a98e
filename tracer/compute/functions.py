"""Elementary functions on lanes. The C library's would be called one lane at a time."""

import math
from typing import Any

from tracer.compute.jit import inline
from tracer.compute.lanes import Float, bits_float, float_bits, floor, maximum, minimum, to_float, to_int, where

_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_BITS_OF_ROOT_HALF = 0x3F3504F3


@inline
def clamp(value: Any, low: Any, high: Any) -> Any:
    """Lanes or a Vec3, kept within limits. NaN becomes `low`."""
    return minimum(maximum(value, low), high)


@inline
def mix(a: Any, b: Any, share_of_b: Any) -> Any:
    return a + (b - a) * share_of_b


@inline
def fraction(x: Float) -> Float:
    return x - floor(x)


@inline
def smoothstep(x: Float) -> Float:
    """Eases from 0 to 1 as x goes from 0 to 1."""
    x = clamp(x, 0.0, 1.0)
    return x * x * (3.0 - 2.0 * x)


@inline
def log2(x: Float) -> Float:
    """For positive x. Takes out the exponent, then sums the series of atanh on a mantissa near 1."""
    biased = (float_bits(x) + ((_EXPONENT_BIAS << _MANTISSA_BITS) - _BITS_OF_ROOT_HALF)) >> _MANTISSA_BITS
    exponent = biased - _EXPONENT_BIAS
    mantissa = bits_float(float_bits(x) - (exponent << _MANTISSA_BITS))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    return to_float(exponent) + s * (2.88539008 + s * s * (0.96147063 + s * s * 0.59897865))


@inline
def exp2(x: Float) -> Float:
    """2 to the power x, within 1e-5 of it, for x from −60 to 60."""
    x = clamp(x, -60.0, 60.0)
    whole = floor(x)
    f = x - whole
    series = 1.0 + f * (0.69304485 + f * (0.24128022 + f * (0.05224242 + f * 0.01342670)))
    return bits_float(float_bits(series) + (to_int(whole) << _MANTISSA_BITS))


@inline
def power(base: Float, exponent: Any) -> Float:
    return exp2(exponent * log2(maximum(base, 1e-30)))


@inline
def sine_of_turns(turns: Float) -> Float:
    """sin(2π × turns), within 1e-5."""
    x = turns - floor(turns + 0.5)
    x = maximum(minimum(x, 0.5 - x), -0.5 - x)  # folded into the quarter turns on either side of 0
    square = x * x
    return x * (6.28316404 + square * (-41.3371424 + square * (81.3407689 + square * -70.9934332)))


@inline
def unit_circle(turns: Float) -> tuple[Float, Float]:
    """The cosine and the sine of 2π × turns."""
    return sine_of_turns(turns + 0.25), sine_of_turns(turns)


@inline
def arctan2(y: Float, x: Float) -> Float:
    """The angle of (x, y) in radians, from −π to π, within 2e-5."""
    ratio = minimum(abs(x), abs(y)) / maximum(maximum(abs(x), abs(y)), 1e-30)
    s = ratio * ratio
    angle = ratio * (0.9998660 + s * (-0.3302995 + s * (0.1801410 + s * (-0.0851330 + s * 0.0208351))))
    angle = where(abs(y) > abs(x), math.pi / 2 - angle, angle)
    angle = where(x < 0.0, math.pi - angle, angle)
    return where(y < 0.0, -angle, angle)
