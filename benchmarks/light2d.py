"""Frames a second of 2D lighting: 8 moving lights of radius 300 among random walls, at 1280×720.

python benchmarks/light2d.py
"""

import itertools
import statistics
import time
from collections.abc import Callable

import numpy as np

from tracer.light2d import Light, Wall, World

SIZE = 1280, 720
COLORS = "tomato", "gold", "springgreen", "deepskyblue", "violet", "white", "orange", "cyan"


def scattered_walls(count: int, lengths: tuple[float, float] = (20, 100), seed: int = 1) -> list[Wall]:
    random = np.random.default_rng(seed)
    starts = random.uniform((0, 0), SIZE, (count, 2))
    turns = random.uniform(0, 2 * np.pi, count)
    steps = np.column_stack([np.cos(turns), np.sin(turns)]) * random.uniform(*lengths, (count, 1))
    return [Wall([start, start + step]) for start, step in zip(starts, steps, strict=True)]


def frames_a_second(
    shadows: str,
    walls: list[Wall],
    moving: int = len(COLORS),
    source_radius: float = 12,
    frames: int = 200,
    clock: Callable[[], float] = time.perf_counter,
    **fields: object,
) -> float:
    """For the median frame, with the moves and the copy of the picture included. `fields` are the scene's."""
    world = World(size=SIZE, ambient="#101830", shadows=shadows, walls=walls, **fields)
    homes = list(itertools.product(np.linspace(250, SIZE[0] - 250, 4), (250, SIZE[1] - 250)))
    lights = [world.add(Light(home, 300, color, 0.6, source_radius)) for home, color in zip(homes, COLORS, strict=True)]
    world.render()
    seconds = []
    for frame in range(frames):
        started = clock()
        for number, (light, (x, y)) in enumerate(zip(lights[:moving], homes, strict=False)):
            turn = 2 * np.pi * frame / frames + number
            light.position = x + 100 * np.cos(turn), y + 100 * np.sin(turn)
        world.render()
        seconds.append(clock() - started)
    return 1 / statistics.median(seconds)


def measure() -> dict[str, dict[str, float]]:
    """Frames a second, by workload and kind of shadow."""
    workloads = {
        "250 walls": (scattered_walls(250), 8),
        "250 walls, one light moving": (scattered_walls(250), 1),
        "2,500 walls": (scattered_walls(2500), 8),
        "2,500 walls a tenth as long": (scattered_walls(2500, (2, 10)), 8),
    }
    return {
        name: {shadows: frames_a_second(shadows, *workload) for shadows in ("hard", "soft")}
        for name, workload in workloads.items()
    }


if __name__ == "__main__":
    print(f"{'frames a second':30}{'hard':>8}{'soft':>8}")
    for name, rates in measure().items():
        print(f"{name:30}{rates['hard']:8.0f}{rates['soft']:8.0f}")
