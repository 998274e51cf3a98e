"""The Standard Procedural Databases beside Tachyon: `python -m benchmarks.spd FILE.nff ...`.

Both trace 1024×1024 with one ray a pixel and four bounces, turn by turn. Reading, preparing and saving are left out.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import tracer

SIDE, DEPTH, RUNS = 1024, 4, 5
TACHYONS_FOV = 53.13  # It shows this, whatever angle the file gives.


def tachyon_seconds(file: Path, output: Path) -> float:
    flags = f"-res {SIDE} {SIDE} -raydepth {DEPTH + 1} -shade_phong -format PPM -o".split()
    log = subprocess.run(["tachyon", file, *flags, output], capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"Ray Tracing Time:\s*([\d.]+)", log)[0])


def main(files: list[Path], keep: Path | None) -> None:
    print("| scene | tracer, ms | Tachyon, ms | ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        for file in files:
            scene = tracer.load(file)
            scene = scene.replace(camera=scene.camera.replace(fov=TACHYONS_FOV))
            renderer = tracer.Renderer(scene, size=(SIDE, SIDE), samples=1, depth=DEPTH)
            renderer.render().save(folder / f"{file.stem}.png")
            turns = [
                (renderer.render().stats["render_seconds"], tachyon_seconds(file, folder / f"{file.stem}.ppm"))
                for _ in range(RUNS)
            ]
            ours, theirs = map(median, zip(*turns, strict=True))
            print(f"| {file.stem} | {1000 * ours:.0f} | {1000 * theirs:,.0f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder for both programs' pictures")
    main(**vars(parser.parse_args()))
