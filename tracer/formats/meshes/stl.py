"""STL, binary or text."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.errors import TracerError
from tracer.formats.content import Z_UP
from tracer.formats.meshes.model import Model, Part
from tracer.formats.text import CUT_SHORT, numbers, plain_text, read_bytes

_HEADER = np.dtype([("title", "S80"), ("count", "<u4")])
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read_stl(path: Path) -> Model:
    data = read_bytes(path)
    # Binary files may start with "solid" too, but only they hold zero bytes.
    is_binary = b"\0" in data and not data.startswith("solid".encode("utf-16"))
    vertices = _binary(data) if is_binary else _text(plain_text(data).lower())
    return Model.of(Part(vertices, np.arange(len(vertices)).reshape(-1, 3)), up=Z_UP)


def _binary(data: bytes) -> NDArray[Any]:
    room, extra = divmod(len(data) - _HEADER.itemsize, _FACET.itemsize)
    stated = int(np.frombuffer(data, _HEADER, 1)["count"][0]) if room >= 0 else 1
    count = room if not stated and not extra else stated  # Exporters that stream leave the count at 0.
    if count > room or (count < room and data[_HEADER.itemsize + count * _FACET.itemsize :].strip(b"\0 \r\n")):
        raise TracerError(f"has room for {max(room, 0):,} triangles, but states {stated:,}: {CUT_SHORT}")
    return np.frombuffer(data, _FACET, count, _HEADER.itemsize)["corners"].reshape(-1, 3)


def _text(text: bytes) -> NDArray[Any]:
    if not re.match(rb"\s*end\s*solid", text.rstrip().rpartition(b"endfacet")[2]):
        raise TracerError(f"does not close with `endfacet` and `endsolid`: {CUT_SHORT}")
    text = re.sub(rb"solid.*", b"", text)  # A solid's name may be any words.
    corners = re.findall(rb"vertex(\s+\S+\s+\S+\s+\S+)", text)
    values = numbers(b"".join(corners))
    if not len(values) == 3 * len(corners) == 9 * text.count(b"endfacet"):
        raise TracerError(f"has a facet without three vertices: {CUT_SHORT}")
    return values.reshape(-1, 3)
