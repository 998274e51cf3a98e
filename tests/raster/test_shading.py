import numpy as np
import pytest

import tracer as t
from tests.raster.drawing import LIGHTS, UNLIT, alike, engines_alike, raster
from tests.raster.test_curved import SHAPES

CAMERA = t.Camera((1, 2, -4), (0, 0, 0))
RAMPS = np.stack((*np.mgrid[0:1:32j, 0:1:32j], np.full((32, 32), 0.9)), axis=-1)


@pytest.mark.parametrize("shading", ["flat", "gouraud", "phong"])
def test_where_each_kind_of_shading_takes_its_light(shading):
    corners, lamp = np.array([(-3.0, -2, 5), (0, 3, 5), (3, -2, 5)]), np.array((0.5, 0, 4))
    mesh = t.Mesh(corners, [(0, 1, 2)], material=t.Material())
    image = raster(t.Scene([mesh], [t.PointLight(lamp)], t.Camera()), size=(101, 101), shading=shading)

    def light(point):
        return 255 / np.linalg.norm(lamp - point)

    expected = {
        "flat": light(corners.mean(axis=0)),
        "gouraud": np.dot((0.3, 0.4, 0.3), list(map(light, corners))),
        "phong": light((0, 0, 5)),
    }
    assert image.pixels[50, 50, 0] == pytest.approx(expected[shading], abs=0.6)


@pytest.mark.parametrize("shading", ["flat", "gouraud"])
def test_coarser_shading_keeps_shadows_and_lights_planes(shading):
    scene = t.Scene([t.Plane((0, -1, 0)), t.Sphere()], LIGHTS, CAMERA)
    assert alike(raster(scene, shading=shading, highlights=False), raster(scene, highlights=False), 16) > 0.99


def test_the_books_highlights_agree_between_the_engines():
    assert engines_alike(t.load("book/specular"), size=(600, 600)) > 0.998


@pytest.mark.parametrize("handedness", ["left", "right"])
@pytest.mark.parametrize("name", ["sphere", "ellipsoid", "tube", "cone", "plane", "box", "polygon"])
@pytest.mark.parametrize("pattern", [{"texture": RAMPS}, {"normal_map": RAMPS}, {"texture": t.Checker(size=0.7)}])
def test_patterns_lie_as_they_do_in_the_ray_tracer(pattern, name, handedness):
    scene = t.Scene([SHAPES[name].replace(material=t.Material(**pattern))], LIGHTS, CAMERA, handedness=handedness)
    assert engines_alike(scene, shadows=False) > 0.98


def test_each_texture_filter():
    def floor(filter_):
        texture = t.Texture(np.indices((2, 2)).sum(axis=0) % 2, filter=filter_)
        plane = t.Plane((0, -1, 0), material=t.Material(texture=texture))
        pixels = raster(t.Scene([plane], UNLIT, t.Camera()), size=(200, 200)).pixels[..., 0]
        return pixels[101:105], pixels[180:]

    assert set(np.unique(np.concatenate(floor("nearest")))) == {0, 255}
    far, near = floor("bilinear")
    assert len(np.unique(near)) > 100
    assert far.std() > 25
    far, mipmapped_near = floor("trilinear")
    assert abs(far - 127.5).max() < 2
    assert (mipmapped_near == near).all()


@pytest.mark.parametrize("sky", [t.Gradient("blue", "brown", "white"), t.Environment(RAMPS, rotate=40)])
@pytest.mark.parametrize("mirror", [t.Material("red", reflective=0.7), t.Material("black", fresnel=True)])
def test_a_lone_mirror_shows_the_background_as_a_ray_tracer_would(mirror, sky):
    scene = t.Scene([t.Sphere(material=mirror)], LIGHTS, CAMERA, background=sky)
    assert engines_alike(scene) > 0.99


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("highlights", [False, True])
def test_materials_and_lights_beyond_the_book(linear, highlights):
    glowing = t.Material("navy", specular=9, highlight="white", emission=(0.2, 0.1, 0))
    lights = [t.SpotLight((0, 3, -3), 0.8, look_at=(0, 0, 0), falloff=4, color="gold"), t.AmbientLight(0.1)]
    shapes = [t.Sphere(material=glowing), t.Spheres([(2, 0, 0)], colors=[(128, 128, 128)]), t.Plane((0, -1, 0))]
    scene = t.Scene(shapes, lights, CAMERA, linear_light=linear)
    assert engines_alike(scene, levels=4, shadows=False, highlights=highlights) > 0.99
