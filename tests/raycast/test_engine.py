import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tracer
from tests.raycast import reference
from tracer import TracerError
from tracer.raycast import Camera, Circle, Everywhere, RaycastScene, Rect, engine, parse_level

ROOMS = "0 0 8 6 rect  7 0 6 2 rect union  0 diff"


def scene_of(text, *camera, **fields):
    """Walls that don't fade, against black."""
    fields = {"ceiling": "black", "floor": "black", "fade": 1e30} | fields
    return RaycastScene(level=parse_level(text) if isinstance(text, str) else text, camera=Camera(*camera), **fields)


def pixels(scene, size=(160, 120), **settings):
    return np.asarray(tracer.render(scene, size=size, **settings)).astype(int)


def slice_heights(picture):
    return picture[..., 0].sum(axis=0) / picture[len(picture) // 2, :, 0]


def color_ahead(text, angle=0):
    """Which channels are lit."""
    return tuple((pixels(scene_of(text, (0, 0), angle), (1, 1))[0, 0] > 30).tolist())


@pytest.mark.parametrize("distance", [2, 3.3, 8, 25])
def test_a_slice_is_as_tall_as_one_over_its_depth(distance):
    picture = pixels(scene_of(f"{distance + 1} 0 2 1000 rect white color", (0, 0), 0, 90))
    np.testing.assert_allclose(slice_heights(picture), 80 * 2 / distance, atol=0.02)


@pytest.mark.parametrize("fov", [10, 60, 120, 170, 179.9])
def test_a_straight_wall_stays_straight(fov):
    scene = scene_of("5 0 2 1e6 rect", (0, 0), (180 - fov) / 4, fov)
    inverse_depth = 1 / tracer.render(scene, size=(201, 1), outputs=["depth"]).depth[0]
    assert np.ptp(inverse_depth) > 0
    np.testing.assert_allclose(inverse_depth, np.linspace(inverse_depth[0], inverse_depth[-1], 201), rtol=1e-5)


def test_each_column_has_the_exact_depth():
    random = np.random.default_rng(11)
    level = "diff", reference.random_level(random, 30), ("circle", 0, 0, 20)
    (origin,) = reference.free_points(level, random, 1)
    scene = scene_of(reference.text(level), (origin.real, origin.imag), 200, 100)
    aside = np.arctan((1 - (np.arange(333) + 0.5) / 333 * 2) * math.tan(math.radians(50)))
    expected = reference.distances(level, origin, 200 + np.degrees(aside)) * np.cos(aside)
    np.testing.assert_allclose(tracer.render(scene, size=(333, 3), outputs=["depth"]).depth[1], expected, rtol=1e-6)


def test_the_floor_has_depth_too():
    image = tracer.render(scene_of("0 0 diff", (0, 0), 0, 90), size=(8, 4), outputs=["depth", "color"])
    np.testing.assert_allclose(image.depth[:, 0], [4 / 1.5, 8, 8, 4 / 1.5])
    assert image.color.shape == (4, 8, 3)


def test_north_is_to_the_left_when_facing_east():
    picture = pixels(scene_of("5 2 1 circle", (0, 0)))
    assert picture[:, :80].any() and not picture[:, 80:].any()


def test_walls_are_half_as_bright_at_the_fade_distance():
    near, far = (pixels(scene_of("21 0 2 9 rect", (x, 0), 0, 1, fade=20), (1, 1))[0, 0] for x in (19.9999, 0))
    np.testing.assert_allclose(far, near / 2, atol=1)


@pytest.mark.parametrize("size", [(1, 1), (801, 203), (17, 800), (65, 2)])
def test_an_empty_level_is_ceiling_and_floor(size):
    with pytest.warns(tracer.TracerWarning, match="no shapes"):
        picture = pixels(scene_of("# nothing yet", ceiling=(0, 200, 0), floor=(0, 0, 100)), size)
    half = size[1] // 2
    assert picture.shape == (size[1], size[0], 3)
    assert (picture[:half] == (0, 200, 0)).all() and (picture[size[1] - half :] == (0, 0, 100)).all()
    assert (picture[half : size[1] - half] == (0, 100, 50)).all()


RED, GREEN, BLUE = (True, False, False), (False, True, False), (False, False, True)


@pytest.mark.parametrize(
    ("text", "angle", "color"),
    [
        ("0 0 4 4 rect red color  4 0 4 1 rect blue color union  0 diff", 0, BLUE),
        ("0 0 4 4 rect red color  4 0 4 1 rect blue color union  0 diff", 30, RED),
        ("0 0 4 4 rect red color  4 0 4 1 rect union  0 diff lime color", 0, GREEN),
        ("0 0 4 4 rect red color  4 0 4 1 rect union  0 diff lime color", 30, RED),
        ("0 0 4 4 rect  0 blue color diff", 0, BLUE),  # A cut shows what it is cut into.
        ("5 0 2 circle  5 0 1 1 rect red color intersect  5 0 0.2 circle intersect", 0, RED),
        ("5 0 1 circle red color  1 0 move blue color", 0, BLUE),
    ],
)
def test_whose_colour_a_wall_has(text, angle, color):
    assert color_ahead(text, angle) == color


def test_of_walls_that_coincide_the_later_one_shows():
    picture = pixels(scene_of("0.6 0 0.6 9 rect red color  0.4 0 0.2 9 rect blue color union", (0, 0), 10))
    assert not picture[..., 0].any() and picture[60, :, 2].all()


QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]], np.uint8)


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
@pytest.mark.parametrize("from_inside", [False, True])
def test_a_texture_is_upright_and_never_mirrored(angle, from_inside):
    block = Rect((0, 0), (2, 2)).textured(QUARTERS)
    back = 0j if from_inside else -2 * np.exp(1j * np.radians(angle))
    scene = scene_of(Everywhere() - block if from_inside else block, (back.real, back.imag), angle, 90)
    assert np.array_equal(pixels(scene, (40, 40)) > 30, QUARTERS.repeat(20, axis=0).repeat(20, axis=1) > 0)


