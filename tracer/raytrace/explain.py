"""One pixel's tree of rays in words, from the notes that the kernel takes as it traces them (journal.py)."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tracer.compute.tables import Table
from tracer.raytrace.rays import CONE, KIND_BITS, KIND_MASK, NOTHING, PLANE, SOLID_FACE, SPHERE, TRIANGLE
from tracer.raytrace.tracing import AMBIENT, BLEND, EYE_RAYS, HIT, LIGHT, MISS, RAY, REFLECTION_RAYS, Event
from tracer.scene.lights import DirectionalLight, PointLight
from tracer.scene.value import type_name

if TYPE_CHECKING:
    from tracer.raytrace.engine import Shot

_MOST_EVENTS = 5000


def explain(shot: "Shot", x: int, y: int) -> str:
    canvas, rules = shot.canvas((1, 1)), shot.rules(1)
    canvas.left, canvas.top, rules.events = x, y, Table.zeros(Event, _MOST_EVENTS)
    rules.one_sample = True
    [count] = shot.trace(canvas, rules)
    scale = "linear light" if shot.scene.linear_light else "the book's scale"
    lines = [f"Pixel ({x}, {y}) of {shot.settings.size[0]}x{shot.settings.size[1]}; colours are in {scale}, 0 to 255."]
    lines += _Story(shot).lines(rules.events.array[:count])
    if count > _MOST_EVENTS:
        lines.append(f"... and {count - _MOST_EVENTS:,} more steps; lower the depth to see them all.")
    lines.append(f"Result: {tuple(canvas.frame.pixels.array[0, 0].tolist())}")
    if shot.settings.samples != 1:
        lines.append("That is this pixel with samples = 1. Anti-aliasing may average it with rays beside this one.")
    return "\n".join(lines)


def _numbers(values: Any, form: str = ".4f") -> str:
    return "(" + ", ".join(format(value + 0.0, form) for value in values.tolist()) + ")"


def _color(values: Any) -> str:
    return _numbers(values * 255, ".1f")


def _share(values: Any) -> str:
    return f"{values[0]:.4f}" if (values == values[0]).all() else _numbers(values)


class _Story:
    def __init__(self, shot: "Shot") -> None:
        self.prepared, self.objects = shot.prepared, shot.scene.objects
        self.camera = None if shot.view.camera.orthographic or shot.view.camera.aperture else shot.view.position
        group = "lights" if shot.scene.lights else "studio lights"
        self.lights = [
            (f"{group}[{index}] ({type_name(type(light))})", light)
            for index, light in enumerate(shot.lights)
            if isinstance(light, DirectionalLight | PointLight) and light.intensity and any(light.color)
        ]

    def lines(self, events: Any) -> Iterator[str]:
        indent, origin, weight, lights = "", np.zeros(3), np.ones(3), iter(self.lights)
        for kind, number, other, a, b, c in events:
            if kind == RAY:
                indent, origin, weight = "    " * other, self._point(a), c
                if number == EYE_RAYS and self.camera is not None:
                    origin = self.camera
                name = {EYE_RAYS: "Eye", REFLECTION_RAYS: "Reflected"}.get(number, "Refracted")
                yield f"{indent}{name} ray from {_numbers(origin, '.6g')} along {_numbers(b)}, weight {_share(c)}"
            elif kind == MISS:
                yield f"{indent}  hits nothing: background {_color(a)}, adds {_color(a * weight)}"
            elif kind == HIT:
                point, lights = self._point(a), iter(self.lights)
                where = f"{_numbers(point, '.6g')}, distance {np.linalg.norm(point - origin):.6g}"
                yield f"{indent}  hits {self._name(number, other)} at {where}"
                yield f"{indent}  normal {_numbers(b)}, colour {_color(c)}"
            elif kind == AMBIENT:
                yield f"{indent}  ambient: {_share(a)}"
            elif kind == LIGHT:
                name, light = next(lights)
                yield f"{indent}  {name}: {self._light(light, number, other, a, b, c)}"
            elif kind == BLEND:
                reflective, transparency = b[:2]
                blend = f"local colour {_color(a)} x {1 - reflective:.4g} + reflected x {reflective:.4g}"
                blend += f" + refracted x colour x {(1 - reflective) * transparency:.4g}" if transparency else ""
                yield f"{indent}  blend: {blend}; adds {_color(a * (1 - reflective) * weight)}"

    def _point(self, point: Any) -> Any:
        space = self.prepared.space
        return point.astype(float) / space.scale + space.origin

    def _light(self, light: Any, blocker: int, instance: int, diffuse: Any, specular: Any, angles: Any) -> str:
        n_dot_l, arriving = angles[:2]
        if n_dot_l <= 0:
            return f"behind the surface (N.L = {n_dot_l:.4f})"
        if not arriving:
            return "outside its cone"
        shares = f"N.L = {n_dot_l:.4f}, diffuse {_share(diffuse)}, specular {_share(specular)}"
        if blocker == NOTHING:
            return shares
        blocked = f"blocked by {self._name(self._part(blocker, instance), blocker)}"
        return f"partly {blocked}; {shares}" if diffuse.any() else blocked

    def _part(self, primitive: int, instance: int) -> int:
        world, extras = self.prepared.world, self.prepared.extras
        if instance != NOTHING:
            return extras.instances.array["part"][instance]
        rows = {
            SPHERE: world.spheres.array,
            TRIANGLE: world.triangles.array["plane"],
            PLANE: world.planes.array,
            CONE: extras.cones.array,
            SOLID_FACE: extras.steps.array,
        }
        return rows[primitive & KIND_MASK]["part"][primitive >> KIND_BITS]

    def _name(self, part: int, primitive: int) -> str:
        placed, first = self.prepared.parts[part].placed, self.prepared.world.parts.array["first"][part]
        outer, shape = self.objects[placed.object_id], placed.shape
        what = type_name(type(shape)) + ("" if outer is shape else f" in {type_name(type(outer))}")
        for rows in "faces", "centers", "starts":
            if hasattr(shape, rows):
                what += f", {rows}[{(primitive >> KIND_BITS) - first}]"
        return f"objects[{placed.object_id}] ({what})"
