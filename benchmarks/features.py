"""Every feature of the ray tracer, small and large, through Python, the command and the viewer.

    python -m benchmarks.features [--only WORD] [--viewer]    the scenes of workloads.py, at 1280×720
    python -m benchmarks.features FILE ...                    these files, at their own size

Quality is the default. Each time is the least of three, with the kernels compiled.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tracer
from benchmarks import workloads

SIZE = 1280, 720


def least_seconds(action: Callable[[], Any], runs: int = 3) -> tuple[float, Any]:
    """Also gives the last result."""
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        result = action()
        seconds.append(time.perf_counter() - started)
    return min(seconds), result


def command(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "tracer", *map(str, words)], check=True, capture_output=True)


def measure(source: object, size: tuple[int, int] | None, output: Path) -> list[float]:
    """The seconds to load, prepare, render and save from Python, and for the whole command."""
    load, scene = least_seconds(lambda: tracer.load(source))
    size = size or scene.render.size
    prepare, renderer = least_seconds(lambda: tracer.Renderer(scene, size=size))
    render, image = least_seconds(renderer.render)
    save, _ = least_seconds(lambda: image.save(output))
    whole, _ = least_seconds(lambda: command("render", source, "--size", "{}x{}".format(*size), "-o", output))
    return [load, prepare, render, save, whole]


def main(files: list[Path], only: str, viewer: bool, keep: Path | None) -> None:
    print("| ms | load | prepare | render | save | command |" + " viewer |" * viewer)
    print("|---|" + "--:|" * (5 + viewer))
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        runs: list[Any] = [(file.name, file, None) for file in files]
        if not files:
            runs = [(path.stem, path, SIZE) for path in workloads.write_all(folder)]
            runs += [(f"book-{w}x{h}", "book/reflections", (w, h)) for w, h in ((64, 64), (7680, 4320))]
        for name, source, size in (run for run in runs if only in run[0]):
            cells = [f"{1000 * seconds:,.0f}" for seconds in measure(source, size, folder / f"{name}.png")]
            if viewer:
                from benchmarks.viewer import measure as orbit

                seen = orbit(str(source), seconds=2.5) if size in (None, SIZE) else None
                cells.append(f"{seen['frames_a_second']:.0f}/s at {seen['scale']:.0%}" if seen else "")
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--only", default="", help="the scenes whose names have this in them")
    parser.add_argument("--viewer", action="store_true", help="also orbit each in a window on Xvfb")
    parser.add_argument("--keep", type=Path, help="a folder for the scenes and their pictures")
    main(**vars(parser.parse_args()))
