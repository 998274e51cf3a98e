import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tracer as t
from tests.raster.drawing import LIGHTS, UNLIT, alike, engines_alike, on_canvas, raster, traced

TRIANGLE = on_canvas([(5.3, 50.1), (30.7, 4.2), (60.1, 41.9)], [(0, 1, 2)])


def still_life(scale=1.0, shift=0.0):
    def at(*point):
        return np.multiply(point, scale) + shift

    shapes = [
        t.Sphere(at(-1, 0, 0), scale),
        t.Box(at(1, 0, 0), scale),
        t.Cone(at(0, -1, -1), at(0, 0, -1), scale / 2),
        t.Plane(at(0, -1, 0)),
    ]
    return t.Scene(shapes, [t.PointLight(at(3, 4, -3)), t.AmbientLight(0.1)], t.Camera(at(0, 2, -5), at(0, 0, 0)))


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1e-25, 0), (1e25, 0), (1, 1e7)])
def test_the_picture_is_the_same_at_any_scale_and_place(scale, shift):
    assert alike(raster(still_life(scale, shift)), raster(still_life()), 3) > 0.998


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (801, 203), (130, 515)])
@pytest.mark.parametrize("samples", [1, None, 3, 20])
def test_odd_sizes(size, samples):
    scene = t.Scene([t.Sphere((0, 0, 5))], UNLIT, t.Camera(), background="navy")
    image = raster(scene, size=size, samples=samples, outputs=["color", "depth"])
    assert image.depth.shape == size[::-1]
    assert abs(image.color * 255 - image.pixels).max() <= 0.501
    assert (image.pixels[..., 2] >= 128).all()
    if min(size) > 3:
        assert alike(image, traced(scene, size=size, samples=samples), 2) > 0.99


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("sample_at", ["center", "corner"])
@pytest.mark.parametrize("samples", [None, 1, 2, 5, 16, 37])
def test_samples_are_the_ray_tracers(samples, sample_at, linear):
    scene = TRIANGLE.replace(linear_light=linear)
    assert engines_alike(scene, levels=1, size=(64, 64), samples=samples, sample_at=sample_at) > 0.999


def test_a_line_thinner_than_a_pixel_is_unbroken_by_default():
    sliver = on_canvas([(2, 20), (198, 22.6), (198, 22.9), (2, 20.3)], [(0, 1, 2), (0, 2, 3)], side=200)
    once, default, sixteen = (raster(sliver, size=(200, 200), samples=samples) for samples in (1, None, 16))
    assert not once.pixels[:, 2:198, 0].any(axis=0).all()
    assert default.pixels[:, 2:198, 0].any(axis=0).all()
    assert alike(default, sixteen, 1) > 0.999


@pytest.mark.parametrize("samples", [None, 4, 16])
def test_a_transparent_background_leaves_no_colour_in_the_edges(samples):
    pixels = raster(TRIANGLE.replace(background="red"), size=(64, 64), samples=samples, transparent=True).pixels
    alpha = pixels[..., 3]
    assert (pixels[alpha > 0, :3] == 255).all()
    assert len(np.unique(alpha)) > 4
    assert alpha.sum() / 255 == pytest.approx((25.4 * -8.2 + 45.9 * 54.8) / 2, rel=0.005)


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("samples", [None, 1, 4])
def test_a_plane_5_away_has_a_depth_of_5(orthographic, samples):
    scene = t.Scene([t.Sphere((0, 0, -9)), t.Plane((0, 0, 5), (0, 0, 1))], camera=t.Camera(orthographic=orthographic))
    image = raster(scene, samples=samples, outputs=["depth", "normal", "object_id"])
    assert np.allclose(image.depth, 5, rtol=1e-5)
    assert np.allclose(image.normal, (0, 0, -1))
    assert (image.object_id == 1).all()


@pytest.mark.parametrize("shapes", [[], [t.Spheres(np.empty((0, 3))), t.Mesh(np.empty((0, 3)), np.empty((0, 3), int))]])
def test_nothing_gives_the_background(shapes):
    image = raster(t.Scene(shapes, background=(10, 20, 30)), samples=None, outputs=["depth", "object_id"])
    assert (image.pixels == (10, 20, 30)).all()
    assert np.isposinf(image.depth).all()
    assert (image.object_id == -1).all()


def test_threads_do_not_change_the_picture():
    renderer = t.Renderer(still_life(), engine="raster", size=(300, 260))
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda threads: renderer.render(threads=threads), (1, 2, 5))
    assert all(alike(first, other) == 1 for other in others)


def test_a_cancelled_frame_stops():
    job = t.Job(lambda share: job.cancel())
    with pytest.raises(t.Cancelled):
        raster(still_life(), size=(2000, 2000), samples=4096, job=job)


@pytest.mark.parametrize("kind", [t.Difference, t.Intersection])
def test_csg_is_refused_by_name(kind):
    with pytest.raises(t.TracerError, match=rf"objects\[1\]: .* {kind.__name__.lower()} .*raytrace"):
        raster(t.Scene([t.Sphere(), t.Union([t.Box(), kind([t.Sphere(), t.Box()])])]))


def test_a_union_is_drawn():
    assert engines_alike(t.Scene([t.Union([t.Sphere(), t.Box(size=1.6)])]), shadows=False) > 0.99


def test_what_is_left_out_is_named_in_one_line():
    shapes = [t.Sphere(material=t.Material(transparency=0.9)), t.Box(material=t.Material(reflective=0.5))]
    scene = t.Scene(shapes, [t.PointLight((0, 5, -5), radius=1)], t.Camera((0, 0, -4), aperture=0.1))
    with pytest.warns(t.TracerWarning, match="refraction.*neighbours.*soft shadows.*depth of field") as notices:
        image = raster(scene)
    assert len(notices) == 1
    assert image.pixels.max() > 200


def test_an_ordinary_scene_gives_no_notice():
    with warnings.catch_warnings(action="error"):
        assert raster(still_life().replace(lights=LIGHTS), samples=None).pixels.any()


def test_the_books_cubes_are_where_its_projection_puts_them():
    scene = t.load("book/raster-cubes")
    assert scene.render.engine == "raster"
    pixels = t.render(scene).pixels

    def turned(point, degrees):
        (x, y, z), cos, sin = point, np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return np.array((x * cos - z * sin, y, x * sin + z * cos))

    faces = {(0, 0, 255): (-1.5, 0, 6.25), (255, 0, 0): turned((0, 0, 1), 195) + np.array((1.25, 2.5, 7.5))}
    for color, middle in faces.items():
        x, y, z = turned(np.subtract(middle, (-3, 1, 2)), 30)
        assert tuple(pixels[int(300 - 600 * y / z), int(300 + 600 * x / z)]) == color


def test_it_counts_its_work():
    image = raster(TRIANGLE, size=(64, 64), outputs=["depth"])
    assert (image.stats["triangles_filled"], image.stats["shadow_map_texels"]) == (1, 0)
    assert image.stats["samples_shaded"] == np.isfinite(image.depth).sum() > 0
    one, three = (raster(still_life(), size=(400, 300), threads=threads).stats for threads in (1, 3))
    for name in "triangles_filled", "samples_shaded", "shadow_map_texels":
        assert one[name] == three[name] > 0
