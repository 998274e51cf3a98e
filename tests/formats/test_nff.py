import math

import numpy as np
import pytest

from tests.formats.samples import NFF_VIEW, area_vectors, first_shape, rows
from tracer.errors import TracerError
from tracer.formats.load import load


def test_the_angle_spans_the_centres_of_the_outermost_pixels(write):
    scene = load(write("a.nff", NFF_VIEW + "s 0 0 0 1"))
    pixel = scene.view(scene.render.size).viewport_height / 33
    assert 16 * pixel == pytest.approx(math.tan(math.radians(22.5)))


def test_entities_are_tokens_and_are_grouped_by_material(write):
    red, blue = "f 1 0 0 1 0 1 0 0 ", "f 0 0 1\n1 0 1 0 0 # blue\n"
    text = f"{NFF_VIEW}l 0 9 0 1 0 0 {red}s 0 0 0 1 {blue}c\n0 0 0 2\n0 1 0 -1\n{red}S 1\n1 1 -2"
    scene = load(write("a.nff", text))
    spheres, cones = scene.objects
    assert (spheres.radii.tolist(), spheres.material.color) == ([1, 2], (1, 0, 0))
    assert (cones.radii, cones.end_radii, cones.capped, cones.material.color) == (2, 1, False, (0, 0, 1))
    assert [light.color for light in scene.lights[1:]] == [(1, 1, 1), (1, 0, 0)]


def test_a_fill_keeps_its_three_shares(write):
    opaque = first_shape(write("a.nff", "f 1 0.5 0 0.5 0.2 9 0 0 s 0 0 0 1")).material
    assert (opaque.reflective, opaque.transparency) == (0.2, 0)
    np.testing.assert_allclose(np.multiply(opaque.color, 1 - opaque.reflective), (0.5, 0.25, 0))
    glass = first_shape(write("a.nff", "f 1 1 1 0.2 0 9 0.8 1.1 s 0 0 0 1")).material
    assert 0 < glass.reflective < 1e-3
    assert (glass.transparency, glass.refractive_index) == pytest.approx((0.8, 1.1))


@pytest.mark.parametrize("way", [1, -1])
def test_concave_polygons_keep_their_area_and_winding(write, way):
    dart = [(0, 0, 0), (2, 1, 0), (4, 0, 0), (2, 3, 0)]
    notched = [(0, 0, 0), (3, 0, 0), (3, 3, 0), (2, 3, 0), (2, 1, 0), (1, 1, 0), (1, 3, 0), (0, 3, 0)]
    for outline, area in (dart, 4), (notched, 7):
        for first in range(len(outline)):
            text = f"p {len(outline)}\n{rows(np.roll(outline, first, axis=0)[::way])}"
            areas = area_vectors(load(write("a.nff", text)))[:, 2] * way
            assert (areas.sum(), areas.min() >= 0) == (area, True)


@pytest.mark.parametrize(
    ("entity", "message"),
    [
        ("s 0 0 0", "line 9: `s` has 3 numbers where 4"),
        ("p 3 0 0 0", "line 9: `p` has 3"),
        ("torus 1", "'torus' is not"),
    ],
)
def test_faults_are_named(write, entity, message):
    with pytest.raises(TracerError, match=message):
        load(write("a.nff", NFF_VIEW + entity))
