"""From rays to the picture's geometry: the slice of wall that each column shows. Every back end draws these."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.compute.tables import F64, Int64, Record
from tracer.raycast.paint import Paint
from tracer.raycast.scene import Camera, RaycastScene
from tracer.raycast.shapes import heading

_FADE = 8  # wall heights
_LIGHT, _SIDE_SHADE = heading(15), 0.3  # Walls edge-on to this direction are this much darker, so that corners show.
_TALLEST = 1e9  # pixels


class Slice(Record):
    height: F64  # of the whole wall, in pixels, centred on the horizon; 0 where there is none
    top: F64  # the y at which its drawing starts, inside the picture
    red: F64  # what multiplies the texture
    green: F64
    blue: F64
    u: F64  # across the texture, in repeats
    u_span: F64  # how much of that the column covers
    paint: Int64


@dataclass(frozen=True)
class Fan:
    """One ray for each column. They pass through evenly spaced points of a flat viewport, which keeps walls straight."""

    origin: complex
    directions: NDArray[np.complex128]  # unit vectors
    cosines: NDArray[np.float64]  # of their angles from the camera's axis
    focal_length: float  # in pixels

    @classmethod
    def of(cls, camera: Camera, width: int, across: float = 0.5) -> "Fan":
        """`across` is where in its column each ray passes, from 0 to 1."""
        focal_length = width / 2 / math.tan(math.radians(camera.fov) / 2)
        to_the_right = (np.arange(width) + (across - width / 2)) / focal_length
        cosines = 1 / np.sqrt(1 + to_the_right * to_the_right)
        directions = (1 - 1j * to_the_right) * (cosines * heading(camera.angle or 0))
        return cls(complex(*camera.position), directions, cosines, focal_length)


class Slicer:
    """Sizes and shades the slices of one scene."""

    def __init__(self, scene: RaycastScene, paints: list[Paint]) -> None:
        self.wall_height, self.fade = scene.wall_height, scene.fade or _FADE * scene.wall_height
        self.tints = np.array([paint.tint for paint in paints]).T
        self.repeats = np.array([paint.texture.aspect if paint.texture else 1 for paint in paints]) * scene.wall_height

    def slices(self, fan: Fan, hits: NDArray[Any], picture_height: int, smooth: bool) -> NDArray[Any]:
        slices = np.empty(len(hits), Slice.dtype)
        distance, paint = hits["distance"], hits["paint"]
        normal = hits["normal_x"] + 1j * hits["normal_y"]

        # The distance along the camera's axis, not along the ray, which would bend the walls as a fisheye does.
        scale = fan.focal_length * self.wall_height
        depth = np.maximum(distance * fan.cosines, scale / _TALLEST)
        slices["height"] = height = scale / depth
        top = np.maximum((picture_height - height) / 2, 0)
        slices["top"] = top if smooth else np.minimum(np.ceil(top - 0.5) + (height == 0), picture_height / 2)

        brightness = (1 - _SIDE_SHADE * (normal * _LIGHT.conjugate()).imag ** 2) / (1 + distance / self.fade)
        slices["red"], slices["green"], slices["blue"] = self.tints.take(paint, axis=1) * brightness

        repeat, loop = self.repeats[paint], hits["loop"]
        repeat = np.where(loop > 0, loop / np.maximum(np.rint(loop / repeat), 1), repeat)  # so a circle has no seam
        facing = np.maximum(np.abs((normal * fan.directions.conj()).real), 1 / _TALLEST)
        slices["u"] = hits["along"] / repeat % 1
        slices["u_span"] = depth * fan.cosines / (fan.focal_length * facing * repeat)
        slices["paint"] = paint
        return slices
