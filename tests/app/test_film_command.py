import json
from pathlib import Path

import PIL.Image
import pytest

FLIGHT = """
objects = [{ type = "sphere" }]
[animation]
fps = 4
keyframes = [{ time = 0, position = [0, 0, -9], look_at = [0, 0, 0] }, { time = 1, position = [0, 0, -3] }]
"""


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    (tmp_path / "drift.xyz").write_text("".join(f"2\n\nO 0 0 0\nC {x} 1 0\n" for x in range(2, 8)))
    (tmp_path / "flight.toml").write_text(FLIGHT)


@pytest.mark.parametrize(
    "line, name, count",
    [
        ("drift.xyz -o a.gif", "a.gif", 6),
        ("drift.xyz --range 1::2", "drift.gif", 3),
        ("drift.xyz --range -2:", "drift.gif", 2),
        ("drift.xyz --frame 2 -o a.gif", "a.gif", 1),
        ("--turntable drift.xyz --frame 2 --frames 4", "drift.gif", 4),
        ("flight.toml -o a.gif", "a.gif", 5),
        ("flight.toml --fps 2", "flight.gif", 3),
        ("flight.toml --turntable --frames 2", "flight.gif", 2),
    ],
)
def test_length(command, line, name, count):
    assert len(command(f"render {line} --size 24x16").err) == 1
    with PIL.Image.open(name) as film:
        assert (film.n_frames, film.size) == (count, (24, 16))


def test_running_again_resumes(command):
    line = "render drift.xyz --size 24x16 -o f-%03d.png --stats"
    assert json.loads(command(line).out)["reused_frames"] == 0
    Path("f-004.png").unlink()
    assert "6 frames of 24×16 (5 kept from an earlier run)" in command(line).err[0]
    assert json.loads(command(line + " --background red").out)["reused_frames"] == 0


def test_a_percent_sign_in_a_word_is_not_a_frame_number(command):
    command("render drift.xyz --size 8x8 -o my%20dog.png")
    assert [path.name for path in Path().glob("*.png")] == ["my%20dog.png"]


def test_a_film_of_a_still_says_so(command):
    assert "--turntable" in command("render book/spheres --size 16x16 -o f##.png").err[0]


@pytest.mark.parametrize(
    "line, words",
    [
        ("drift.xyz --turntable -o a.png", "a-%04d.png"),
        ("drift.xyz -o missing/%d.png", "does not exist"),
        ("drift.xyz -o %d.jpg", ".png"),
        ("drift.xyz -o %d-%d.png", "more than one"),
        ("drift.xyz -o %02d.png -o ##.png", "two outputs"),
        ("drift.xyz --range 9:", "--range: picks none"),
        ("drift.xyz --range ::0", "--range"),
        ("drift.xyz --frames 0", "--frames: expected"),
        ("drift.xyz --fps 60", "at most 50"),
        ("drift.xyz -o a.mp4 --transparent", "transparent"),
        ("drift.xyz --turntable --save-depth d.npy", "--save-depth"),
        ("flight.toml -o a.gif --view top", "--view"),
        ("raycast/rooms --turntable", "--turntable: does not apply"),
    ],
)
def test_mistakes(refused, line, words):
    assert words in refused(f"render {line}")


def test_a_frame_never_overwrites_an_input(refused):
    PIL.Image.new("RGB", (4, 2)).save("sky2.png")
    Path("sky.toml").write_text('background = { type = "environment", image = "sky2.png" }')
    assert "sky2.png: is also an input" in refused("render sky.toml --turntable -o sky%d.png")
