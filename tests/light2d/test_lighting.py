import numpy as np
import pytest
from numpy.testing import assert_allclose

import tracer
from tests.light2d.reference import FAR, centers, random_walls
from tracer.light2d import Light, Scene2D, Wall, World

SIZE = 90, 70
X, Y = (centers(SIZE) - (40, 30)).transpose(2, 0, 1)
SQUARED = X**2 + Y**2


def lit(radius=FAR, scene=(), **fields):
    return World(size=SIZE, lights=[Light((40, 30), radius, **fields)], **dict(scene)).light_map()


def test_a_light_fades_to_nothing_at_its_radius():
    expected = np.maximum(1 - SQUARED / 25**2, 0)[..., None] ** 2 * (3, 1.5, 0)
    assert_allclose(lit(25, color=(1, 0.5, 0), intensity=3), expected, atol=1e-5)


def test_lights_add_over_the_ambient_and_multiply_the_background_with_no_gamma():
    red, white = Light((0, 0), FAR, "red", 0.25), Light((9, 9), FAR, intensity=0.1)
    scene = Scene2D([red, white, red], ambient=(0.2, 0.4, 2 / 3), background=(100, 200, 30))
    assert (np.asarray(tracer.render(scene, size=(17, 3))) == (80, 100, 23)).all()


def test_light_past_1_brightens_a_dark_floor_and_is_clamped_only_in_the_picture():
    world = World(size=(3, 3), lights=[Light((0, 0), FAR, intensity=4)], background=(50, 100, 0))
    assert world.light_map() == pytest.approx(4) and (world.light_map(np.uint8) == 255).all()
    image = world.render(outputs=["color"])
    assert (image.pixels == (200, 255, 0)).all()
    assert_allclose(image.color[0, 0], (200 / 255, 1, 0), atol=1e-6)


def test_attenuation_and_height():
    assert_allclose(lit(attenuation=(2, 0.1, 0.01))[..., 0], 1 / (2 + 0.1 * SQUARED**0.5 + 0.01 * SQUARED), rtol=1e-4)
    slant = np.sqrt(SQUARED + 20**2)
    assert_allclose(lit(height=20)[..., 0], 20 / slant, rtol=1e-4)
    assert_allclose(lit(height=20, attenuation=(0, 0, 1))[..., 0], 20 / slant**3, rtol=1e-4)


@pytest.mark.parametrize(("direction", "degrees"), [(0, 0), (90, 90), (-135, -135), ((0, -2), -90)])
@pytest.mark.parametrize("angle", [50, 250])
def test_a_spot_fades_over_the_outer_share_of_its_cone(direction, degrees, angle):
    off_axis = abs(np.angle((X + 1j * Y) * np.exp(-1j * np.radians(degrees)), deg=True)) / (angle / 2)
    got = lit(direction=direction, angle=angle, softness=0.4)[..., 0]
    assert got[off_axis < 0.6] == pytest.approx(1) and not got[off_axis > 1.001].any()
    assert_allclose(got[abs(off_axis - 0.8) < 0.02], 0.5, atol=0.08)


def test_haze_shows_over_a_black_floor_but_not_in_shadow():
    spot = Light((5, 30), FAR, "lime", angle=40, haze=0.2)
    world = World(size=SIZE, lights=[spot], walls=[Wall([(60, 0), (60, 70)])], background="black", ambient="gray")
    picture = np.asarray(world.render())
    assert picture[30, 40].tolist() == [0, 51, 0] and not picture[:, 60:].any() and not picture[5, 20].any()
    assert_allclose(world.haze_map()[30, 40], (0, 0.2, 0), atol=1e-6)
    assert_allclose(world.light_map()[30, 40, 1], 1 + 128 / 255, atol=1e-6)


def test_a_texture_colours_the_light_and_turns_with_it():
    quarters = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]], np.uint8)
    picture = quarters.repeat(16, 0).repeat(16, 1)
    for quarter_turns in 0, 1:
        tint = lit(30, texture=picture, direction=90 * quarter_turns)[20:41:20, 30:51:20] / lit(30)[20:41:20, 30:51:20]
        assert_allclose(tint, np.rot90(quarters, -quarter_turns) / 255, atol=1e-4)


def tilted(red, green):
    return np.full((2, 2, 3), (red, green, 218), np.uint8)  # 45° where one of them is 38 or 218


