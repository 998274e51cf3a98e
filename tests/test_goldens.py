"""Every scene in scenes/ against its small golden image, and proof that those can fail."""

from pathlib import Path

import PIL.Image
import pytest

import tracer
from tracer.formats.bundled import bundled_scenes
from tracer.image.compare import compare

GOLDENS = Path(__file__).parent / "goldens"
LONGER_SIDE = 200


def small_picture(scene, **settings):
    full = scene.render.size
    small = tuple(max(round(side * LONGER_SIDE / max(full)), 1) for side in full)
    if scene.kind == "light2d":  # Its coordinates are pixels, and its pictures are made for its own size.
        return PIL.Image.fromarray(tracer.render(scene, **settings).pixels).resize(small, PIL.Image.Resampling.BOX)
    return tracer.render(scene, size=small, **settings)


@pytest.mark.parametrize("name", bundled_scenes())
def test_scene_matches_its_golden(name, golden):
    golden(small_picture(tracer.load(name)), name)


def test_every_golden_has_a_scene():
    names = {path.relative_to(GOLDENS).with_suffix("").as_posix() for path in GOLDENS.rglob("*.png")}
    assert {name for name in names if not name.startswith("test_")} <= set(bundled_scenes())


def wrong_highlight(scene):
    red, *others = scene.objects
    duller = red.material.replace(specular=red.material.specular / 2)
    return small_picture(scene.replace(objects=[red.replace(material=duller), *others]))


def missing_shadow(scene):
    return small_picture(scene, shadows=False)


def one_bounce_fewer(scene):
    return small_picture(scene, depth=scene.render.depth - 1)


@pytest.mark.parametrize("fault", [wrong_highlight, missing_shadow, one_bounce_fewer])
def test_a_golden_catches(fault):
    scene, stored = tracer.load("book/reflections"), GOLDENS / "book/reflections.png"
    assert compare(stored, small_picture(scene))
    assert not compare(stored, fault(scene))
