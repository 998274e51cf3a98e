import tomllib

import numpy as np
import pytest

import tracer
from tracer.app.viewer.controls import Pointer, controls_for
from tracer.raycast import Camera, RaycastScene, parse_level

ROOMS = "0 0 8 6 rect  7 0 6 2 rect union  0 diff"
SIZE = 320, 200


def controls(text=ROOMS, position=(0, 0), angle=0):
    return controls_for(tracer.Renderer(RaycastScene(level=parse_level(text), camera=Camera(position, angle))), SIZE)


def hold(walker, keys, seconds):
    walker.held = set(keys.split())
    for _ in range(round(seconds * 20)):
        walker.advance(0.05)
    return walker


@pytest.mark.parametrize(
    ("keys", "position"),
    [("w", 1.8j), ("up", 1.8j), ("s", -1.8j), ("a", -1.8), ("d", 1.8), ("w d", 1.273 + 1.273j), ("a d", 0)],
)
def test_keys_walk_relative_to_the_view(keys, position):
    assert hold(controls(angle=90), keys, 0.5).position == pytest.approx(position, abs=1e-3)


def test_turning():
    assert hold(controls(), "left", 0.5).angle == pytest.approx(60)
    walker = controls()
    walker.drag(Pointer((0, 0), (160, 30), "left"))
    assert walker.angle == pytest.approx(360 - 35)


def test_walking_slides_along_walls_and_through_doorways():
    assert hold(controls(angle=120), "w lshift", 2).position == pytest.approx(-3.8 + 2.8j, abs=0.01)
    assert hold(controls(), "w lshift", 2).position == pytest.approx(9.8, abs=0.01)


def test_the_wheel_keeps_the_field_of_view_valid():
    walker = controls()
    walker.scroll(Pointer((0, 0)), -100)
    assert walker.shot().camera.fov == 170


def test_the_printed_camera_is_the_one_shown_and_reset_goes_back():
    walker = hold(controls(), "w left", 0.35)
    walker.press_key("tab")
    assert Camera.from_table(tomllib.loads(walker.toml())["camera"]) == walker.shot().camera != Camera((0, 0), 0)
    assert walker.shot().settings["map"]
    walker.reset()
    assert walker.shot().camera == Camera((0, 0), 0) and not walker.shot().settings["map"]


def test_a_reload_leaves_the_walker_in_place_unless_a_wall_is_there():
    walker = hold(controls(), "w", 0.5)
    edited, walled = controls(f"{ROOMS} red color"), controls(f"{ROOMS} 1.8 0 0.5 circle union")
    edited.carry_over(walker)
    assert edited.shot().camera == walker.shot().camera
    with pytest.warns(tracer.TracerWarning, match="a wall where you stood"):
        walled.carry_over(walker)
    assert walled.position == 0


def test_an_edited_camera_is_followed_until_the_walker_moves():
    edited = controls(position=(1, 1))
    edited.carry_over(controls())
    assert edited.position == 1 + 1j


def test_walking_and_live_reload_in_a_real_window(view, tmp_path):
    level = tmp_path / "rooms.level"
    level.write_text(ROOMS)

    def offline(**options):
        return np.asarray(tracer.render(tracer.load(level), size=SIZE, **options))

    viewer = view(level, "--size", "320x200")
    viewer.key("h")
    viewer.wait_for_picture(offline())
    with viewer.holding("w"):
        viewer.wait_for(lambda: viewer.printed()["camera"]["position"][0] > 9.79, "the end of the corridor")
    viewer.drag((100, 100), (220, 100))
    viewer.key("Tab")
    camera = viewer.printed()["camera"]
    assert camera["position"] == pytest.approx([9.8, 0], abs=0.02) and camera["angle"] > 300
    viewer.wait_for_picture(offline(camera=camera, map=True))

    level.write_text("0 0 8 rect")
    viewer.wait_for(lambda: "line 1: 'rect'" in viewer.errors(), "the error")
    level.write_text(f"{ROOMS} brick texture")
    viewer.wait_for_picture(offline(camera=camera, map=True))
