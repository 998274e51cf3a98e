"""A scene from whatever the user has."""

import os
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tracer.errors import TracerError, suggestion, within
from tracer.files import input_file
from tracer.formats.bundled import bundled_scenes
from tracer.scene.scene import AnyScene

# Files that hold a whole scene, by their ending.
SCENE_READERS = {
    ".toml": "tracer.formats.scene_file:read_scene",
    ".level": "tracer.raycast.scene:read_level_scene",
}


def find(source: str | os.PathLike[str]) -> Path:
    """The file that a path, or a bundled scene's name, stands for."""
    name = os.fspath(source)
    if not os.path.isfile(name) and not Path(name).suffix:  # noqa: PTH113
        scenes = bundled_scenes()
        if name.lower() not in scenes:
            raise TracerError(f"is neither a file nor a bundled scene; {suggestion(name, scenes)}", file=name)
        return input_file(scenes[name.lower()])
    return input_file(source)


def load(source: Any) -> AnyScene:
    path = find(source)
    with within(file=source):
        if path.suffix.lower() not in SCENE_READERS:
            raise TracerError(f"the name's ending is not a known format; {suggestion(path.suffix, SCENE_READERS)}")
        return resolve_name(SCENE_READERS[path.suffix.lower()])(path)
