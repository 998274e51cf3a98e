"""The files that one render writes: checked before it starts, saved after it."""

from pathlib import Path
from typing import Any

from tracer.app.flags import flag
from tracer.engines import engine_class
from tracer.errors import TracerError
from tracer.files import check_output
from tracer.image.destinations import is_transparent
from tracer.image.image import Image, check_image_output, save_array
from tracer.renderer import engine_name
from tracer.scene.scene import AnyScene


def check_outputs(scene: AnyScene, settings: Any, pictures: list[Path], arrays: dict[str, Path]) -> None:
    engine = engine_name(scene, settings)
    for path in pictures:
        svg = path.suffix.lower() == ".svg"
        if svg and not engine_class(engine).draws_svg:
            raise TracerError(f"the {engine} engine draws pixels, not SVG; end the name in .png", file=str(path))
        check_image_output(path, alpha=is_transparent(scene, settings), svg=svg)
    for name, path in arrays.items():
        try:
            settings.replace(outputs=[name])
        except TracerError:
            raise TracerError(f"does not apply to a {scene.kind} scene; leave it out", flag(f"save_{name}")) from None
        check_output(path, [".npy"])


def with_arrays(settings: Any, pictures: list[Path], arrays: dict[str, Path]) -> dict[str, Any]:
    """The `outputs` setting that these files need, if any."""
    wanted = [*arrays, *["color"] * any(path.suffix.lower() == ".npy" for path in pictures)]
    return {"outputs": wanted} if wanted and hasattr(settings, "outputs") else {}


def save_outputs(image: Image, pictures: list[Path], arrays: dict[str, Path]) -> None:
    for path in pictures:
        image.save(path)
    for name, path in arrays.items():
        save_array(path, getattr(image, name))
