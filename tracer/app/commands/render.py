"""Draw a scene, mesh or molecule to a picture or a film."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tracer.app import flags
from tracer.app.messages import progress_bar, say
from tracer.errors import TracerError
from tracer.files import recording_inputs

_ARRAYS = {"depth": "distance along the camera's axis", "normal": "surface normal", "object_id": "index in `objects`"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [SOURCE] [-o FILE] [flags]"
    parser.add_argument("source", nargs="?", metavar="SOURCE", help="a file or a bundled scene; with none, list those")
    group = parser.add_argument_group("outputs")
    formats = ".png, .jpg, .webp and the like, float .npy or .svg; for a film, .gif, .mp4 or NAME-%%04d.png"
    group.add_argument("-o", "--output", action="append", **flags.value(Path, "FILE", f"{formats}. May be repeated"))
    for name, meaning in _ARRAYS.items():
        group.add_argument(flags.flag(f"save_{name}"), **flags.value(Path, "FILE.npy", f"each pixel's {meaning}"))
    group.add_argument("--stats", action="store_true", help="print times and counts of rays as JSON")
    flags.add_scene_flags(parser)


def run(arguments: Namespace) -> int:
    if arguments.source is None:
        return _list_scenes(arguments)
    started = time.perf_counter()
    arrays = {name: file for name in _ARRAYS if (file := getattr(arguments, f"save_{name}"))}
    stats, written = _render_still(arguments, arrays)
    stats["total_seconds"] = time.perf_counter() - started
    say(f"{', '.join(map(str, written))}: {stats['width']}×{stats['height']} in {stats['total_seconds']:.2f} s")
    if arguments.stats:
        import json

        print(json.dumps(stats, default=lambda number: number.tolist()))
    return 0


def _list_scenes(arguments: Namespace) -> int:
    from tracer.formats.bundled import bundled_scenes

    if arguments.output or arguments.stats:
        raise TracerError("there is nothing to render; name a file, or a bundled scene such as book/reflections")
    say("Name a file to render, or one of these bundled scenes:")
    print("\n".join(bundled_scenes()))
    return 0


def default_output(source: str, suffix: str) -> Path:
    name = Path(source)
    return Path(Path(name.stem if name.suffix.lower() == ".gz" else name).stem + suffix)


def _render_still(arguments: Namespace, arrays: dict[str, Path]) -> tuple[dict[str, Any], list[Path]]:
    from tracer.app import outputs, source
    from tracer.image.destinations import check_apart
    from tracer.renderer import Renderer, with_settings

    started = time.perf_counter()
    with recording_inputs() as inputs:
        scene = source.load_scene(arguments)
    load_seconds = time.perf_counter() - started

    changes = source.settings_for(scene, arguments)
    settings = with_settings(scene, scene.render, changes)
    pictures = arguments.output or [default_output(arguments.source, ".png")]
    written = [*pictures, *arrays.values()]
    outputs.check_outputs(scene, settings, pictures, arrays)
    check_apart(written, inputs)

    with progress_bar() as job:
        image = Renderer(scene, job=job, **changes, **outputs.with_arrays(settings, pictures, arrays)).render(job=job)
    started = time.perf_counter()
    outputs.save_outputs(image, pictures, arrays)
    times = {"load_seconds": load_seconds, "save_seconds": time.perf_counter() - started}
    return {"width": image.size[0], "height": image.size[1]} | image.stats | times, written
