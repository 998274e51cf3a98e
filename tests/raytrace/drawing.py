"""Small scenes and measures that several test files use."""

import numpy as np

import tracer as t

FLAT = [t.AmbientLight(1)]
WHITE = t.Material()


def draw(objects, lights=FLAT, camera=None, size=(64, 64), background="black", scene=None, **settings):
    """The picture, one ray a pixel, from the book's camera unless another is given."""
    built = t.Scene(objects, lights, camera or t.Camera(), background, **(scene or {}))
    return t.render(built, size=size, **{"samples": 1} | settings)


def pixels(*arguments, **keywords):
    return np.asarray(draw(*arguments, **keywords)).astype(int)


def share_off(a, b, levels=1):
    """The share of pixels that differ by more than `levels`."""
    return (abs(np.asarray(a).astype(int) - np.asarray(b)).max(axis=2) > levels).mean()


def from_above(height, span, center=(0, 0)):
    """An orthographic camera that sees `span` units from top to bottom, with +x to the right and +z up."""
    x, z = center
    fov = np.degrees(2 * np.arctan(span / 2 / height))
    return t.Camera((x, height, z), (x, 0, z), fov=fov, orthographic=True)


def globe(rings, radius=1.0):
    """The vertices and faces of a closed sphere, wound one way, with triangles of no area at its poles."""
    around, down = np.meshgrid(np.arange(2 * rings) * np.pi / rings, np.arange(rings + 1) * np.pi / rings)
    ring = np.sin(down).round(12)
    vertices = radius * np.stack([ring * np.cos(around), np.cos(down), ring * np.sin(around)], -1).reshape(-1, 3)
    a = np.arange(len(vertices)).reshape(rings + 1, -1)
    b = np.roll(a, -1, axis=1)
    return vertices, np.stack([a[:-1], b[:-1], b[1:], a[:-1], b[1:], a[1:]], -1).reshape(-1, 3)


def random_scene(seed, spheres=12, triangles=12):
    rng = np.random.default_rng(seed)

    def material():
        specular, reflective = rng.choice([-1, 0, 3, 50, 1000]), rng.choice([0, 0, 0.3, 0.8])
        return t.Material(rng.random(3), specular=specular, reflective=reflective)

    corners = rng.uniform(-3, 3, (triangles, 1, 3)) + rng.normal(size=(triangles, 3, 3)) * 2.5 / triangles ** (1 / 3)
    radii = rng.uniform(0.5, 1.5, spheres) / spheres ** (1 / 3)
    objects = [
        t.Sphere(rng.uniform(-2, 2, 3), rng.uniform(0.5, 1.2), material=material()),
        t.Sphere((0, -5004, 0), 5000, material=material()),
        t.Spheres(rng.uniform(-3, 3, (spheres, 3)), radii, rng.random((spheres, 3)), material=material()),
        t.Mesh(corners.reshape(-1, 3), np.arange(3 * triangles).reshape(-1, 3), material=material()),
    ]
    lights = [
        t.AmbientLight(0.2, color=rng.random(3)),
        t.PointLight(rng.uniform(-4, 4, 3), 0.6, color=rng.random(3)),
        t.DirectionalLight(rng.normal(size=3) + (0, 1, 0), 0.4),
    ]
    position = rng.normal(size=3) * (1, 0, 1)
    position = position / np.linalg.norm(position) * 8 + (0, rng.uniform(-1, 5), 0)
    camera = t.Camera(position, rng.normal(size=3), rng.normal(size=3) * 0.2 + (0, 1, 0), rng.uniform(30, 90))
    return t.Scene(objects, lights, camera, rng.random(3))
