"""The 2.5D ray caster: one ray for each column, marched through a 2D signed distance field."""

from typing import TYPE_CHECKING, Any

from tracer.raycast.level import parse_level, read_level
from tracer.raycast.scene import Camera, RaycastScene
from tracer.raycast.shapes import Circle, Everywhere, Rect, Shape

if TYPE_CHECKING:
    from tracer.raycast.field import DistanceField

__all__ = [
    "Camera", "Circle", "DistanceField", "Everywhere", "RaycastScene", "Rect", "Shape", "parse_level", "read_level",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "DistanceField":  # It needs Numba, which is slow to import.
        from tracer.raycast.field import DistanceField

        return DistanceField
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