@pytest.mark.parametrize("from_inside", [False, True])
def test_a_texture_goes_round_a_circle_from_left_to_right_with_no_seam(from_inside):
    ramp = np.repeat(np.arange(0, 256, 4, dtype=np.uint8), 3).reshape(1, 64, 3).repeat(64, axis=0)
    column = Circle((0, 0), 3).textured(ramp)
    scene = scene_of(Everywhere() - column, (0, 0), 180, 20) if from_inside else scene_of(column, (-6, 0), 0, 20)
    row = pixels(scene, (200, 2))[0, :, 0]
    assert np.ptp(row) > 80 and np.diff(row).min() >= -1 and np.diff(row).max() < 8


def test_a_distant_texture_fades_to_its_mean():
    noise = np.random.default_rng(0).integers(0, 2, (300, 200), np.uint8) * 255
    textured, plain = (
        pixels(scene_of(wall, (0, 0), 20))[60]
        for wall in (Rect((40, 0), (2, 500)).textured(noise), Rect((40, 0), (2, 500)).colored((0.5, 0.5, 0.5)))
    )
    assert np.abs(textured - plain).max() < 12


def test_a_texture_taller_than_the_limit_keeps_its_shape():
    tall = QUARTERS.repeat(1500, axis=0).repeat(1500, axis=1)
    pictures = [
        pixels(scene_of(Rect((2, 0), (2, 9)).textured(t), (0, 0), 0, 90), (1500, 1500)) for t in (tall, QUARTERS)
    ]
    assert np.abs(pictures[0] - pictures[1]).mean() < 0.5


def test_one_sample_has_hard_edges_and_more_smooth_the_sides():
    scene = scene_of("5 0 1 2 rect white color", (0, 0), 7)
    assert len(np.unique(pixels(scene, samples=1))) == 2
    assert len(np.unique(pixels(scene)[60])) == 2 < len(np.unique(pixels(scene)))
    large = pixels(scene, (1280, 960), samples=1).reshape(120, 8, 160, 8, 3).mean(axis=(1, 3))
    assert np.abs(pixels(scene, samples=8) - large).max() < 18


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e7)])
def test_the_same_picture_at_any_scale_and_place(scale, shift):
    def picture(scale, shift, camera):
        def at(x, y):
            return x * scale + shift, y * scale - shift

        rooms = Rect(at(0, 0), (8 * scale, 6 * scale)).textured("brick") | Rect(at(7, 0), (6 * scale, 2 * scale))
        level = (Everywhere() - rooms) | Circle(at(2, 1.5), scale / 2).textured("stone")
        camera = Camera(at(-3, 0.3), 5) if camera else Camera()
        return pixels(RaycastScene(level=level, camera=camera, wall_height=2 * scale))

    for camera in True, False:
        assert np.abs(picture(scale, shift, camera) - picture(1, 0, camera)).max() <= 1