@pytest.mark.parametrize(
    ("fields", "faces"),
    [
        ({"normal_map": tilted(218, 128)}, (1, 0)),
        ({"normal_map": tilted(128, 218)}, (0, -1)),
        ({"normal_map": tilted(128, 218), "normal_y": "down"}, (0, 1)),
        ({"normal_map": {"image": tilted(218, 128), "repeat": (-1, 1)}}, (-1, 0)),
        ({"normal_map": {"image": tilted(128, 218), "repeat": (1, -1)}}, (0, 1)),
    ],
)
def test_a_slope_is_bright_when_it_faces_the_light(fields, faces):
    cosine = (20 - X * faces[0] - Y * faces[1]) / np.sqrt(2 * (SQUARED + 20**2))
    assert_allclose(lit(height=20, scene=fields)[..., 0], np.maximum(cosine, 0), atol=1e-4)
    no_height = lit(100, scene=fields)[..., 0]
    assert no_height[30 - 15 * faces[1], 40 - 15 * faces[0]] > 2 * no_height[30 + 15 * faces[1], 40 + 15 * faces[0]]


@pytest.mark.parametrize("height", [0, 30])
def test_a_flat_normal_map_changes_nothing(height):
    flat = {"normal_map": np.full((1, 1, 3), (128, 128, 255), np.uint8)}
    assert_allclose(lit(50, flat, height=height), lit(50, height=height), atol=1e-6)


def test_a_background_picture_gives_the_size_and_comes_through_exactly():
    picture = np.random.default_rng(0).integers(0, 256, (37, 501, 3), np.uint8)
    assert np.array_equal(tracer.render(Scene2D(background=picture, ambient="white")), picture)
    tiled = Scene2D(background={"image": picture, "repeat": (2, 3)}, ambient="white", render={"size": (1002, 111)})
    assert np.array_equal(tracer.render(tiled), np.tile(picture, (3, 2, 1)))


def test_a_stretched_picture_does_not_bleed_round_its_edges():
    dark_to_light = np.array([[(0, 0, 0), (255, 255, 255)]], np.uint8)
    row = np.asarray(tracer.render(Scene2D(background=dark_to_light, ambient="white"), size=(40, 20)))[0, :, 0]
    assert (row[0], row[-1]) == (0, 255) and (np.diff(row.astype(int)) >= 0).all()


def scaled_scene(scale, shift=(0, 0), **fields):
    light = Light(np.add((45.3 * scale, 38.1 * scale), shift), 60 * scale, source_radius=5 * scale, height=20 * scale)
    walls = [Wall(wall * scale + shift) for wall in random_walls(1, 10)]
    return Scene2D([light.replace(attenuation=(1, 0.02 / scale, 0))], walls, blur=0.5 * scale, **fields)


def assert_alike(first, second):
    assert abs(np.asarray(first).astype(int) - np.asarray(second)).max() <= 1


@pytest.mark.parametrize("shadows", ["hard", "soft"])
def test_another_size_shows_the_same_map_whole_and_centred(shadows):
    scene = scaled_scene(1, render={"size": (96, 80)}, shadows=shadows)
    by_hand = scaled_scene(3, (20, 0), render={"size": (328, 240)}, shadows=shadows)
    assert_alike(tracer.render(scene, size=(328, 240)), tracer.render(by_hand))


@pytest.mark.parametrize("size", [(1, 1), (17, 33), (801, 3), (48, 64)])
def test_with_no_size_stated_the_pixels_are_those_of_any_picture(size):
    whole = np.asarray(tracer.render(scaled_scene(1), size=(810, 80)))
    assert_alike(tracer.render(scaled_scene(1), size=size), whole[: size[1], : size[0]])


def test_shadows_can_be_turned_off_for_a_light_or_a_frame():
    walls = {"walls": [Wall([(50, 0), (50, 70)])]}
    assert not lit(scene=walls)[:, 50:].any()
    assert_allclose(lit(scene=walls, shadows=False), 1, atol=1e-6)
    assert_allclose(lit(scene=walls | {"render": {"shadows": False}}), 1, atol=1e-6)


@pytest.mark.parametrize("shadows", ["hard", "soft", "sampled"])
def test_extreme_numbers_give_finite_light(shadows):
    random = np.random.default_rng(0)
    places = [-1e6, -3, 0, 1e-300, 8, 8.5, 20, 1e6]
    for _ in range(60):
        light = Light(
            random.choice(places, 2),
            random.choice([1e-6, 0.7, 30, 1e9]),
            source_radius=random.choice([0, 1e-300, 0.01, 0.5, 12, 1e6]),
            height=random.choice([0, 1e-300, 1e6]),
            attenuation=[(1, 0, 0), (0, 0, 1e-300), (1e6, 1e6, 1e6)][random.integers(3)],
            angle=random.choice([0.01, 360]),
            softness=random.choice([0, 1]),
        )
        walls = [Wall(random.choice(places, (4, 2))) for _ in range(3)]
        world = World(size=(33, 18), lights=[light], walls=walls, shadows=shadows, blur=random.choice([0, 1e-300, 3]))
        light_map = world.light_map(size=[(33, 18), (1, 1), (70, 90)][random.integers(3)])
        assert np.isfinite(light_map).all() and light_map.min() >= 0
        assert np.isfinite(world.fan(light).triangles).all()
