import functools
import math
import operator

import numpy as np
import pytest

from tests.raycast import reference
from tracer import TracerError
from tracer.raycast import Circle, DistanceField, Everywhere, Rect, parse_level


def field_of(text):
    return DistanceField(parse_level(text))


@pytest.mark.parametrize("count", [1, 2, 5, 20, 80, 400])
def test_distances_equal_exact_answers_on_random_levels(count):
    walls_seen = 0
    for seed in range(3 if count > 50 else 15):
        random = np.random.default_rng([seed, count])
        level = reference.random_level(random, count, largest=8 if count < 50 else 3)
        field = field_of(reference.text(level))
        for origin in reference.free_points(level, random, 3):
            angles = random.uniform(0, 360, 200)
            found = field.cast((origin.real, origin.imag), angles)
            np.testing.assert_allclose(found, reference.distances(level, origin, angles), rtol=1e-8, atol=1e-8)
            walls_seen += np.isfinite(found).sum()
    assert walls_seen > 100


def test_the_field_is_negative_in_walls_and_never_reaches_past_one():
    random = np.random.default_rng(5)
    for _ in range(10):
        level = reference.random_level(random, 30)
        field, xy = field_of(reference.text(level)), random.uniform(-20, 20, (2000, 2))
        solid = reference.is_solid(level, xy @ (1, 1j))
        assert np.array_equal(field.distance(xy) < 0, solid)
        assert np.array_equal(field.clearance(xy @ (1, 1j)) < 0, solid)
        for point in xy[~solid][:10]:
            assert field.distance(point) <= field.cast(point, np.arange(360)).min() + 1e-9


@pytest.mark.parametrize("turn", [0, 31])
def test_walls_that_coincide_are_kept_once(turn):
    rooms = [Rect((x, 0), (80, 6)) for x in np.random.default_rng(0).uniform(0, 10, 300)]
    field = DistanceField((Everywhere() - functools.reduce(operator.or_, rooms * 2)).rotated(turn))
    angles = np.linspace(10, 170, 200)
    np.testing.assert_allclose(field.cast((0, 0), angles + turn), 3 / np.sin(np.radians(angles)), rtol=1e-9)
    cells = field.tree.cells.array
    beside = cells[(cells["first_child"] == 0) & (np.hypot(cells["x"], cells["y"]) < 15)]
    assert 0 < beside["step_count"].max() <= 7


def test_a_chain_of_shapes_that_each_reach_a_little_farther_is_pruned():
    rooms = [Circle((0, 0), radius) for radius in np.linspace(5, 10, 500)]
    field = DistanceField(Everywhere() - functools.reduce(operator.or_, rooms))
    np.testing.assert_allclose(field.cast((0, 0), np.arange(360)), 10)
    cells = field.tree.cells.array
    assert cells["step_count"][cells["first_child"] == 0].max() < 100


def test_distances_to_single_shapes():
    assert DistanceField(Rect((1, 1), (4, 2))).distance([(1, 1), (5, 1), (6, 6)]).tolist() == [-1, 2, 5]
    assert DistanceField(Circle((1, 1), 2)).distance([(1, 1), (4, 5)]).tolist() == [-2, 3]
    assert DistanceField(Everywhere()).distance((0, 0)) == -math.inf


@pytest.mark.parametrize("gap", [1e-1, 1e-3, 1e-5])
def test_rays_that_graze_a_long_wall(gap):
    field = field_of("0 1 20000 2 rect 0 diff")
    slopes = gap / np.array([1.0, 100, 9999, 10001, 1e6])
    expected = np.minimum(gap / slopes, 10000) * np.hypot(1, slopes)
    np.testing.assert_allclose(field.cast((0, gap), -np.degrees(np.arctan(slopes))), expected, rtol=1e-8 / gap)
    assert field.cast((0, gap), 0) == pytest.approx(10000)


def test_rays_that_graze_a_circle():
    field = field_of("100 0 1 circle")
    assert field.cast((0, 1 - 1e-8), 0) == pytest.approx(100 - math.sqrt(2e-8), abs=1e-6)
    assert field.cast((0, 1 + 1e-8), 0) == math.inf


def test_a_very_thin_wall_still_stops_rays():
    np.testing.assert_allclose(field_of("5 0 1e-8 100 rect").cast((0, 0), [0, 60]), [5, 10], rtol=1e-8)


