import pickle
import random

import numpy as np
import pytest

from tests.formats.samples import CORNERS, FILES, points
from tests.formats.test_every_format import SAVED_AS, mutated
from tracer.errors import TracerError
from tracer.formats.bundled import bundled_scenes
from tracer.formats.file_shape import File
from tracer.formats.load import describe, load
from tracer.scene.materials import Material
from tracer.scene.scene import Scene

PLACED = '[[objects]]\ntype = "file"\npath = "data/a.xyz"\nstyle = "space-filling"\ntranslate = [0, 0, 10]\n'


@pytest.mark.parametrize("way", [way for way in SAVED_AS if way != "cr"])
@pytest.mark.parametrize(("handedness", "z"), [("left", -1), ("right", 1)])
def test_a_file_is_placed_in_either_handedness(write, way, handedness, z):
    write("data/a.xyz", FILES["a.xyz"])
    scene = load(write("a.toml", SAVED_AS[way](f'handedness = "{handedness}"\n{PLACED}')))
    np.testing.assert_array_equal(points(scene), np.unique(CORNERS * (1, 1, z) + (0, 0, 10), axis=0))


def test_up_and_fit(write):
    shape = File(write("a.stl", FILES["binary.STL"]), up="z", fit=6)
    scene = Scene([shape], handedness="right")
    np.testing.assert_allclose(scene.bounds(), [(-1, -3, -2), (1, 3, 2)])
    assert np.linalg.det(scene.placements[0].matrix) > 0


def test_a_material_stands_in_place_of_the_files(write):
    write("a.mtl", "newmtl red\nKd 1 0 0\n")
    path = write("a.obj", b"mtllib a.mtl\nusemtl red\n" + FILES["a.obj"])
    scene = Scene([File(path), File(path, material=Material("blue"))])
    assert [placed.material.color for placed in scene.placements] == [(1, 0, 0), (0, 0, 1)]


def test_a_copy_needs_no_file(write):
    path = write("a.pdb", FILES["a.pdb"])
    scene = Scene([File(path, rotate=(10, 20, 30))])
    packed = pickle.dumps(scene)
    path.unlink()
    np.testing.assert_array_equal(points(pickle.loads(packed)), points(scene))


def test_errors_name_both_files(write):
    write("data/a.xyz", "2\n\nC 0 0 0\n")
    with pytest.raises(TracerError, match=r"a\.toml: objects\[0\]: a\.xyz: line 3"):
        load(write("a.toml", PLACED))
    with pytest.raises(TracerError, match="is a whole scene"):
        load(write("a.toml", '[[objects]]\ntype = "file"\npath = "a.toml"\n'))


def test_damaged_scene_files_give_a_scene_or_one_line(write):
    rng, refused = random.Random(0), 0
    for _ in range(200):
        try:
            describe(write("a.toml", mutated(bundled_scenes()["book/camera"].read_bytes(), rng)))
        except TracerError as error:
            assert "a.toml" in str(error)
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("kind", ["book", "raycast", "light2d"])
def test_every_kind_of_scene_is_described(kind):
    facts = describe(next(name for name in bundled_scenes() if name.startswith(kind)))
    assert facts["frames"] == 1
    assert {"kind", "spheres", "triangles", "bounds"} < facts.keys()
