import pickle
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

import tracer
from tracer import TracerError, TracerWarning
from tracer.light2d import Light, Scene2D, Wall

EXAMPLE = """\
kind = "light2d"
ambient = "#101830"
background = "#ffffff"   # or a picture
shadows = "soft"
[render]
size = [800, 600]
[[lights]]
position = [600, 200]
radius = 300
source_radius = 12
intensity = 1
[[walls]]
points = [[500, 100], [520, 260]]
"""


def loaded(folder, text):
    (folder / "map.toml").write_text(text)
    return tracer.load(folder / "map.toml")


def test_the_example(tmp_path):
    picture = np.asarray(tracer.render(loaded(tmp_path, EXAMPLE)))
    assert picture.shape == (600, 800, 3)
    assert picture[200, 600].tolist() == [255, 255, 255]
    assert picture[180, 490].tolist() == picture[550, 700].tolist() == [0x10, 0x18, 0x30]
    assert picture[180, 530].min() > 200


def test_pictures_are_found_beside_the_file_and_travel_with_the_scene(tmp_path):
    PIL.Image.new("RGB", (4, 4), "lime").save(tmp_path / "Floor.v2.PNG")
    scene = loaded(tmp_path, EXAMPLE.replace("#ffffff", "Floor.v2.PNG"))
    picture = np.asarray(tracer.render(scene))
    assert picture[200, 600].tolist() == [0, 255, 0]
    (tmp_path / "Floor.v2.PNG").unlink()
    assert np.array_equal(tracer.render(pickle.loads(pickle.dumps(scene))), picture)


def test_a_copy_remembers_whether_a_size_was_stated():
    for scene, scale in (Scene2D(), 1), (Scene2D(render={"size": (800, 600)}), 0.5):
        assert pickle.loads(pickle.dumps(scene)).view((400, 300)).scale == scale


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"soft"', '"sotf"', "shadows: 'sotf' is not a choice; did you mean 'soft'"),
        ("radius = 300", "radius = 0", r"lights\[0\].radius: expected a number from"),
        ("radius = 300", "", r"lights\[0\].radius: is missing"),
        ("[600, 200]", "[600, nan]", r"lights\[0\].position: expected two numbers"),
        ("[600, 200]", "[600, 200, 5]", r"lights\[0\].position: expected two numbers"),
        ("intensity = 1", "intensty = 1", "did you mean 'intensity'"),
        ("intensity = 1", "attenuation = [0, 0, 0]", "attenuation: expected the constant, linear and quadratic"),
        ("intensity = 1", "direction = 30", "direction: turns only a spot or a texture"),
        ("intensity = 1", "direction = [0, 0]", "direction: expected degrees"),
        (", [520, 260]", "", r"walls\[0\].points: expected two points or more"),
        ("520", "inf", r"walls\[0\].points\[1\]: expected finite numbers"),
        ("520", "1e7", r"walls\[0\].points: has a point past"),
        ("#ffffff", "floor.png", "background: 'floor.png' does not exist"),
        ("#ffffff", "whit", "background: 'whit' is not a colour; did you mean 'white'"),
        ('shadows = "soft"', "quality = 2", "quality: expected a whole number from 3"),
    ],
)
def test_mistakes_name_the_file_and_the_field(tmp_path, old, new, message):
    with pytest.raises(TracerError, match=f"map.toml: .*{message}"):
        loaded(tmp_path, EXAMPLE.replace(old, new))


def test_settings_that_do_not_apply_are_reported():
    with pytest.raises(TracerError, match="depth: does not apply to a light2d scene"):
        tracer.render(Scene2D(), depth=2)
    with pytest.warns(TracerWarning, match="soft shadows have no use for the setting `samples`"):
        tracer.render(Scene2D(), size=(8, 8), samples=4)


def test_limits():
    with pytest.raises(TracerError, match="lights: has 10,001, past the limit"):
        Scene2D([Light((0, 0), 1)] * 10_001)
    scene = Scene2D([Light((x, 0), 1e5) for x in range(200)], [Wall([(0, 5), (9, 5)])])
    with pytest.raises(TracerError, match="lights: cover more than"):
        tracer.render(scene, size=(4000, 4000))


def test_a_closed_wall_has_one_more_segment_and_walls_are_not_joined():
    walls = Scene2D(walls=[Wall([(0, 0), (1, 0), (1, 1)], closed=True), Wall([(5, 5), (6, 6)])]).walls
    assert walls.segments.tolist() == [[0, 0, 1, 0], [1, 0, 1, 1], [1, 1, 0, 0], [5, 5, 6, 6]]


def test_building_and_loading_scenes_leaves_numba_alone():
    program = """
import sys, tracer
world = tracer.light2d.World(tracer.load("light2d/bricks"))
world.add(tracer.light2d.Wall([(0, 0), (1, 1)])).move(1, 1)
assert world.scene.walls and "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(("position", "bright", "dim"), [((-300, 0), 0, 1), ((300, 0), 1, 0), ((0, -300), 2, 3)])
def test_the_bricks_are_bright_on_the_side_that_faces_the_light(position, bright, dim):
    scene = tracer.load("light2d/bricks")
    # The sides of one brick, found from the colours alone: it is red, and the mortar is grey.
    floor = np.asarray(tracer.render(scene.replace(lights=(), ambient="white"))).astype(int)
    is_mortar, x, y = floor[..., 0] - floor[..., 2] < 25, 400, 300
    assert not is_mortar[y, x]
    left, right = x - is_mortar[y, x::-1].argmax() + 2, x + is_mortar[y, x:].argmax() - 2
    top, bottom = y - is_mortar[y::-1, x].argmax() + 2, y + is_mortar[y:, x].argmax() - 2
    light = Light(np.add(position, (x, y)), 2000, height=150)
    light_map = tracer.light2d.World(scene, lights=[light], walls=(), ambient="black").light_map()[..., 0]
    sides = light_map[y, left], light_map[y, right], light_map[top, x], light_map[bottom, x]
    assert sides[bright] > light_map[y, x] > sides[dim]
