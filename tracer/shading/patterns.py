"""Painting a surface: checkers, image textures and normal maps."""

import math
from typing import NamedTuple

from tracer.compute.functions import arctan2, clamp, fraction, mix
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, Mask, maximum, minimum, sqrt, where
from tracer.compute.vec3 import Vec3, dot, length, normalize, vec3
from tracer.shading.materials import NO_TEXTURE, MaterialRow, Surface
from tracer.shading.textures import Textures, sample_texture


class Mapping(NamedTuple):
    """Texture coordinates, and how far the surface runs in space for each unit of them."""

    u: Float
    v: Float
    along_u: Vec3
    along_v: Vec3


@inline
def globe_mapping(outward: Vec3, front: float) -> Mapping:
    """Longitude and latitude on the unit sphere. u is 0.5 at z = `front`, which is 1 or −1, and grows toward +x."""
    ring = maximum(sqrt(outward.x * outward.x + outward.z * outward.z), 1e-6)
    u = 0.5 + arctan2(outward.x, outward.z * front) * (0.5 / math.pi)
    v = 0.5 + arctan2(outward.y, ring) * (1 / math.pi)
    east = vec3(outward.z, 0.0, -outward.x) * (2 * math.pi * front)
    north = vec3(-outward.x * outward.y / ring, ring, -outward.z * outward.y / ring) * math.pi
    return Mapping(u, v, east, north)


@inline
def slanted(blur: Float, cosine: Float, lengthwise: bool) -> Float:
    """A pixel covers a long strip of a slanted surface, and one width must serve.

    Its length leaves no moiré. Where more samples will follow, the mean of its length and breadth is sharper.
    """
    cosine = maximum(abs(cosine), 1e-3)
    return blur / (cosine if lengthwise else sqrt(cosine))


@inline
def _stripes(x: Float, width: Float) -> Float:
    """The average, over `width` around x, of a wave that is 1 on even cells and −1 on odd ones."""
    from_edge = 2.0 * abs(fraction(0.5 * x - 0.25) - 0.5) - 0.5  # signed, and at most 0.5
    width = maximum(width, 1e-6)
    most = maximum(minimum(width, 2.0 - width), 0.0)
    return clamp(2.0 * from_edge, -most, most) / width


@function
def paint_checker(surface: Surface, material: MaterialRow, lanes: Mask, cell: Vec3, normal: Vec3, blur: Float) -> None:
    """`cell`, the unit `normal` and a pixel's width `blur` are in the shape's own space, in units of one cube."""
    # A face that lies exactly between two cubes takes the colour of one, not a speckle of both.
    cell += normal * normal * 4e-3
    widths = maximum(1.0 - normal * normal, 0.0) * blur
    even = _stripes(cell.x, widths.x) * _stripes(cell.y, widths.y) * _stripes(cell.z, widths.z)
    color = mix(material.checker_odd, material.checker_even, 0.5 + 0.5 * even)
    surface.color = where(lanes, surface.color * color, surface.color)


@function
def paint_textures(
    surface: Surface, textures: Textures, material: MaterialRow, lanes: Mask, mapping: Mapping, blur: Float
) -> None:
    """`blur` is the width of a pixel on the surface."""
    u_span = where(lanes, blur / maximum(length(mapping.along_u), 1e-15), 0.0)
    v_span = where(lanes, blur / maximum(length(mapping.along_v), 1e-15), 0.0)
    if material.texture != NO_TEXTURE:
        color = sample_texture(textures, material.texture, mapping.u, mapping.v, u_span, v_span)
        surface.color = where(lanes, surface.color * color, surface.color)
    if material.normal_map != NO_TEXTURE:
        bump = sample_texture(textures, material.normal_map, mapping.u, mapping.v, u_span, v_span) * 2.0 - 256 / 255
        normal = surface.normal
        tangent = normalize(mapping.along_u - normal * dot(mapping.along_u, normal))
        bitangent = normalize(mapping.along_v - normal * dot(mapping.along_v, normal))
        bumped = normalize(tangent * bump.x + bitangent * bump.y + normal * maximum(bump.z, 0.01))
        surface.normal = where(lanes, bumped, normal)
