import numpy as np
import pytest

import tracer as t
from tests.raster.drawing import alike, engines_alike, raster, traced

THINGS = [t.Sphere((-1.2, 0, 0)), t.Box((1.2, -0.3, 0), 1.4), t.Cylinder((0, -1, -1.5), (0, 1, -1.5), 0.15)]
LAMPS = {
    "sun": t.DirectionalLight((-2, 3, -1)),
    "low sun": t.DirectionalLight((4, 1, 1)),
    "overhead": t.DirectionalLight((0, 1, 0)),
    "lamp": t.PointLight((3, 4, -2)),
    "lamp among them": t.PointLight((0.1, 0.6, -0.6)),
    "distant lamp": t.PointLight((3e7, 4e7, -2e7)),
    "spot": t.SpotLight((-3, 4, -2), look_at=(0, 0, 0), angle=70),
}


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("floor", [t.Plane((0, -1, 0)), t.Sphere((0, -5001, 0), 5000)], ids=["plane", "sphere"])
@pytest.mark.parametrize("lamp", LAMPS)
def test_shadows_fall_where_the_ray_tracers_do(lamp, floor, orthographic):
    scene = t.Scene([floor, *THINGS], [LAMPS[lamp]], t.Camera((0, 4, -6), (0, 0, 0), orthographic=orthographic))
    truth = traced(scene, size=(320, 240))
    assert alike(raster(scene, size=(320, 240), shadows=False), truth, 12) < 0.99
    assert alike(raster(scene, size=(320, 240)), truth, 12) > 0.97


def test_the_books_shadows():
    assert engines_alike(t.load("book/shadows"), size=(600, 600)) > 0.99


@pytest.mark.parametrize("shape", [t.Sphere(), t.Box(rotate=(20, 30, 0)), t.Plane((0, -1, 0)), t.Cone()])
@pytest.mark.parametrize("lamp", ["sun", "low sun", "lamp", "distant lamp"])
def test_a_convex_shape_does_not_shadow_itself(shape, lamp):
    scene = t.Scene([shape], [LAMPS[lamp]], t.Camera((1, 2, -3), (0, 0, 0)))
    assert alike(raster(scene), raster(scene, shadows=False), 3) > 0.9995


def test_what_is_out_of_sight_still_casts_a_shadow():
    shapes = [t.Plane(), t.Sphere((0, 300, 0), 1)]
    scene = t.Scene(shapes, [LAMPS["overhead"]], t.Camera((0, 8, 0), (0, 0, 0)))
    dark = raster(scene, size=(200, 200), highlights=False).pixels[..., 0] < 90
    assert dark.sum() == pytest.approx(np.pi * 25**2, rel=0.03)


def test_a_light_inside_a_sphere_lights_its_inside_and_one_outside_does_not():
    inside, outside = (t.Scene([t.Sphere(radius=5)], [t.PointLight((0, y, 0))], t.Camera()) for y in (2, 9))
    assert raster(inside).pixels.min() > 100
    assert raster(outside).pixels.max() == 0
