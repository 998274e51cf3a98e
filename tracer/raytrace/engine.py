"""The ray tracer as an engine: prepares a scene once, then draws frames."""

import math
from typing import Any

import numpy as np

from tracer.compute.lanes import WIDTH
from tracer.compute.pixels import new_frame
from tracer.compute.tables import F32, Int32, Int64, Table, Vector
from tracer.compute.workers import run
from tracer.image.destinations import is_transparent
from tracer.image.image import Image
from tracer.job import Job
from tracer.raytrace.canvas import Canvas
from tracer.raytrace.eye import eye_record
from tracer.raytrace.prepare import Prepared, corners_of
from tracer.raytrace.tiles import draw_tiles
from tracer.raytrace.tracing import COUNTS, EYE_RAYS, Event, Rules
from tracer.scene.scene import Scene
from tracer.scene.settings import Settings3D
from tracer.scene.space import FAR, SIZE
from tracer.scene.view import View
from tracer.shading.lights import Lighting, lighting_table
from tracer.shading.refining import Refining, refine, tile_count

_TILES_IN_A_ROW = 16
_FIRST_LOOK = 0.4  # its share of the progress
_LENS_SAMPLES = 48  # Blur is everywhere, so it is not left to the search for edges.
_SHARING = 8  # 16 samples with an eighth of the soft rays each make a refined pixel twice as smooth as the others.
_STRAY = 100.0  # The scene is prepared again for a camera that is this many times its own range from the origin.


class RayTracer:
    ignores = "shading", "wireframe", "cull"
    draws_svg = False

    def __init__(self, scene: Scene, settings: Settings3D, job: Job) -> None:
        self.scene = scene
        self._prepared = Prepared(scene, scene.view(settings.size), job, settings.threads)

    def draw(self, settings: Settings3D, camera: Any, job: Job) -> Image:
        shot = Shot(self, settings, camera, job)
        canvas = shot.canvas(settings.size)
        image = Image(canvas.frame.pixels.array)
        if "color" in settings.outputs:
            image.color = np.empty(image.pixels.shape, np.float32)
            canvas.color = Table(F32, image.color)
        else:
            one_color = isinstance(self.scene.background, tuple | str)
            canvas.plain_background = one_color and not len(shot.prepared.extras.instances)

        samples = settings.samples or (_LENS_SAMPLES if shot.view.camera.aperture else None)
        if samples:
            shot.trace(canvas, shot.rules(samples, 1 if settings.samples else _SHARING))
        else:
            shot.trace(canvas, shot.rules(1), progress=(0.0, _FIRST_LOOK))
            shot.refine(canvas)
        image.stats = dict(zip(COUNTS, canvas.counts.array.tolist(), strict=True))
        if set(settings.outputs) - {"color"}:
            shot.survey(image)
        return image

    def explain(self, settings: Settings3D, camera: Any, x: int, y: int) -> str:
        from tracer.raytrace.explain import explain

        return explain(Shot(self, settings, camera, Job()), x, y)

    def prepared_for(self, view: View, job: Job, threads: int | None) -> Prepared:
        prepared = self._prepared
        strayed = math.dist(prepared.space_for(view).origin, prepared.space.origin)
        if strayed > _STRAY * min(view.distance, SIZE / prepared.space.scale):
            prepared = self._prepared = Prepared(self.scene, view, job, threads)
        return prepared


class Shot:
    """One frame's camera, lights and settings."""

    def __init__(self, tracer: RayTracer, settings: Settings3D, camera: Any, job: Job) -> None:
        self.scene, self.settings, self.job = tracer.scene, settings, job
        self.view = view = self.scene.view(settings.size, camera)
        self.prepared = prepared = tracer.prepared_for(view, job, settings.threads)
        self.eye = eye_record(view, settings, prepared.space, self._clear_distance())
        self.around_eye: Table[Int32] = Table(Int32, prepared.glass_meshes.media_around(view.position))
        self.lights = self.scene.lights_for(view)
        self.lighting = lighting_table(self.lights, prepared.space, self.scene.linear_light, settings.shadows)

    def _clear_distance(self) -> float:
        span = self.prepared.span
        if self.prepared.plane_points or not np.isfinite(span).all():
            return 0.0
        nearest = ((corners_of(span) - self.view.position) @ self.view.forward).min()
        return max(nearest - 0.01 * (span[1] - span[0]).max(), 0.0)

    def canvas(self, size: tuple[int, int]) -> Canvas:
        frame = new_frame(size, 4 if is_transparent(self.scene, self.settings) else 3)
        return Canvas(frame=frame, linear_light=self.scene.linear_light, counts=Table.zeros(Int64, len(COUNTS)))

    def rules(self, samples: int, sharing: int = 1) -> Rules:
        settings, scale, per_sample = self.settings, self.prepared.space.scale, 1 / math.sqrt(samples)
        return Rules(
            lighting=self.lighting,
            depth=self.scene.usual_depth if settings.depth is None else settings.depth,
            cutoff=settings.cutoff,
            highlights=settings.highlights,
            occlusion=settings.occlusion if self.lighting.ambient.any() else 0,
            occlusion_reach=min((settings.occlusion_distance or math.inf) * scale, FAR),
            sharing=sharing,
            samples=samples,
            one_sample=settings.samples == 1,
            around_eye=self.around_eye,
            events=Table(Event),
            pixel_width=self.eye.pixel_width * per_sample,
            pixel_angle=self.eye.pixel_angle * per_sample,
        )

    def trace(self, canvas: Canvas, rules: Rules, progress: tuple[float, float] | None = (0.0, 1.0)) -> list[int]:
        prepared, tiles = self.prepared, tile_count(canvas.frame.width, canvas.frame.height)
        soft = self.lighting.lights.array["radius"].any()
        extras = prepared.extras if prepared.needs_extras or soft or len(rules.events) else None
        arguments = prepared.world, extras, rules, self.eye, canvas
        return run(
            draw_tiles,
            int(tiles),
            *arguments,
            job=self.job,
            threads=self.settings.threads,
            progress=progress,
            in_a_row=_TILES_IN_A_ROW,
        )

    def refine(self, canvas: Canvas) -> None:
        rules, counts = self.rules(WIDTH, _SHARING), canvas.counts.array

        def draw(refining: Refining, progress: Any) -> bool:
            canvas.refining, before = refining, counts[EYE_RAYS]
            self.trace(canvas, rules, progress)
            return counts[EYE_RAYS] > before

        refine(canvas.frame.pixels.array, draw, (_FIRST_LOOK, 1.0))

    def survey(self, image: Image) -> None:
        """Adds the arrays that describe geometry. They come from one ray a pixel, through a pinhole, with no light."""
        canvas, rules, shape = self.canvas(image.size), self.rules(1), image.pixels.shape[:2]
        rules.lighting, rules.depth, rules.occlusion, self.eye.lens_radius = Lighting(), 0, 0, 0
        rules.surveying = True
        canvas.depth, canvas.object_id = (
            Table(F32, np.empty(shape, np.float32)),
            Table(Int32, np.empty(shape, np.int32)),
        )
        canvas.normal = Table(Vector, np.empty((*shape, 3), np.float32))
        self.trace(canvas, rules, progress=None)
        canvas.depth.array /= self.prepared.space.scale
        for name in {"depth", "normal", "object_id"}.intersection(self.settings.outputs):
            setattr(image, name, getattr(canvas, name).array)
