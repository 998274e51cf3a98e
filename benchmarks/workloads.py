"""A seeded scene for each feature, as a file. `count` is how many things it has."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import rtoml

Table = dict[str, Any]
_LIGHTS = [{"type": "ambient", "intensity": 0.25}, {"type": "point", "position": [-9, 14, -8], "intensity": 0.75}]
_FLOOR = {"type": "plane", "material": {"color": "silver"}}


def _scattered(count: int, shape: Callable[[int], Table], **more: Any) -> Table:
    """Shapes of about unit size, shrunk to stand on a floor of 10×10."""
    random, scale = np.random.default_rng(count), 2.5 / count**0.5
    objects = [
        shape(index) | {"scale": scale, "rotate": [0, random.uniform(0, 360), 0], "translate": [x, 1.01 * scale, z]}
        for index, (x, z) in enumerate(random.uniform(-5, 5, (count, 2)).tolist())
    ]
    camera = {"position": [1, 6, -10], "look_at": [0, 0, -0.5], "fov": 40}
    return {"background": "skyblue", "camera": camera, "lights": _LIGHTS, "objects": [_FLOOR, *objects]} | more


def _ball(index: int, **material: Any) -> Table:
    return {"type": "sphere", "material": {"color": ("tomato", "gold", "teal")[index % 3], "specular": 80} | material}


def spheres(count: int, folder: Path) -> Table:
    return _scattered(count, _ball)


def boxes(count: int, folder: Path) -> Table:
    return _scattered(count, lambda index: _ball(index) | {"type": "box", "size": 2})


def cylinders(count: int, folder: Path) -> Table:
    return _scattered(count, lambda index: _ball(index) | {"type": "cylinder", "start": [1, -1, 0], "radius": 0.3})


def glass(count: int, folder: Path) -> Table:
    return _scattered(count, lambda index: _ball(index, transparency=0.9, fresnel=True))


def csg(count: int, folder: Path) -> Table:
    body = {"type": "intersection", "objects": [{"type": "box", "size": 2}, {"type": "sphere", "radius": 1.35}]}
    drills = [{"type": "cylinder", "start": (-a).tolist(), "end": a.tolist(), "radius": 0.5} for a in 2 * np.eye(3)]
    return _scattered(count, lambda index: _ball(index) | {"type": "difference", "objects": [body, *drills]})


def textures(count: int, folder: Path) -> Table:
    noise = PIL.Image.fromarray(np.random.default_rng(0).integers(80, 256, (64, 64, 3), np.uint8))
    noise.resize((1024, 1024), PIL.Image.Resampling.BICUBIC).save(folder / "noise.png")
    materials = {"rough": {"texture": "noise.png", "normal_map": "noise.png", "specular": 30}}
    return _scattered(count, lambda index: {"type": "sphere", "material": "rough"}, materials=materials)


def instances(count: int, folder: Path) -> Table:
    """Of a bumpy ring of 100,000 triangles."""
    around, across = np.meshgrid(*(np.linspace(0, 2 * np.pi, steps, endpoint=False) for steps in (500, 100)))
    thickness = 0.3 + 0.03 * np.sin(20 * around) * np.sin(7 * across)
    reach = 0.7 + thickness * np.cos(across)
    vertices = np.stack((reach * np.cos(around), reach * np.sin(around), thickness * np.sin(across)), -1)
    a = np.arange(around.size).reshape(around.shape)
    b, c, d = np.roll(a, 1, 0), np.roll(a, (1, 1), (0, 1)), np.roll(a, 1, 1)
    np.savez(
        folder / "ring.npz", vertices=vertices.reshape(-1, 3), faces=np.stack((a, b, c, a, c, d), -1).reshape(-1, 3)
    )
    models = {"ring": {"type": "file", "path": "ring.npz"}}
    return _scattered(count, lambda index: _ball(index) | {"type": "instance", "model": "ring"}, models=models)


def soft_shadows(count: int, folder: Path) -> Table:
    return _scattered(count, _ball, lights=[_LIGHTS[0], _LIGHTS[1] | {"radius": 1.5}])


def fifty_lights(count: int, folder: Path) -> Table:
    places = np.random.default_rng(0).uniform((-12, 6, -12), 12, (50, 3)).tolist()
    return _scattered(count, _ball, lights=[{"type": "point", "position": at, "intensity": 0.025} for at in places])


def occlusion(count: int, folder: Path) -> Table:
    return _scattered(count, _ball, render={"occlusion": 16})


def depth_of_field(count: int, folder: Path) -> Table:
    scene = _scattered(count, _ball)
    return scene | {"camera": scene["camera"] | {"aperture": 0.3}}


# Each with its small and its large count.
FEATURES = {
    spheres: (10, 20_000),
    boxes: (10, 20_000),
    cylinders: (10, 20_000),
    glass: (10, 1000),
    csg: (10, 1000),
    textures: (10, 1000),
    instances: (10, 1000),
    soft_shadows: (10, 1000),
    fifty_lights: (10, 1000),
    occlusion: (10, 1000),
    depth_of_field: (10, 1000),
}


def write_all(folder: Path) -> list[Path]:
    paths = []
    for feature, counts in FEATURES.items():
        for count in counts:
            paths.append(folder / f"{feature.__name__}-{count}.toml")
            rtoml.dump(feature(count, folder), paths[-1])
    return paths
