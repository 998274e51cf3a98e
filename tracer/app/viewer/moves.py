"""The ways a camera moves. Each takes a view and gives the next camera.

They work along the view's own axes, which already know the scene's handedness and which way is up.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.scene.camera import Camera
from tracer.scene.view import View, unit

STEEPEST = math.radians(89.9)  # Stopping short of the poles keeps the picture from flipping there.


def _turned_forward(view: View, rightward: float, upward: float) -> NDArray[np.float64]:
    """The view's direction after turning about the scene's up, then tilting, both in radians."""
    up = unit(view.camera.up)
    elevation = math.atan2(view.forward @ up, view.up @ up)
    heading = view.forward * math.cos(elevation) - view.up * math.sin(elevation)
    heading = heading * math.cos(rightward) + view.right * math.sin(rightward)
    elevation = min(max(elevation + upward, -STEEPEST), STEEPEST)
    return heading * math.cos(elevation) + up * math.sin(elevation)


def turned(view: View, rightward: float, upward: float) -> Camera:
    """Stays where it is."""
    return view.camera.replace(look_at=view.position + view.distance * _turned_forward(view, rightward, upward))


def orbited(view: View, rightward: float, upward: float) -> Camera:
    """Turns in the same way, but keeps looking at the same point."""
    return view.camera.replace(position=view.camera.look_at - view.distance * _turned_forward(view, rightward, upward))


def shifted(view: View, step: Any) -> Camera:
    return view.camera.replace(position=view.position + step, look_at=np.add(view.camera.look_at, step))


def zoomed(view: View, factor: float) -> Camera:
    """Makes what is at `look_at` this many times larger."""
    if view.camera.orthographic:  # Coming closer would only cut off what is in front.
        return view.camera.replace(fov=_fov(view.viewport_height / factor))
    return view.camera.replace(position=view.camera.look_at - view.forward * view.distance / factor)


def pivoting_at(view: View, depth: float) -> Camera:
    """Shows the same, but has `look_at` at this depth."""
    fov = _fov(view.viewport_height * view.distance / depth) if view.camera.orthographic else view.camera.fov
    return view.camera.replace(look_at=view.position + depth * view.forward, fov=fov)


def centered_on(view: View, rightward: float, upward: float, depth: float) -> Camera:
    """Looks at the point that is at this depth, and this many picture heights from the picture's centre."""
    across = (rightward * view.right + upward * view.up) * view.viewport_height
    if view.camera.orthographic:
        camera, step = pivoting_at(view, depth), across * view.distance
        return camera.replace(position=view.position + step, look_at=camera.look_at + step, focus=None)
    return view.camera.replace(look_at=view.position + depth * (view.forward + across), focus=None)


def rounded(view: View) -> Camera:
    """With no more digits than a picture can show."""
    digits = 5 - math.floor(math.log10(view.distance * min(view.viewport_height, 1)))
    position, look_at = (
        [round(x, digits) + 0.0 for x in point] for point in (view.camera.position, view.camera.look_at)
    )
    return view.camera.replace(position=position, look_at=look_at)


def _fov(viewport_height: float) -> float:
    return math.degrees(2 * math.atan(viewport_height / 2))
