"""What the rasterizer's tests share."""

import numpy as np

import tracer as t

UNLIT = [t.AmbientLight(1)]
LIGHTS = [t.AmbientLight(0.2), t.PointLight((2, 3, 0), 0.6), t.DirectionalLight((-1, 4, -2), 0.2)]


def raster(scene, **settings):
    return t.render(scene, **{"engine": "raster", "size": (160, 120), "samples": 1} | settings)


def traced(scene, **settings):
    return raster(scene, **settings | {"engine": "raytrace"})


def alike(a, b, levels=0):
    """The share of pixels that differ by no more than this."""
    return (abs(np.asarray(a).astype(int) - np.asarray(b)).max(axis=2) <= levels).mean()


def engines_alike(scene, levels=12, **settings):
    return alike(raster(scene, **settings), traced(scene, **settings), levels)


def on_canvas(points, faces, side=64, **fields):
    """A scene with these points, in pixels from the top left of a square picture. The projection is exact."""
    x, y = np.transpose(points)
    mesh = t.Mesh(np.column_stack((x - side / 2, side / 2 - y, np.full(len(x), side))), faces, **fields)
    return t.Scene([mesh.replace(material=t.Material())], UNLIT, t.Camera())


def covered(scene, **settings):
    return np.isfinite(raster(scene, outputs=["depth"], **settings).depth)


def grid_faces(rows, columns):
    corner = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = corner[:-1, :-1], corner[:-1, 1:], corner[1:, 1:], corner[1:, :-1]
    return np.stack((a, b, c, a, c, d), axis=-1).reshape(-1, 3)
