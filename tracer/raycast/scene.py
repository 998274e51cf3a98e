"""A level, with a camera in it."""

import math
import os
from pathlib import Path
from typing import Annotated, Any

import msgspec

from tracer.errors import TracerError, shown
from tracer.raycast.level import level_in, read_level
from tracer.raycast.shapes import Shape
from tracer.scene.fields import POINT_2D, POSITIVE, Color, Flag, Positive, checked, choice, list_of, number, table_of
from tracer.scene.scene import AnyScene
from tracer.scene.settings import Samples, Settings
from tracer.scene.value import Rule, Value

_FOV = checked(Annotated[float, msgspec.Meta(ge=1e-4, lt=180)], "degrees from 0.0001 to less than 180")


def _level(given: Any) -> Shape:
    if isinstance(given, str | os.PathLike):
        return read_level(given)
    if not isinstance(given, Shape):
        raise TracerError(f"expected the name of a .level file, or a shape from tracer.raycast, not {shown(given)}")
    return given


_LEVEL = Rule(_level, lambda of: {"type": "string", "description": "a .level file"})


class Camera(Value, frozen=True):
    """An eye halfway up the walls."""

    position: Annotated[Any, POINT_2D] = None  # by default, a free spot
    angle: Annotated[float | None, number()] = None  # degrees from +x toward +y; by default 0, or a free spot's view
    fov: Annotated[float, _FOV] = 70.0  # horizontal, in degrees


class RaycastSettings(Settings, frozen=True, kw_only=True):
    samples: Samples = None  # rays a column; by default 1, with the walls' top and bottom edges smoothed
    outputs: Annotated[Any, list_of(choice("color", "depth"))] = ()
    map: Flag = False  # an overhead map with the rays, in a corner


class RaycastScene(AnyScene, frozen=True, kw_only=True):
    kind = "raycast"
    level: Annotated[Any, _LEVEL]
    camera: Annotated[Any, table_of(Camera)] = Camera()
    wall_height: Positive = 2.0
    fade: Annotated[float | None, POSITIVE] = None  # the distance at which walls are half as bright; 8 wall heights
    ceiling: Color = (0.16, 0.17, 0.2)
    floor: Color = (0.33, 0.31, 0.29)
    render: Annotated[Any, table_of(RaycastSettings)] = RaycastSettings()

    def bounds(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """The lowest and highest corners of a box around every rectangle and circle; infinite if there is none."""
        from tracer.raycast.field import DistanceField

        field = DistanceField(self.level)
        if not len(field.outlines):
            return (math.inf, math.inf), (-math.inf, -math.inf)
        return (field.low.real, field.low.imag), (field.high.real, field.high.imag)


def read_level_scene(path: Path) -> RaycastScene:
    """A bare level, seen from a free spot."""
    return RaycastScene(level=level_in(path))
