import pickle
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

import tracer
from tracer import TracerError
from tracer.files import recording_inputs
from tracer.raycast import Camera, Circle, Everywhere, RaycastScene, Rect, parse_level, read_level

ROOMS = "0 0 8 6 rect  7 0 6 2 rect union  0 diff"


def picture(level):
    level = parse_level(level) if isinstance(level, str) else level
    return np.asarray(tracer.render(RaycastScene(level=level, camera=Camera((-3, 0), 5)), size=(64, 48)))


def test_text_and_python_make_the_same_level():
    rooms = Everywhere() - (Rect((0, 0), (8, 6)) | Rect((7, 0), (6, 2)))
    altar = (Rect((0, 0), (1, 1)) & Circle((0, 0), 0.6)).rotated(30).moved((2, 1)).colored("red").textured("tile")
    text = f"{ROOMS}  0 0 1 1 rect 0 0 0.6 circle intersect 30 rotate 2 1 move red color tile texture union"
    assert np.array_equal(picture(text), picture(rooms | altar))
    assert not np.array_equal(picture(text), picture(rooms))


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff# Rooms\r\n\r\n0 0 8 6 rect\r\n7 0 6 2 rect union # a corridor\r\n0 diff",
        "# Rooms\r0 0 8 6 rect\r7 0 6 2 rect union\r0 diff\r",
        "0\t0 8\u00a06 RECT 7 0 6 2 Rect UNION#no space\n0 Diff\n\n",
        "-0 −0.0 8. +6 rect .7e1 0 600E-2 2 rect union 0.0 diff",
        "0  0 0 8 6 rect swap diff  7 0 6 2 rect swap diff",
    ],
)
def test_a_file_as_people_type_it(tmp_path, typed):
    (tmp_path / "a.LEVEL").write_bytes(typed.encode())
    assert np.array_equal(picture(tracer.load(tmp_path / "a.LEVEL").level), picture(ROOMS))


@pytest.mark.parametrize("red", ["red", "RED", '"red"', "'#f00'", "“red”", "#FF0000", '"#ff0000"', "1 0 0", "255 0 0"])
def test_ways_to_write_a_colour(red):
    assert np.array_equal(picture(f"{ROOMS} {red} colour"), picture(parse_level(ROOMS).colored((1, 0, 0))))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n0 0 8 rect", "line 2: 'rect': needs `x y width height` before it (the stack held: 0 0 8)"),
        ("union", "line 1: 'union': needs `shape shape` before it (the stack was empty)"),
        ("0 0 1 circle\n\n1 diff", "line 3: 'diff': needs `shape shape` before it (the stack held: <shape> 1)"),
        ("1 2 3 circel", "line 1: 'circel': unknown word; did you mean 'circle'? (the stack held: 1 2 3)"),
        ("0 0 -1 circle", "'circle': radius: expected a finite number above 0, not -1.0 (the stack held: 0 0 -1)"),
        ("0 0 0 1 rect", "size: expected a width and a height above 0"),
        ("1e999 0 1 circle", "center: expected two finite numbers"),
        ("nan 0 1 circle", "'nan': unknown word"),
        ("0 0 1,5 circle", "write decimals with a point"),
        ("0 0 1circle", "with a space after it"),
        ('0 "red color', "close the quotes"),
        ("0 #f00 color", "put a short colour in quotes"),
        ("0 rde color", "did you mean 'red'? (the stack held: 0 'rde')"),
        ("0 300 0 0 color", "expected a colour"),
        ("0 0 1 circle color", "needs `shape text` or `shape red green blue`"),
        ("0 bricks texture", "did you mean 'brick'?"),
        ("0 wall.png texture", "'wall.png' does not exist"),
        ("0 0 1 circle\n3 0 1 circle\n# end", "line 2: 'circle': the level ends here"),
        ("0 0 1 circle 3 0 1 circle", "join them with union, intersect or diff (the stack held: <shape> <shape>)"),
        ("1 2 3 4 5 6 7 8 9 10", "(the stack held: … 3 4 5 6 7 8 9 10)"),
        ("0 0 1 circle" + " dup union" * 60, "at most 250,000 shapes"),
    ],
)
def test_an_error_names_the_line_the_word_and_the_stack(text, message):
    with pytest.raises(TracerError) as caught:
        parse_level(text)
    assert message in str(caught.value)


def test_an_error_names_the_files(tmp_path):
    (tmp_path / "a.level").write_text("rect")
    (tmp_path / "a.toml").write_text('kind = "raycast"\nlevel = "a.level"')
    with pytest.raises(TracerError, match=r"a\.toml: level: a\.level: line 1: 'rect'"):
        tracer.load(tmp_path / "a.toml")
    with pytest.raises(TracerError, match=r"^\S+a\.level: line 1: 'rect'"):
        tracer.load(tmp_path / "a.level")


def test_a_texture_is_found_beside_its_level_and_watched(tmp_path):
    folder = tmp_path / "levels"
    folder.mkdir()
    PIL.Image.new("RGB", (3, 5), "red").save(folder / "my #1 wall.png")
    (folder / "a.level").write_text(f'{ROOMS} "my #1 wall.png" texture')
    with recording_inputs() as inputs:
        level = read_level(folder / "a.level")
    assert inputs == {folder / "a.level", folder / "my #1 wall.png"}
    assert np.abs(picture(level).astype(int) - picture(f"{ROOMS} red color")).max() <= 1


def test_a_long_chain_of_shapes_can_be_pickled_and_shown():
    pillars = "".join(f" {x / 1000} 2 0.01 circle brick texture union 0 0 move" for x in range(3000))
    scene = RaycastScene(level=parse_level(f"{ROOMS} {pillars} dup 0 -0.5 move union"))
    assert np.array_equal(picture(pickle.loads(pickle.dumps(scene)).level), picture(scene.level))
    assert "<union of 6,006 shapes>" in repr(scene)


def test_loading_a_scene_does_not_import_numba():
    code = "import sys, tracer; tracer.raycast.Rect; tracer.load('raycast/temple'); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
