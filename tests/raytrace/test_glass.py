"""Refraction, against Snell's and Fresnel's formulas."""

import numpy as np
import pytest

import tracer as t
from tests.raytrace.drawing import FLAT, WHITE, draw, from_above, globe, pixels, share_off

RAMP = np.linspace(0, 255, 256).astype(np.uint8)[None, :, None].repeat(3, 2)
# A floor whose brightness, from 0 to 1, tells where a ray lands: from x = 0 to 10.
RULER = t.Plane(material=t.Material(texture=t.Texture(RAMP, repeat=0.1, filter="bilinear")))


def glass(index=1.5, **fields):
    return t.Material(transparency=1, refractive_index=index, **fields)


def one_ray(objects, origin, degrees, **settings):
    """The colour seen from `origin`, looking down and turned toward +x."""
    angle = np.radians(degrees)
    camera = t.Camera(origin, np.add(origin, (np.sin(angle), -np.cos(angle), 0)), (0, 0, 1), fov=0.01)
    return draw(objects, camera=camera, size=(1, 1), outputs=["color"], **settings).color[0, 0]


def landing(*arguments):
    return (one_ray(*arguments)[0] * 255 + 0.5) * 10 / 256


def drift(degrees, index):
    """How far a ray that came from the air moves sideways, for each unit down."""
    return np.tan(np.arcsin(np.sin(np.radians(degrees)) / index))


def slab(bottom, top, index, width=50):
    return t.Box((0, (bottom + top) / 2, 0), (width, top - bottom, width), material=glass(index))


@pytest.mark.parametrize("degrees", [0, 20, 45, 60])
@pytest.mark.parametrize("form", ["box", "mesh", "cylinder", "planes"])
def test_a_slab_shifts_a_ray_as_snell_says(form, degrees):
    corners = np.array([(-30, 0, -30), (30, 0, -30), (0, 0, 30)])
    shape = {
        "box": slab(1, 3, 1.5),
        "mesh": t.Mesh(np.vstack([corners + (0, 1, 0), corners + (0, 3, 0)]), [(0, 1, 2), (3, 4, 5)], material=glass()),
        "cylinder": t.Cylinder((0, 1, 0), (0, 3, 0), 30, material=glass()),
        "planes": t.Difference([t.Plane((0, 3, 0)), t.Plane((0, 1, 0))], material=glass()),
    }[form]
    expected = 1 + 2 * drift(degrees, 1) + 2 * drift(degrees, 1.5)
    assert landing([RULER, shape], (1, 4, 0), degrees) == pytest.approx(expected, abs=2e-3)


def test_nested_media():
    objects = [RULER, slab(1, 5, 1.33), slab(2, 4, 1.6, 40), slab(2.5, 3, 1.0, 30)]
    expected = 1 + 2.5 * drift(50, 1) + 2 * drift(50, 1.33) + 1.5 * drift(50, 1.6)
    assert landing(objects, (1, 6, 0), 50) == pytest.approx(expected, abs=2e-3)


def test_total_internal_reflection_starts_at_the_critical_angle():
    ceiling = t.Plane((0, 9, 0), material=t.Material("red"))
    objects, critical = (
        [t.Plane(material=t.Material("blue")), ceiling, slab(1, 10, 1.5)],
        np.degrees(np.arcsin(1 / 1.5)),
    )
    assert one_ray(objects, (0, 2, 0), critical - 1).tolist() == [0, 0, 1]
    assert one_ray(objects, (0, 2, 0), critical + 1).tolist() == [1, 0, 0]


@pytest.mark.parametrize("degrees", [0, 30, 56.31, 80])
def test_fresnel(degrees):
    incident = np.radians(max(degrees, 1e-4))
    refracted = np.arcsin(np.sin(incident) / 1.5)
    less, more = incident - refracted, incident + refracted
    expected = ((np.sin(less) / np.sin(more)) ** 2 + (np.tan(less) / np.tan(more)) ** 2) / 2
    for material in glass(fresnel=True, color="black"), t.Material("black", fresnel=True):
        seen = one_ray([t.Plane(material=material)], (0, 1, 0), degrees, background="white")
        assert seen == pytest.approx(expected, abs=1e-4)


