"""Lights, as kernels read them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from tracer.compute.tables import F32, Flag, Int32, Record, Table, Vector
from tracer.image.color import to_linear
from tracer.scene.lights import AmbientLight, DirectionalLight, SpotLight
from tracer.scene.space import FAR, Space
from tracer.scene.view import unit


class LightRow(Record):
    is_directional: Flag
    casts_shadows: Flag
    fades: Flag  # by a cone or a falloff
    is_spot: Flag
    position: Vector  # or, for a directional light, the unit vector toward it
    intensity: Vector
    radius: F32  # for a directional light, at a distance of 1
    samples: Int32
    falloff: F32  # 0 for none
    axis: Vector
    edge_cosine: F32  # where a spot's light ends
    edge_sharpness: F32


class Lighting(Record):
    ambient: Vector
    lights: Table[LightRow]


def lighting_table(lights: Iterable[Any], space: Space, linear: bool, shadows: bool) -> Lighting:
    ambient, rows = np.zeros(3), []
    for light in lights:
        intensity = np.multiply(to_linear(light.color) if linear else light.color, light.intensity)
        if isinstance(light, AmbientLight):
            ambient += intensity
        elif intensity.any():
            rows.append(_row(light, space))
            rows[-1].intensity, rows[-1].casts_shadows = intensity, shadows and light.shadows
    return Lighting(ambient=ambient, lights=LightRow.table(rows))


def _row(light: Any, space: Space) -> LightRow:
    if isinstance(light, DirectionalLight):
        radius = math.tan(math.radians(light.angle) / 2)
        return LightRow(is_directional=True, position=unit(light.direction), radius=radius, samples=light.samples)
    # A light too far away for float32 comes closer, and shrinks so that it looks the same.
    position = space.points(light.position)
    closer = min(1.0, FAR / 10 / (math.hypot(*position) or 1.0))
    radius, falloff = (min(length * space.scale * closer, FAR) for length in (light.radius, light.falloff or 0.0))
    row = LightRow(position=position * closer, radius=radius, samples=light.samples, falloff=falloff)
    if isinstance(light, SpotLight):
        outer, inner = (math.cos(math.radians(light.angle * share) / 2) for share in (1, 1 - light.softness))
        row.is_spot, row.axis = True, unit(np.subtract(light.look_at, light.position))
        row.edge_cosine, row.edge_sharpness = outer, 1 / max(inner - outer, 1e-7)
    row.fades = row.is_spot or row.falloff > 0
    return row
