"""Frames a second from the ray caster, as the camera turns: `python benchmarks/raycast.py`."""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np

import tracer
from tracer.raycast import Camera, Circle, Everywhere, RaycastScene, Rect, Shape

SIZE = 1280, 720


def pillars(count: int) -> RaycastScene:
    """One hall full of thin pillars: long rays that pass close to many shapes."""
    random, reach = np.random.default_rng(1), 2 * count**0.5
    level = Everywhere() - Rect((0, 0), (2 * reach, 2 * reach))
    for index, center in enumerate(random.uniform(-reach, reach, (count - 2, 2))):
        pillar: Shape = Circle(center, 0.15) if index % 2 else Rect(center, (0.3, 0.3))
        level |= pillar.colored(random.uniform(0.3, 1, 3))
    return RaycastScene(level=level - Circle((0, 0), 1), camera=Camera((0, 0)))


def caves(count: int) -> RaycastScene:
    """Large overlapping shapes, carved and filled in turn: one chain of operations that can't be reordered."""
    random, reach = np.random.default_rng(2), count**0.5
    level: Shape = Everywhere()
    for index, center in enumerate(random.uniform(-reach, reach, (count - 2, 2))):
        level = level | Circle(center, 0.4) if index % 2 else level - Rect(center, random.uniform(3, 12, 2))
    return RaycastScene(level=(level - Circle((0, 0), 1)).textured("stone"), camera=Camera((0, 0)))


WORKLOADS: dict[str, Callable[[], tuple[RaycastScene, dict[str, bool]]]] = {
    "three rooms": lambda: (tracer.load("raycast/rooms"), {}),
    "three rooms, with the map": lambda: (tracer.load("raycast/rooms"), {"map": True}),
    "temple (textured)": lambda: (tracer.load("raycast/temple"), {"map": False}),
    "1,000 pillars": lambda: (pillars(1000), {}),
    "1,000 shapes of caves (textured)": lambda: (caves(1000), {}),
    "100,000 pillars": lambda: (pillars(100_000), {}),
}


def measure(frames: int = 360, threads: int | None = None) -> dict[str, dict[str, float]]:
    """For each workload: the seconds to prepare it, and the median frames a second over one turn on the spot."""
    tracer.render(tracer.load("raycast/rooms"))  # Loading the kernels is no workload's cost.
    results = {}
    for name, workload in WORKLOADS.items():
        scene, settings = workload()
        renderer = tracer.Renderer(scene, size=SIZE, threads=threads, **settings)
        seconds = []
        for frame in range(frames):
            camera = scene.camera.replace(angle=360 * frame / frames)
            started = time.perf_counter()
            renderer.render(camera=camera)
            seconds.append(time.perf_counter() - started)
        results[name] = {"prepare_seconds": renderer.prepare_seconds, "fps": 1 / statistics.median(seconds)}
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=360)
    parser.add_argument("--threads", type=int)
    print("| level at {}×{} | prepare, ms | frames/s |\n|---|--:|--:|".format(*SIZE))
    for name, result in measure(**vars(parser.parse_args())).items():
        print(f"| {name} | {1000 * result['prepare_seconds']:.0f} | {result['fps']:.0f} |")
