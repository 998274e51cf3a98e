"""Start-up, compilation, saving, threads and memory: `python -m benchmarks.overheads`."""

import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import PIL.Image
import rtoml

import tracer
from benchmarks import workloads
from tracer.compute.workers import core_count
from tracer.image.png import encode_png

FULL_HD = 1920, 1080
BARE_NUMBA = "import numba\n@numba.njit(cache=True)\ndef one():\n    return 1\none()\n"
TEN_MILLION = """
import numpy, tracer
tracer.render(tracer.load(numpy.random.default_rng(0).random((10_000_000, 3), numpy.float32)))
"""


def in_turn(*actions: Callable[[], Any], runs: int = 9) -> list[float]:
    """The median seconds of each, after a first round that doesn't count."""

    def seconds(action: Callable[[], Any]) -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    rounds = [list(map(seconds, actions)) for _ in range(runs + 1)]
    return [median(column) for column in zip(*rounds[1:], strict=True)]


def python(*words: object, **environment: str) -> tuple[float, float]:
    """Runs another Python, and gives its seconds and its peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, words)], env=os.environ | environment, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main(folder: Path) -> None:
    def render(source: object, *flags: str, **environment: str) -> tuple[float, float]:
        return python("-m", "tracer", "render", source, *flags, "-o", folder / "out.png", **environment)

    # First, while this process is small: a child's peak starts from its parent's size.
    for count in 1, 1000:
        rtoml.dump(workloads.instances(count, folder), folder / "copies.toml")
        render(folder / "copies.toml")
        print(f"{count:,} of a mesh of 100,000 triangles: {render(folder / 'copies.toml')[1]:.0f} MB")
    print("ten million spheres: {:.1f} s, {:,.0f} MB".format(*python("-c", TEN_MILLION)))

    for source in "book/reflections", "gallery/helix", "book/raster-cubes", "raycast/rooms", "light2d/penumbra":
        with tempfile.TemporaryDirectory() as empty:
            print(f"first run of {source}: {render(source, TRACER_CACHE_DIR=empty)[0]:.1f} s")
    (folder / "bare.py").write_text(BARE_NUMBA)
    ours, bare = in_turn(lambda: render("book/reflections"), lambda: python(folder / "bare.py"))
    print(f"second run: {ours:.2f} s; a bare Numba program: {bare:.2f} s")

    for source in "book/reflections", "gallery/helix":
        renderer = tracer.Renderer(tracer.load(source), size=FULL_HD)
        one, every = in_turn(lambda r=renderer: r.render(threads=1), renderer.render)
        print(f"{source} on {core_count()} threads: {one / every:.2f} times one")
        pixels, file = renderer.render().pixels, io.BytesIO()
        picture = PIL.Image.fromarray(pixels)
        picture.save(file, "png")
        ours, pillow = in_turn(lambda p=pixels: encode_png(p), lambda p=picture: p.save(io.BytesIO(), "png"))
        sizes = len(encode_png(pixels)) / 1000, file.tell() / 1000
        print(f"  PNG: {1000 * ours:.1f} ms, {sizes[0]:.0f} kB; Pillow's: {1000 * pillow:.0f} ms, {sizes[1]:.0f} kB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
