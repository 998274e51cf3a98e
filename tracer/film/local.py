"""Rendering a film's frames on this machine."""

from collections.abc import Callable

from tracer.film.shots import Shot
from tracer.image.image import Image
from tracer.job import Job
from tracer.renderer import Renderer


class ThisMachine:
    """Prepares a scene once for all the shots of it that come in a row."""

    def __init__(self) -> None:
        self._prepared: dict[str, Renderer] = {}

    def capacity(self) -> int:
        """How many shots to start before waiting for the first."""
        return 1

    def start(self, shot: Shot) -> Callable[[Job], Image]:
        """Gives a function that waits for the picture."""
        return lambda job: self.renderer(shot, job).render(camera=shot.camera, job=job)

    def has_prepared(self, shot: Shot) -> bool:
        return shot.setup in self._prepared

    def renderer(self, shot: Shot, job: Job) -> Renderer:
        if not self.has_prepared(shot):
            self.close()  # first, so that two scenes are never in memory
            self._prepared[shot.setup] = Renderer(shot.scene, job=job, **shot.settings)
        return self._prepared[shot.setup]

    def close(self) -> None:
        self._prepared.clear()