def test_clear_glass_neither_gains_nor_loses_light():
    ball = t.Sphere((0, 0, 3), material=glass(fresnel=True))
    assert abs(pixels([ball], background=(200, 200, 200), depth=30, cutoff=1e-5) - 200).max() <= 1


def test_glass_with_an_index_of_one_is_not_seen():
    vertices, faces = globe(6)
    behind, lights = t.Sphere((0.5, 0, 6), material=WHITE), [t.PointLight((0, 1, 0))]
    for shape in t.Sphere((0, 0, 3)), t.Mesh(vertices + (0, 0, 3), faces), t.Cone((0, -1, 3), (0, 1, 3)):
        assert share_off(draw([behind, shape.replace(material=glass(1))], lights), draw([behind], lights)) <= 0.001


def test_a_shadow_takes_the_tint_of_each_surface_that_it_passes():
    pane = t.Box((5, 5, 0), (4, 0.1, 4), material=t.Material((1, 0.5, 0), transparency=0.8))
    image = draw([t.Plane(material=WHITE), pane], [t.DirectionalLight((1, 1, 0))], from_above(9, 1), outputs=["color"])
    assert image.color[32, 32] == pytest.approx(0.5**0.5 * (0.8 * np.array([1, 0.5, 0])) ** 2, abs=1e-5)


def test_an_opaque_thing_behind_glass_still_casts_its_shadow():
    objects = [t.Plane(material=WHITE), t.Sphere((3, 3, 0), 2, material=glass()), t.Sphere((6, 6, 0), 2)]
    assert not pixels(objects, [t.DirectionalLight((1, 1, 0))], from_above(9, 1)).any()


def test_the_bundled_lens_magnifies_as_the_lens_equation_says():
    [lens] = [shape for shape in t.load("chapter5/lens").objects if isinstance(shape, t.Intersection)]
    lens = lens.replace(material=glass(lens.material.refractive_index), rotate=(0, 0, 0), translate=(0, 0, 0))
    radius, index = lens.objects[0].radius, lens.material.refractive_index
    half = radius - abs(lens.objects[0].center[2])
    surface, eye, dot = np.array([[1, 0], [-(index - 1) / radius, 1]]), 6, 1.2

    def gap(length):
        return np.array([[1, length], [0, 1]])

    through = gap(dot - half) @ surface @ gap(2 * half / index) @ surface @ gap(eye - half)
    camera, target = t.Camera((0, 0, -eye), fov=2), t.Cylinder((0, 0, dot), (0, 0, dot + 1e-3), 0.04, material=WHITE)
    bare, magnified = (pixels(objects, FLAT, camera, samples=16).sum() for objects in ([target], [target, lens]))
    assert (magnified / bare) ** 0.5 == pytest.approx((eye + dot) / through[0, 1], rel=0.01)
    assert magnified > 1.5 * bare


@pytest.mark.parametrize("winding", [1, -1])
@pytest.mark.parametrize("position", [(0.1, 0.5, 2.8), (0.9, 0.9, 2.1)], ids=["inside", "within its box only"])
def test_from_within_a_mesh_of_glass_as_from_within_a_sphere(position, winding):
    glass, sky = t.Material(transparency=1), t.Gradient("red", "blue", "lime")
    vertices, faces = globe(60)
    mesh = t.Mesh(vertices, faces[:, ::winding], smooth=True, material=glass, translate=(0, 0, 3))
    camera = t.Camera(position, (0, 0, 4), fov=60)
    ball, faceted = (
        pixels([shape], camera=camera, background=sky) for shape in (t.Sphere((0, 0, 3), material=glass), mesh)
    )
    assert share_off(ball, faceted, levels=4) < 0.03
    assert share_off(ball, pixels([], camera=camera, background=sky), levels=4) > 0.5
