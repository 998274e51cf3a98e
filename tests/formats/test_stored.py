"""Files as users stored them with each released format. They are never edited: a new format gets a new folder."""

from pathlib import Path

import pytest

import tracer
from tests.test_goldens import small_picture
from tracer.formats.scene_file import FORMAT_VERSION

STORED = Path(__file__).parent / "stored"
NAMES = sorted(path.relative_to(STORED).as_posix() for path in STORED.glob("*/*.toml"))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.filterwarnings("error")
def test_a_stored_file_draws_the_same_picture(name, golden):
    golden(small_picture(tracer.load(STORED / name)), "stored/" + name.removesuffix(".toml"))


def test_every_format_has_stored_files():
    assert {int(name.partition("/")[0]) for name in NAMES} == set(range(1, FORMAT_VERSION + 1))
