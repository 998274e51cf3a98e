import numpy as np
import pytest

from tests.raycast import reference
from tracer.raycast import DistanceField, parse_level
from tracer.raycast.sliding import nearest_wall, slide

ROOMS = "0 0 8 6 rect  7 0 6 2 rect union  0 diff"


def walk(text, position, step, count):
    field = DistanceField(parse_level(text))
    for _ in range(count):
        position = slide(field, position, step, 0.2)
    return position


def test_it_slides_along_a_wall_at_the_pace_of_that_part_of_its_step():
    assert walk(ROOMS, -3 + 2.8j, 0.03 + 0.05j, 100) == pytest.approx(2.8j, abs=0.01)


def test_it_stops_square_to_a_wall_and_in_a_corner():
    assert walk(f"{ROOMS} 17 rotate", 0j, -0.05 * np.exp(np.radians(17) * 1j), 150) == pytest.approx(
        -3.8 * np.exp(np.radians(17) * 1j), abs=0.01
    )
    assert walk(ROOMS, 0j, -0.05 - 0.03j, 150) == pytest.approx(-3.8 - 2.8j, abs=0.01)


def test_it_passes_between_rooms_that_touch():
    assert walk(ROOMS, 0j, 0.05, 160) == pytest.approx(8)


def test_it_slips_round_a_pillar_and_a_door_post():
    assert walk("2 0.1 0.5 circle", 0j, 0.05, 150).real > 4
    assert walk(ROOMS, 3 + 0.9j, 0.05, 60).real > 5


def test_no_step_is_long_enough_to_pass_a_thin_wall():
    assert walk("1 0 1e-6 1e3 rect", 0j, 500, 2).real == pytest.approx(0.8, abs=0.01)


def test_a_gap_narrower_than_the_body_stops_it_unless_it_began_there():
    slot = "0 0 4 4 rect  4 0 4 0.2 rect union  0 diff"
    assert 1.7 < walk(slot, 0j, 0.05, 100).real < 2
    assert walk(slot, 4 + 0j, -0.05, 80).real < 1


def test_random_walks_never_enter_a_wall():
    random, travelled = np.random.default_rng(4), 0
    for _ in range(8):
        level = reference.random_level(random, 25)
        field = DistanceField(parse_level(reference.text(level)))
        for position in reference.free_points(level, random, 1):
            for step in np.repeat(random.normal(0, 0.15, (6, 2)) @ (1, 1j), 15).tolist():
                before, position = position, slide(field, position, step, 0.2)
                assert not reference.is_solid(level, np.linspace(before, position, 5)).any()
                assert nearest_wall(field, position)[0] > 0.9 * min(nearest_wall(field, before)[0], 0.2)
                travelled += abs(position - before)
    assert travelled > 20