@pytest.mark.parametrize(
    ("level", "position", "angle", "distance"),
    [
        ("0 0 8 6 rect  7 0 6 2 rect union  0 diff", (0, 0), 0, 10),
        ("0 0 8 6 rect  7 0 6 2 rect union  0 diff", (4, 0), 180, 8),  # standing on the seam
        ("0 0 8 6 rect  8 0 8 6 rect union  0 diff", (4, 0), 90, 3),  # looking along it
        ("0 0 8 6 rect  8 0 8 6 rect union  0 diff", (4, 0), 90 + 1e-9, 3),
        ("0.15 0 0.3 1 rect  0.65 0 0.7 1 rect union  0 diff", (0.1, 0), 0, 0.9),  # parted by rounding
        ("7 0 6 2 rect  0 0 8 6 rect 0 diff  diff", (0, 0), 0, 10),  # carved one after the other
        ("5 0 1 2 rect  5 0 1 20 rect diff", (0, 0), 0, math.inf),  # a door just as deep as its wall
        ("5 1 2 2 rect  5 -1 2 2 rect union", (0, 0), 0, 4),  # no crack between blocks that touch
        ("5 0 2 2 rect  7 0 2 2 rect intersect", (0, 0), 0, math.inf),
        ("5 0 1 circle dup diff", (0, 0), 0, math.inf),
    ],
)
def test_shapes_that_only_touch(level, position, angle, distance):
    assert field_of(level).cast(position, angle) == pytest.approx(distance)


@pytest.mark.parametrize("tiles_are_rooms", [True, False])
@pytest.mark.parametrize(("side", "degrees"), [(1, 0), (0.1, 0), (1 / 3, 90), (0.7, 33)])
def test_a_maze_of_tiles_equals_a_walk_over_its_grid(tiles_are_rooms, side, degrees):
    random = np.random.default_rng(3)
    solid = np.pad(random.random((20, 20)) < 0.15, 1, constant_values=True)
    tiles = [Rect((place + 0.5) * side, (side, side)) for place in np.argwhere(solid != tiles_are_rooms)]
    level = functools.reduce(operator.or_, tiles)
    field = DistanceField((Everywhere() - level if tiles_are_rooms else level).rotated(degrees))
    for cell in random.permutation(np.argwhere(~solid))[:8]:
        origin, angles = complex(*cell + random.random(2)), random.uniform(0, 360, 200)
        toward, lines = np.exp(1j * np.radians(angles)), np.arange(23)[:, None]
        t = np.vstack([(lines - origin.real) / toward.real, (lines - origin.imag) / toward.imag])
        past = origin + (t + 1e-9) * toward
        blocked = solid[past.real.clip(0, 21).astype(int), past.imag.clip(0, 21).astype(int)]
        expected = np.where(blocked & (t > 0), t, np.inf).min(axis=0) * side
        position = origin * side * np.exp(1j * np.radians(degrees))
        np.testing.assert_allclose(field.cast((position.real, position.imag), angles + degrees), expected, atol=1e-7)


@pytest.mark.parametrize("nested_to_the_right", [False, True])
def test_thousands_of_shapes_in_one_place(nested_to_the_right):
    circle = "5 0 1 circle "
    text = circle * 3000 + "union " * 2999 if nested_to_the_right else circle + f"{circle} union " * 2999
    assert field_of(text).cast((0, 0), [0, 90]).tolist() == pytest.approx([4, math.inf])


def test_one_huge_shape_among_tiny_ones():
    level = functools.reduce(operator.or_, [Circle((1, y / 100), 1e-3) for y in range(50)])
    field = DistanceField(level | (Everywhere() - Circle((0, 0), 1e6)))
    assert field.cast((0, 0), [0, 180]).tolist() == pytest.approx([0.999, 1e6], rel=1e-6)


def test_a_shape_that_rounding_would_swallow_is_refused():
    with pytest.raises(TracerError, match="level: a shape 2 across is lost in rounding"):
        field_of("1e20 0 1 circle")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda field: field.cast((0, 0), 0), "position: .* is inside a wall"),
        (lambda field: field.cast((5, 0), [math.nan]), "angles: expected finite"),
        (lambda field: field.distance([1, 2, 3]), "points: expected rows"),
        (lambda field: field.distance("here"), "points: expected finite"),
        (lambda field: DistanceField("rooms.level"), "expected a shape"),
    ],
)
def test_bad_questions(ask, message):
    with pytest.raises(TracerError, match=message):
        ask(field_of("0 0 1 circle"))


def test_no_points_give_no_answers():
    field = field_of("0 0 1 circle")
    assert field.distance(np.empty((0, 2))).shape == field.cast((5, 0), []).shape == (0,)
