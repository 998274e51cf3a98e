"""One frame's worth of work, with a fingerprint of everything that decides its pixels."""

import functools
import hashlib
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from tracer.scene.scene import AnyScene


class Shot(NamedTuple):
    number: int
    scene: AnyScene
    settings: dict[str, Any]
    camera: Any  # None for the scene's own
    setup: str  # the fingerprint of the code, the scene and the settings

    @property
    def fingerprint(self) -> str:
        return fingerprint((self.setup, self.camera))


@functools.cache
def code_fingerprint() -> str:
    """Another version of tracer may draw another picture."""
    package = Path(__file__).parent.parent
    sources = sorted(path for path in package.rglob("*.py") if not path.is_relative_to(package / "app"))
    return fingerprint([source.read_text(encoding="utf-8") for source in sources])


def fingerprint(value: Any) -> str:
    """The same for equal contents, in any process."""
    seen: dict[int, tuple[Any, bytes]] = {}  # Instances share their models. Holding a value keeps its id its own.

    def digest(item: Any) -> bytes:
        if id(item) not in seen:
            parts: Any
            if isinstance(item, msgspec.Struct):
                parts = map(digest, msgspec.structs.astuple(item))
            elif isinstance(item, Mapping | list | tuple):
                parts = map(digest, item.items() if isinstance(item, Mapping) else item)
            elif isinstance(item, np.ndarray):
                parts = f"{item.dtype}{item.shape}".encode(), np.ascontiguousarray(item).reshape(-1).view(np.uint8)
            else:
                return hashlib.sha256(pickle.dumps(item)).digest()
            summary = hashlib.sha256(type(item).__qualname__.encode())
            for part in parts:
                summary.update(part)
            seen[id(item)] = item, summary.digest()
        return seen[id(item)][1]

    return digest(value).hex()
