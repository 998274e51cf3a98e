"""The bundled scenes, with keys and values changed at random. Most telling with TRACER_CHECK_BOUNDS=1."""

import copy
import json
import math
import random
import shutil
import warnings

import pytest
import rtoml

import tracer as t
from tracer.formats.bundled import bundled_scenes

NUMBERS = [0, -1, 1, 0.5, 1e-9, 1e-30, 1e-320, 1e9, 1e30, -1e30, 1e308, math.nan, math.inf, 2**31, 179.9999, 180, 256]
OTHERS = [True, "", "x", "\0", "red", ".", [], [[]], {}, [0, 0], [0, 0, 0], [1e30] * 3, [[0, 0, 0]] * 3, [1, "a"]]
SCENES = {name: path for name, path in bundled_scenes().items() if path.suffix == ".toml"}
del SCENES["gallery/sphereflake"]  # It alone would double the time.
ROUNDS = 20


def places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


def mutate(table, rng):
    everywhere = list(places(table))
    numeric = [(holder, key) for holder, key in everywhere if type(holder[key]) in (int, float)]
    holder, key = rng.choice(everywhere)
    match rng.choice(["number", "number", "type", "drop", "misplace"]):
        case "number":
            holder, key = rng.choice(numeric)
            holder[key] = rng.choice(NUMBERS)
        case "type":
            holder[key] = copy.deepcopy(rng.choice(NUMBERS + OTHERS))
        case "drop":
            del holder[key]
        case "misplace":
            other = rng.choice([holder for holder, _ in everywhere if isinstance(holder, dict)])
            other[str(key)] = copy.deepcopy(holder[key])


@pytest.mark.parametrize("name", SCENES)
def test_a_mutated_scene_gives_a_picture_or_one_short_line(name, tmp_path):
    path = shutil.copytree(SCENES[name].parent, tmp_path / "scenes") / SCENES[name].name
    rng, drawn = random.Random(name), 0
    for _ in range(ROUNDS):
        table = rtoml.load(SCENES[name])
        mutate(table, rng)
        path.write_text("".join(f"{json.dumps(key)} = {inline(value)}\n" for key, value in table.items()))
        with warnings.catch_warnings(action="error"):
            warnings.simplefilter("ignore", t.TracerWarning)
            try:
                scene = t.load(path)
                for settings in ({"engine": "raytrace"}, {"engine": "raster"}) if scene.kind == "3d" else ({},):
                    assert t.render(scene, size=(17, 11), threads=1, **settings).size == (17, 11)
                    drawn += 1
            except t.TracerError as error:
                assert "not valid TOML" not in str(error) and len(error.problem) < 400
    assert drawn


def inline(value):
    """As TOML, on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value)
