"""The whole program, in a real window."""

import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import tracer as t
from tests.app.viewer.desktop import PATIENCE, ROOT, Viewer, virtual_screen

SCENE = (ROOT / "scenes/book/reflections.toml").read_text().replace("samples = 1", "").replace("600, 600", "403, 301")
SET_DPI = """
from pyglet.display import get_display
from pyglet.libs.x11 import xlib
import ctypes
display, text = get_display()._display, b"Xft.dpi: 192\\n"
name, kind = (xlib.XInternAtom(display, word, False) for word in (b"RESOURCE_MANAGER", b"STRING"))
data = (ctypes.c_ubyte * len(text)).from_buffer_copy(text)
xlib.XChangeProperty(display, xlib.XDefaultRootWindow(display), name, kind, 8, xlib.PropModeReplace, data, len(text))
xlib.XSync(display, False)
"""


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "scène 1.toml").write_text(SCENE)
    return path


def shows_its_printed_camera(viewer, path, **settings):
    camera = t.Camera.from_table(viewer.printed()["camera"])
    viewer.wait_for_picture(t.Renderer(t.load(path)).render(camera=camera, **settings))
    return camera


def cpu_ticks(viewer):
    fields = Path(f"/proc/{viewer.process.pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12])


def test_with_no_argument_it_shows_the_books_scene_then_rests_then_quits(view):
    expected, viewer = np.asarray(t.render(t.load("book/reflections"))), view()
    viewer.wait_for(lambda: np.array_equal(viewer.screenshot()[80:450], expected[80:450]), "the picture")
    for strip in np.split(viewer.screenshot(), [80, 450])[::2]:
        assert (strip > 200).all(axis=2).sum() > 100  # the overlay's white text
    viewer.key("h")
    viewer.wait_for_picture(expected)
    before = cpu_ticks(viewer)
    with pytest.raises(subprocess.TimeoutExpired):
        viewer.process.wait(1.5)
    assert cpu_ticks(viewer) - before <= 0.05 * os.sysconf("SC_CLK_TCK")
    viewer.xdotool("key", "p", "Escape")
    assert viewer.process.wait(PATIENCE) == 0
    assert np.array_equal(PIL.Image.open(viewer.folder / "reflections-1.png"), expected)


def test_mouse_and_keys_move_the_camera(view, path):
    viewer = view(path)
    viewer.key("h")
    viewer.drag((200, 150), (240, 170))
    camera = shows_its_printed_camera(viewer, path)
    assert camera.position[0] < 0 < camera.position[1]

    viewer.key("r")
    viewer.drag((100, 100), (140, 100), "right")
    viewer.scroll(2)
    x, y, z = viewer.printed()["camera"]["position"]
    assert (x, y, z) == pytest.approx((-40 / 301 * 4, 0, 4 - 4 / 1.15**2), abs=1e-4)

    for key, field, axis in ("w", "position", 2), ("e", "position", 1), ("Right", "look_at", 0):
        viewer.key("r")
        with viewer.holding(key):
            viewer.wait_for(lambda: viewer.printed()["camera"][field][axis] > 0.05, key)  # noqa: B023

    viewer.key("r")
    viewer.click((201, 230), times=2)
    viewer.wait_for(lambda: viewer.printed()["camera"]["look_at"][1] < 0, "the double click")
    assert np.linalg.norm(np.subtract(viewer.printed()["camera"]["look_at"], (0, -1, 3))) == pytest.approx(1, abs=1e-3)

    viewer.key("r", "m")
    viewer.wait_for(lambda: "x:201 y:150" in viewer.xdotool("getmouselocation"), "the mouse's capture")
    viewer.xdotool("mousemove_relative", "--", 30, -20)
    viewer.key("Escape")  # which only lets go of the mouse
    camera = shows_its_printed_camera(viewer, path)
    assert camera.position == (0, 0, 0)
    assert min(camera.look_at) > 0.1


def test_resizing_switching_and_editing(view, path):
    viewer = view(path)
    viewer.key("h", "2", "3")
    viewer.xdotool("windowsize", viewer.window, 333, 255)
    viewer.scroll(-3)
    settings = {"size": (333, 255), "shadows": False, "depth": 2}
    camera = shows_its_printed_camera(viewer, path, **settings)
    good = viewer.screenshot()

    path.write_text(SCENE.replace("radius = 1", "radius = -1"))
    viewer.wait_for(lambda: "objects[0].radius" in viewer.errors(), "the error")
    viewer.wait_for(lambda: not np.array_equal(viewer.screenshot()[-5], good[-5]), "the error's panel")
    assert np.array_equal(viewer.screenshot()[:150], good[:150])

    path.write_text(SCENE.replace("radius = 1", "radius = 0.7"))
    assert shows_its_printed_camera(viewer, path, **settings) == camera

    with warnings.catch_warnings(action="ignore"):  # It has no mirrors.
        expected = np.asarray(t.render(t.load(path), size=(333, 255), engine="raster"))
    viewer.key("r", "Tab")
    viewer.wait_for(lambda: np.array_equal(viewer.screenshot()[:150], expected[:150]), "the rasterizer's picture")


def test_it_opens_and_says_so_while_kernels_compile_and_ctrl_c_ends_it(view, path, tmp_path):
    viewer = view(path.name, loaded=False, TRACER_CACHE_DIR=str(tmp_path / "empty"))
    viewer.key("h")

    def message_is_long():  # "Loading" and a name make a shorter one.
        return (
            viewer.screenshot()[-20:, 280:].any()
            and not viewer.screenshot()[:-40].any()
            and viewer.title().endswith("...")
        )

    viewer.wait_for(message_is_long, "the message")
    viewer.process.send_signal(signal.SIGINT)
    assert viewer.process.wait(PATIENCE) in (130, -signal.SIGINT)


def test_a_dense_screen_gets_every_pixel_rendered(display, path):
    with virtual_screen() as dense:
        subprocess.run([sys.executable, "-c", SET_DPI], env=os.environ | {"DISPLAY": dense}, check=True)
        viewer = Viewer(dense, path.parent, path)
        try:
            viewer.find_window()
            viewer.key("h")
            viewer.wait_for_picture(t.render(t.load(path), size=(806, 602)))
        finally:
            viewer.close()


def refusal(folder, display, *arguments):
    viewer = Viewer(display, folder, *arguments)
    assert viewer.process.wait(PATIENCE) not in (0, None)
    (line,) = viewer.errors().splitlines()
    return line


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_gives_one_line(tmp_path):
    line = refusal(tmp_path, "")
    assert "a display" in line
    assert "tracer render book/reflections" in line


def test_no_opengl_gives_one_line(display, tmp_path):
    with virtual_screen("-extension", "GLX") as plain:
        line = refusal(tmp_path, plain)
    assert "OpenGL" in line
    assert "tracer render" in line


def test_a_missing_file_gives_one_line(display, tmp_path):
    assert "nowhere.toml" in refusal(tmp_path, display, "nowhere.toml")


def test_stepping_through_a_trajectory_on_a_transparent_background(view, tmp_path):
    path = tmp_path / "pair.xyz"
    path.write_text("".join(f"2\n\nO 0 0 0\nN {x} 0.5 0\n" for x in (2.0, 1.5, 1.0)))
    viewer = view(path, "--size", "200x150", "--frame", "1", "--background", "transparent")
    viewer.key("h", "period")
    camera = t.Camera.from_table(viewer.printed()["camera"])
    scene = t.load(path, frame=2).replace(background="transparent")
    expected = np.asarray(t.Renderer(scene).render(size=(200, 150), camera=camera))
    solid, clear = expected[..., 3] == 255, expected[..., 3] == 0
    viewer.wait_for(lambda: np.array_equal(viewer.screenshot()[solid], expected[solid, :3]), "the last frame")
    assert set(viewer.screenshot()[clear].ravel()) == {102, 153}  # the checkerboard
