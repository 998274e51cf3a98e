"""Any text is either a level that renders, or one clear error. For a longer run, call `try_seed` with more seeds."""

import random

import numpy as np
import pytest

import tracer
from tracer.raycast import Camera, RaycastScene, parse_level
from tracer.raycast.level import WORDS

NUMBERS = ["0", "1", "2", "-1", "3", "0.5", "8", "-4", "0.1"] * 6 + ["1e30", "-1e30", "1e-30", "1e9", "1e-9", "1e999"]
JUNK = [
    *WORDS,
    "#",
    "\n",
    "\r",
    '"',
    "'",
    '""',
    "#fff",
    "#123456",
    "nan",
    "٣",
    "\0",
    ".",
    "-",
    "~x",
    "a.png",
    "é" * 300,
]


def random_text(dice):
    def numbers(count):
        return dice.choices(NUMBERS, k=count)

    def sizes(count):
        return [number.lstrip("-") if number != "0" else "6" for number in numbers(count)]

    def shape(depth):
        if depth == 0 or dice.random() < 0.2:
            return dice.choice([[*numbers(2), *sizes(2), "rect"], [*numbers(2), *sizes(1), "circle"]] * 4 + [["0"]])
        change = dice.choice([[], [], [*numbers(2), "move"], [*numbers(1), "rotate"], ["red", "color"]])
        change = dice.choice([change, change, ["checker", "texture"], ["dup", "union"]])
        return [*shape(depth - 1), *shape(depth - 1), dice.choice(["union", "diff", "diff", "intersect"]), *change]

    words = shape(dice.randrange(5))
    for _ in range(dice.choice([0, 0, 1, 3])):
        place = dice.randrange(len(words) + 1)
        words[place : place + dice.randrange(2)] = dice.choices(JUNK + NUMBERS[:9], k=dice.randrange(3))
    return " ".join(words)


def try_seed(seed):
    """Whether it rendered."""
    dice = random.Random(seed)
    position = dice.choice([None, [max(min(float(number), 1e30), -1e30) for number in dice.choices(NUMBERS, k=2)]])
    camera = Camera(position, dice.choice([None, 0, 45, 90, 1e30]), dice.choice([1e-4, 70, 70, 179.999999999]))
    heights = dice.choice([2] * 6 + [1e-30, 1e30])
    settings = {"size": (dice.randint(1, 70), dice.randint(1, 9)), "map": dice.random() < 0.3, "outputs": ["depth"]}
    try:
        scene = RaycastScene(level=parse_level(random_text(dice)), camera=camera, wall_height=heights)
        image = tracer.render(scene, samples=dice.choice([None, 1, 2]), **settings)
    except tracer.TracerError as error:
        assert "\n" not in str(error) and len(str(error)) < 1000
        return False
    assert not np.isnan(image.depth).any()
    assert '"nan' not in image.svg()
    return True


@pytest.mark.filterwarnings("ignore:the level has no shapes")
def test_random_text_renders_or_is_refused_in_one_line():
    assert 100 < sum(map(try_seed, range(500))) < 400
