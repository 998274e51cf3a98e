"""The files that a mesh names: materials, textures and buffers."""

import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from tracer.errors import TracerError, TracerWarning
from tracer.files import input_file
from tracer.image.picture import read_picture
from tracer.scene.materials import Texture


def find_linked(name: str, beside: Path) -> Path | None:
    """The name was written on another machine, so it may have backslashes, another case or another folder."""
    name = name.strip().strip('"').replace("\\", "/")
    if "\0" in name:
        return None
    written = PurePosixPath(name)
    if name.startswith("/") and "//" not in name and os.path.isfile(name):  # noqa: PTH113 (//host is the network's)
        return input_file(name)
    folder, parts = beside.parent, written.parts[written.is_absolute() :]
    for tail in (*(parts[first:] for first in range(max(len(parts) - 8, 0), len(parts))), ("textures", written.name)):
        if found := next(_matches(folder, tail), None):
            return input_file(found)
    with suppress(TracerError):
        input_file(folder / written.name)  # The viewer will see it appear.
    return None


def _matches(place: Path, parts: tuple[str, ...]) -> Iterator[Path]:
    if not parts:
        yield from [place] * place.is_file()
        return
    try:
        names = [name for name in ["..", *os.listdir(place)] if name.lower() == parts[0].lower()]  # noqa: PTH208
    except OSError:
        return
    for name in sorted(names, key=lambda name: name != parts[0]):
        yield from _matches(place / name, parts[1:])


def warn(path: Path, notice: str) -> None:
    warnings.warn(f"{path.name}: {notice}", TracerWarning, stacklevel=2)


def read_texture(name: str, beside: Path, embedded: IO[bytes] | None = None) -> Texture | None:
    """None, after a warning, if the picture can't be had."""
    problem = "is missing"
    if source := embedded or find_linked(name, beside):
        try:
            return Texture(read_picture(source))
        except TracerError as error:
            problem = error.problem
    warn(beside, f"the texture '{name[:200]}' {problem}; the material's colour is used in its place")
    return None
