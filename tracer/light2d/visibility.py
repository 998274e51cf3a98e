"""A light's fan as geometry: what can be seen from a point."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.errors import within
from tracer.light2d.lights import Light
from tracer.light2d.scene import Scene2D
from tracer.light2d.walls import NO_WALLS
from tracer.scene.arrays import coordinates

_SAME_POINT = 1e-9


@dataclass(frozen=True, eq=False)
class Fan:
    """`triangles` is N × 3 × 2: the light and two corners of each, clockwise on the screen, in the map's pixels."""

    triangles: NDArray[np.float64]
    is_spot: bool = False

    @property
    def polygon(self) -> NDArray[np.float64]:
        """The outline's corners, M × 2. A spot's starts at the light."""
        corners = self.triangles[:, 1:].reshape(-1, 2)
        if self.is_spot:
            corners = np.concatenate([self.triangles[:1, 0], corners])
        return corners[abs(corners - np.roll(corners, 1, axis=0)).max(axis=1) > _SAME_POINT]

    @property
    def area(self) -> float:
        first, second = self._corners()
        return float((first.conj() * second).imag.sum() / 2)

    def contains(self, points: Any) -> Any:
        """Whether a point can be seen from the light, or an array of that for N × 2 points."""
        with within("points"):
            rays = (coordinates(2).read(points) - self.triangles[0, 0]) @ (1, 1j)
        first, second = self._corners()
        sweeps = abs(np.angle(second * first.conj()))
        turn = np.angle(rays * first[0].conj()) % (2 * np.pi)
        index = np.searchsorted(np.cumsum(sweeps)[:-1], turn)
        inside = ((second - first)[index].conj() * (rays - first[index])).imag >= 0
        if self.is_spot:
            inside &= turn <= sweeps.sum()
        return bool(inside[0]) if np.shape(points) == (2,) else inside

    def _corners(self) -> NDArray[Any]:
        """Both far corners of each triangle, as complex numbers round the light."""
        return ((self.triangles[:, 1:] - self.triangles[:, :1]) @ (1, 1j)).T


def fan_of(light: Light, scene: Scene2D) -> Fan:
    from tracer.light2d.fan import cut_fan, rim_radius

    finder, quality = (scene.walls if light.shadows else NO_WALLS).finder, scene.quality
    walls = finder.near(light.position, rim_radius(light.radius, quality, light.angle))
    edges = cut_fan(walls, light.radius, quality, light.direction, light.angle)
    triangles = np.hstack([np.zeros((len(edges), 2)), edges]).reshape(-1, 3, 2)
    return Fan(triangles + light.position, is_spot=light.angle < 360)
