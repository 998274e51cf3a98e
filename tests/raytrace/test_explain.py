import re

import numpy as np
import pytest

import tracer as t
from tests.raytrace.drawing import random_scene


def triples(pattern, text):
    return np.array([[float(n) for n in found.split(",")] for found in re.findall(pattern + r" \(([^)]*)\)", text)])


@pytest.mark.parametrize("source", ["book/reflections", "chapter5/lens", "random"])
def test_the_story_adds_up_to_the_pixel_that_is_rendered(source):
    scene = random_scene(5) if source == "random" else t.load(source).replace(linear_light=False)
    renderer = t.Renderer(scene, size=(40, 30), samples=1)
    picture = renderer.render().pixels
    for x, y in np.random.default_rng(0).integers((40, 30), size=(25, 2)).tolist():
        story = renderer.explain(x, y)
        assert abs(triples("Result:", story)[0] - picture[y, x]).max() <= 1
        assert triples("adds", story).sum(axis=0).clip(0, 255) == pytest.approx(picture[y, x], abs=1.5)


def test_it_names_the_hit_the_lights_and_the_blocker():
    objects = [t.Sphere((0, 0, 3), material=t.Material("red", 10, 0.25)), t.Spheres([(9, 9, 9), (0, 2, 0)], 0.5)]
    lights = [
        t.AmbientLight(0.2),
        t.PointLight((0, 0, 0), 0.3),
        t.DirectionalLight((0, 1, -1)),
        t.DirectionalLight((0, 0, 1)),
    ]
    story = t.Renderer(t.Scene(objects, lights, t.Camera()), size=(3, 3), samples=1).explain(1, 1)
    for expected in (
        "hits objects[0] (sphere) at (0, 0, 2), distance 2",
        "normal (0.0000, 0.0000, -1.0000)",
        "lights[1] (point): N.L = 1.0000, diffuse 0.3000, specular 0.3000",
        "lights[2] (directional): blocked by objects[1] (spheres, centers[1])",
        "lights[3] (directional): behind the surface",
        "local colour (204.0, 0.0, 0.0) x 0.75 + reflected x 0.25",
        "Result: (153, 0, 0)",
    ):
        assert expected in story


def test_a_pixel_outside_the_picture_is_refused():
    with pytest.raises(t.TracerError, match="x: expected a whole number from 0 to 599"):
        t.Renderer(t.load("book/spheres")).explain(600, 0)
