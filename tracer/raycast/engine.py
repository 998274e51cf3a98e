"""The ray caster: cast a ray for each column, turn the hits into slices, and hand those to the back ends."""

import functools
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracer.errors import within
from tracer.image.image import Image
from tracer.job import Job
from tracer.raycast.field import DistanceField
from tracer.raycast.framebuffer import Backdrop, draw_slices
from tracer.raycast.overhead import Mapper
from tracer.raycast.scene import Camera, RaycastScene, RaycastSettings
from tracer.raycast.slices import Fan, Slicer
from tracer.raycast.spots import best_angle, free_spot
from tracer.raycast.svg import to_svg
from tracer.raycast.textures import prepare_textures


class _Cast(NamedTuple):
    fan: Fan
    hits: NDArray[Any]
    slices: NDArray[Any]


class RayCaster:
    ignores: ClassVar[tuple[str, ...]] = ()
    draws_svg: ClassVar[bool] = True

    def __init__(self, scene: RaycastScene, settings: RaycastSettings, job: Job) -> None:
        self.scene, self.field = scene, DistanceField(scene.level)
        self.textures = prepare_textures(self.field.paints)
        self.slicer, self.mapper = Slicer(scene, self.field.paints), Mapper(self.field)
        self.backdrop = Backdrop(ceiling=scene.ceiling, floor=scene.floor)

    def placed(self, camera: Camera | None = None) -> Camera:
        """This camera, or the scene's, with a position that is known to be free."""
        camera = camera or self.scene.camera
        if camera.position is None:
            spot, angle = self._free_view
            return Camera((spot.real, spot.imag), angle if camera.angle is None else camera.angle, camera.fov)
        with within("camera.position"):
            self.field.checked_free(complex(*camera.position))
        return camera

    @functools.cached_property
    def _free_view(self) -> tuple[complex, float]:
        spot = free_spot(self.field)
        return spot, best_angle(self.field, spot)

    def draw(self, settings: RaycastSettings, camera: Camera | None, job: Job) -> Image:
        camera, samples, (width, height) = self.placed(camera), settings.samples or 1, settings.size
        total = np.full((height, width, 3), samples // 2, np.uint32) if samples > 1 else None
        for sample in range(samples):
            cast = self._cast(Fan.of(camera, width, (sample + 0.5) / samples), settings, job)
            pixels = draw_slices(cast.slices, self.textures, self.backdrop, height, job, settings.threads)
            if sample == samples // 2:
                central = cast
            if total is not None:
                total += pixels
            if job.on_progress:
                job.on_progress((sample + 1) / samples)
        if total is not None:
            pixels = np.floor_divide(total, samples, out=total).astype(np.uint8)

        overhead = self.mapper.map(central.fan, central.hits, settings.size) if settings.map else None
        if overhead:
            overhead.draw(pixels)
        return Image(
            pixels,
            depth=self._depth(central, height) if "depth" in settings.outputs else None,
            stats={"rays": width * samples},
            svg=functools.partial(to_svg, central.slices, self.textures, self.scene, height, overhead),
        )

    def _cast(self, fan: Fan, settings: RaycastSettings, job: Job) -> _Cast:
        hits = self.field.hits(fan.origin, fan.directions, job, settings.threads)
        return _Cast(fan, hits, self.slicer.slices(fan, hits, settings.size[1], smooth=settings.samples != 1))

    def _depth(self, cast: _Cast, height: int) -> NDArray[np.float32]:
        """To the wall, or to the floor or ceiling in front of it."""
        from_horizon = np.abs(np.arange(height)[:, None] + (1 - height) / 2)
        with np.errstate(divide="ignore", over="ignore"):
            flat = (cast.fan.focal_length * self.scene.wall_height / 2 / from_horizon).astype(np.float32)
            return np.minimum(flat, (cast.hits["distance"] * cast.fan.cosines).astype(np.float32))