@pytest.mark.parametrize("position", [(20, 0), (1e30, 0), (-4, 0), (0, 3), (4, 2)])
def test_a_camera_in_or_on_a_wall_is_an_error(position):
    with pytest.raises(TracerError, match=r"camera\.position: \[.*\] is inside a wall; move it"):
        tracer.render(scene_of(ROOMS, position))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Camera(fov=180), "fov: expected degrees"),
        (lambda: Camera((0, 0, 0)), "position: expected two"),
        (lambda: Camera(angle=math.nan), "angle: expected a finite"),
        (lambda: RaycastScene(level=3), "level: expected the name"),
        (lambda: tracer.render(scene_of(ROOMS), depth=2), "depth: does not apply to a raycast scene"),
        (lambda: tracer.render(scene_of(ROOMS), camera=tracer.Camera()), "camera: expected"),
        (lambda: tracer.render(scene_of("0 0 8 6 rect 0 union")), "level: no free spot"),
    ],
)
def test_mistakes_name_their_field(make, message):
    with pytest.raises(TracerError, match=message):
        make()


@pytest.mark.parametrize(
    "text",
    [
        ROOMS,
        "0 0 1 circle",
        "0 0 9 9 rect  0 0 10 10 rect diff",
        "0 0 9.99 circle  0 0 10 circle diff  0 diff",
        "0 0 1 1 rect  5000 300 1 2 rect union  0 diff",
        "0 0 8 8 rect 0 diff  0 0 3.9 circle union",
    ],
)
def test_a_bare_level_is_seen_from_a_free_spot(tmp_path, text):
    (tmp_path / "bare.level").write_text(text)
    depth = tracer.render(tracer.load(tmp_path / "bare.level"), size=(64, 1), outputs=["depth"]).depth
    assert np.isfinite(depth).mean() > 0.25 and np.median(depth) > 0.01


def test_the_free_spot_is_indoors_and_looks_down_the_corridor():
    assert tracer.Renderer(scene_of(ROOMS)).engine().placed() == Camera((0, 0), 0)
    hut = scene_of("0 0 2 2 rect  0 0 3 3 rect diff  30 30 1 circle union")
    assert tracer.Renderer(hut).engine().placed().position == (0, 0)


def test_the_map_shows_the_plan_north_up_with_the_rays():
    scene = scene_of("0 0 10 10 rect 0 diff  3 3 2 2 rect union", (-3, -3), 0, 20)
    plain, mapped = pixels(scene, (600, 600)), pixels(scene, (600, 600), map=True)
    inset = mapped[12:212, 12:212].copy()
    mapped[12:212, 12:212] = plain[12:212, 12:212]
    assert np.array_equal(mapped, plain)

    def at(x, y):
        return inset[round(100 - y * 200 / 10.8), round(100 + x * 200 / 10.8)]

    assert at(3, 3).max() < 40 and at(-3, 3).min() > 200
    assert at(-3, -3)[0] > 200 > 60 > at(-3, -3)[1]
    assert at(-2, -3)[0] > at(-2, -3)[2] + 50


def test_threads_change_nothing():
    renderer = tracer.Renderer(tracer.load("raycast/temple"), size=(331, 97))
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda threads: renderer.render(threads=threads).pixels, [1, 2, 3, 7] * 2)
    assert all(np.array_equal(first, other) for other in others)


def test_a_new_level_compiles_nothing():
    for text in ROOMS, "0 0 diff", f"{ROOMS} wood texture 3 rotate":
        pixels(scene_of(text))
    assert len(engine._draw.signatures) == 1


def test_a_job_can_be_cancelled():
    job = tracer.Job(lambda done: job.cancel())
    with pytest.raises(tracer.Cancelled):
        tracer.render(scene_of(ROOMS), samples=4096, job=job)


def test_bounds_hold_every_shape():
    assert scene_of(ROOMS).bounds() == ((-4, -3), (10, 3))
    assert np.isinf(scene_of("0").bounds()).all()
