"""The sRGB curve on lanes, for scenes that are lit in linear light."""

from tracer.compute.functions import power
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, where
from tracer.compute.vec3 import Vec3, vec3


@inline
def _encoded(light: Float) -> Float:
    return where(light <= 0.0031308, light * 12.92, 1.055 * power(light, 1 / 2.4) - 0.055)


@inline
def _decoded(value: Float) -> Float:
    return where(value <= 0.04045, value * (1 / 12.92), power((value + 0.055) * (1 / 1.055), 2.4))


@function
def encode_srgb(light: Vec3) -> Vec3:
    return vec3(_encoded(light.x), _encoded(light.y), _encoded(light.z))


@function
def decode_srgb(color: Vec3) -> Vec3:
    return vec3(_decoded(color.x), _decoded(color.y), _decoded(color.z))
