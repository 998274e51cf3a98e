"""MTL, the materials of an OBJ file."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tracer.errors import TracerError, shown, within
from tracer.formats.meshes.linked import find_linked, read_texture, warn
from tracer.formats.text import is_number, plain_text, read_bytes
from tracer.scene.materials import MATTE, Material, Texture

# Before a texture's name: -o, -s and -t take up to three numbers, -mm two, and the others one word.
_MAP_OPTION = re.compile(
    r"\s*(-(?:o|s|t|mm))((?:\s+[-+]?[\d.]+(?:e[-+]?\d+)?(?=\s)){1,3})"
    r"|\s*-(?:blendu|blendv|bm|boost|cc|clamp|colorspace|imfchan|texres|type)\s+\S+"
)
_MIRRORING, _REFRACTING = (3, 4, 5, 6, 7), (6, 7)  # values of `illum`


def read_materials(obj: Path, libraries: list[str], names: list[str]) -> list[Material | None]:
    """The material for each name, or None where it can't be found."""
    if not names:
        return []
    files: list[Path | None] = []
    for library in dict.fromkeys(libraries):  # One name that has spaces, or several names.
        found = [find_linked(name, obj) for name in (library, *library.split(), f"{obj.stem}.mtl")]
        files += found[:1] if found[0] else found[1:-1] if any(found[1:-1]) else found[-1:]
        if not any(found):
            warn(obj, f"the materials '{library[:200]}' are missing; a plain colour is used in their place")
    known: dict[str, Material] = {}
    for path in filter(None, dict.fromkeys(files)):
        texture = functools.cache(functools.partial(_texture, path))
        with within(file=path.name):
            for name, statements in _definitions(path).items():
                if name in names:
                    with within(name):
                        known[name] = _material(statements, texture)
    unknown = [name for name in names if name not in known and name.lower() not in ("", "(null)", "none", "default")]
    if unknown and any(files):
        warn(obj, f"the materials {shown(unknown)} are not defined; a plain colour is used in their place")
    return [known.get(name) for name in names]


def _definitions(path: Path) -> dict[str, dict[str, str]]:
    definitions: dict[str, dict[str, str]] = {}
    statements: dict[str, str] = {}
    for line in os.fsdecode(plain_text(read_bytes(path))).replace("\t", " ").split("\n"):
        keyword, _, rest = line.strip().partition(" ")
        keyword, rest = keyword.lower(), rest.strip()
        if keyword == "newmtl":
            statements = definitions.setdefault(rest, {})
        else:
            statements[keyword] = rest if keyword.startswith("map_") else rest.partition("#")[0]
    return definitions


def _material(statements: dict[str, str], texture_for: Callable[[str], Texture | None]) -> Material:
    def values(keyword: str, default: float) -> np.ndarray:
        words = [word for word in statements.get(keyword, str(default)).split() if word not in ("xyz", "-halo")]
        if len(words) not in (1, 3, 4) or not all(is_number(word) and abs(float(word)) < np.inf for word in words):
            raise TracerError(f"expected one number or three, not {shown(statements[keyword])}", keyword)
        return np.resize(np.array(words, float), 3).clip(0)

    texture, normal_map = (texture_for(statements[key]) if statements.get(key) else None for key in ("map_kd", "norm"))
    diffuse, specular, ambient, model = (
        values("kd", 0.8),
        values("ks", 0).clip(0, 1),
        values("ka", 0),
        values("illum", 2),
    )
    emission = values("ke", 0) + ambient * (ambient.max() > 1.5)  # Files older than `Ke` make a lamp with `Ka`.
    exponent = values("ns", 30)[0]
    # Exporters disagree on which way `d` and `Tr` run, but none means a surface to be invisible.
    opacity = values("d", 1)[0] if "d" in statements else 1 - values("tr", 0)[0]
    return Material(
        color="white" if texture else diffuse / 255 if diffuse.max() > 2 else diffuse.clip(0, 1),
        texture=texture,  # It stands in place of `Kd`, which exporters leave at any grey.
        normal_map=normal_map,
        specular=min(exponent, 1e4) if specular.any() and exponent >= 1 and model[0] >= 2 else MATTE,
        highlight=specular * min(1, 0.3 + exponent / 200),  # A wide highlight at full strength bleaches the surface.
        reflective=specular.mean() * (1 - min(diffuse.max(), 1)) if model[0] in _MIRRORING else 0,
        transparency=1 - opacity if 0 < opacity < 1 else 0,
        refractive_index=values("ni", 1)[0].clip(1, 10) if model[0] in _REFRACTING else 1,
        emission=emission / max(emission.max(), 1),
    )


def _texture(library: Path, statement: str) -> Texture | None:
    repeat = [1.0, 1.0]
    while option := _MAP_OPTION.match(statement):
        if option[1] == "-s":
            repeat = [*(float(word) for word in option[2].split() if is_number(word)), *repeat][:2]
        statement = statement[option.end() :]
    texture = read_texture(statement.strip(), library)
    return texture and texture.replace(repeat=repeat)
