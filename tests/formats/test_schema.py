import json
import tomllib

import pytest
from jsonschema import Draft4Validator

import tracer as t
from tracer.formats.bundled import FOLDER, bundled_scenes
from tracer.formats.schema import schema_text

SHIPPED = (FOLDER / "schema.json").read_text(encoding="utf-8")
VALIDATOR = Draft4Validator(json.loads(SHIPPED))


def test_the_shipped_schema_is_the_models():
    Draft4Validator.check_schema(json.loads(SHIPPED))
    assert schema_text() == SHIPPED, "run: tracer schema > scenes/schema.json"


@pytest.mark.parametrize("path", bundled_scenes().values(), ids=bundled_scenes())
def test_every_bundled_scene_fits(path):
    VALIDATOR.validate(tomllib.loads(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "text",
    [
        "objects = [{ type = 'sphere', raduis = 1 }]",
        "objects = [{ type = 'sphere', radius = -1 }]",
        "objects = [{ radius = 1 }]",
        "objects = [{ type = 'mesh', vertices = [[0, 0, 0]] }]",
        "objects = [{ type = 'group', objects = [{ type = 'box', center = [1, 2] }] }]",
        "lights = [{ type = 'point' }]",
        "materials.red = { type = 'material' }",
        "render.engine = 'opengl'",
        "kind = 'raycast'",
        "kind = 'light2d'\nobjects = []",
        "version = 2",
    ],
)
def test_the_schema_refuses_what_the_reader_refuses(text, tmp_path):
    (tmp_path / "scene.toml").write_text(text)
    with pytest.raises(t.TracerError):
        t.load(tmp_path / "scene.toml")
    assert not VALIDATOR.is_valid(tomllib.loads(text))
