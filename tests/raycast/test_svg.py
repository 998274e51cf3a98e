import subprocess
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest

import tracer
from tests.tools import require
from tracer.raycast import Camera, RaycastScene, Rect, parse_level

NOISE = np.random.default_rng(0).integers(0, 256, (90, 70, 3), np.uint8)
SCENES = {
    "rooms": lambda: tracer.load("raycast/rooms"),
    "temple": lambda: tracer.load("raycast/temple"),
    "open": lambda: RaycastScene(level=parse_level("5 1 1 circle  900 -300 2 200 rect union"), camera=Camera((0, 0))),
    "close": lambda: RaycastScene(level=Rect((1.01, 0), (2, 90)).textured(NOISE), camera=Camera((0, 0), 65)),
}


def test_two_rectangles_then_a_line_for_each_column_that_sees_a_wall():
    scene = RaycastScene(level=parse_level("5 2 2 4 rect"), camera=Camera((0, 0), 0, 90), floor="#123456")
    root = ElementTree.fromstring(tracer.render(scene, size=(100, 80)).svg())
    assert [child.tag.split("}")[1] for child in root] == ["rect"] * 2 + ["line"] * 50
    assert root[1].get("fill") == "#123456"
    assert [float(line.get("x1")) for line in root[2:]] == [x + 0.5 for x in range(50)]
    assert {(line.get("y1"), line.get("y2")) for line in root[2:]} == {("27.5", "52.5")}


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize(("size", "samples"), [((320, 200), None), ((201, 151), None), ((201, 151), 1)])
def test_a_real_renderer_draws_the_same_picture(tmp_path, name, size, samples):
    require("rsvg-convert")
    image = tracer.render(SCENES[name](), size=size, samples=samples, map=False)
    difference = np.abs(drawn(image, tmp_path) - image.pixels)
    assert difference.mean() < 0.5
    assert np.percentile(difference, 99.9) <= 12


def test_the_map_is_drawn_too(tmp_path):
    require("rsvg-convert")
    image = tracer.render(tracer.load("raycast/temple"), size=(600, 400))
    assert np.abs(drawn(image, tmp_path) - image.pixels)[:110, :210].mean() < 3


def drawn(image, folder):
    image.save(folder / "a.svg")
    subprocess.run(["rsvg-convert", "-o", folder / "a.png", folder / "a.svg"], check=True)
    rgba = np.asarray(PIL.Image.open(folder / "a.png").convert("RGBA")).astype(int)
    assert (rgba[..., 3] == 255).all()
    return rgba[..., :3]
