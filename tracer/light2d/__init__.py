"""2D lights and shadows. Numba is imported when the first frame or fan is asked for."""

from tracer.light2d.lights import Light
from tracer.light2d.scene import Scene2D
from tracer.light2d.visibility import Fan
from tracer.light2d.walls import Wall
from tracer.light2d.world import Handle, World

__all__ = ["Fan", "Handle", "Light", "Scene2D", "Wall", "World"]
