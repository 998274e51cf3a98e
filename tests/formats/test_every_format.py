import gzip
import json
import pickle
import random
import re
import subprocess
import sys
import warnings

import numpy as np
import pytest

from tests.formats.samples import CORNERS, FILES, TEXT_FILES, area_vectors, points
from tracer.errors import TracerError, TracerWarning
from tracer.files import recording_inputs
from tracer.formats.load import describe, frames, load

EXPECTED = np.unique(CORNERS, axis=0)
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "blank lines around": lambda text: f"\n{text}\n \n",
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_gives_the_points_unmirrored(write, name, packed):
    path = write(name + ".gz", gzip.compress(FILES[name])) if packed else write(name, FILES[name])
    with recording_inputs() as inputs:
        scene = load(path)
    assert inputs == {path}
    assert scene.right_handed
    np.testing.assert_array_equal(points(pickle.loads(pickle.dumps(scene))), EXPECTED)
    facts = json.loads(json.dumps(describe(path), allow_nan=False))
    assert facts["spheres"] + facts["triangles"] == 4
    assert facts["bounds"] == [[0, 0, 0], [1, 2, 3]]
    assert facts["frames"] == len(frames(path)) == 1
    if facts["triangles"]:
        np.testing.assert_allclose(area_vectors(scene).sum(axis=0), 0, atol=1e-6)


@pytest.mark.parametrize("way", SAVED_AS)
@pytest.mark.parametrize("name", TEXT_FILES)
def test_text_reads_the_same_however_it_was_saved(write, name, way):
    np.testing.assert_array_equal(points(load(write(name, SAVED_AS[way](TEXT_FILES[name])))), EXPECTED)


@pytest.mark.parametrize("name", TEXT_FILES)
def test_utf_16_is_refused_by_name(write, name):
    with pytest.raises(TracerError, match=rf"{name}.*UTF-8"):
        load(write(name, TEXT_FILES[name].encode("utf-16")))


# OBJ, NFF, CIF and CSV mark no end: cut between two lines, they are smaller files that are whole.
@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(("obj", "nff", "cif", "csv"))])
def test_a_cut_never_gives_part_of_the_picture(write, name):
    for length in range(0, len(FILES[name]), 1 + len(FILES[name]) // 100):
        try:
            scene = load(write(name, FILES[name][:length]))
        except TracerError as error:
            assert name in str(error)
        else:
            np.testing.assert_array_equal(points(scene), EXPECTED)


def test_a_cut_in_gzip_is_found(write):
    with pytest.raises(TracerError, match=r"a\.obj\.gz.*cut short"):
        load(write("a.obj.gz", gzip.compress(FILES["a.obj"])[:-9]))


def mutated(data, rng):
    """Bytes changed, or words swapped for awkward ones, dropped or doubled."""
    awkward = b'nan inf -1 0 1e308 1e-320 99999999999999999999 2.5 null [] {} x / " , ; # \xff \n'.split(b" ")
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data))
        end = start + rng.randint(1, 12)
        if rng.random() < 0.6:
            start, end = rng.choice([word.span() for word in re.finditer(rb"[\w.]+|$", data)])
        choices = rng.choice(awkward), rng.choice(awkward), b"", data[start:end] * 2, rng.randbytes(end - start)
        data = data[:start] + rng.choice(choices) + data[end:] or b" "
    return data


@pytest.mark.parametrize("name", FILES)
def test_damage_gives_a_scene_or_one_line(write, name):
    rng, refused = random.Random(name), 0
    for _ in range(100):
        path = write(name, mutated(FILES[name], rng))
        try:
            with warnings.catch_warnings(action="error"):
                warnings.simplefilter("ignore", TracerWarning)
                json.dumps(describe(path), allow_nan=False)
        except TracerError as error:
            assert str(error).startswith(str(path))
            refused += 1
    assert refused > 10


def test_loading_imports_no_heavy_library(write):
    paths = [str(write(name, content)) for name, content in FILES.items()]
    heavy = {"numba", "cmap", "DracoPy", "trimesh", "ase", "scipy"}
    script = f"import sys, tracer; [tracer.load(path) for path in {paths}]; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.obj", {"style": "ball-and-stick"}, "style: does not apply to a mesh"),
        ("a.obj", {"frame": 1}, "frame: is 1, but there is only one frame"),
        ("a.nff", {"up": "z"}, "up: does not apply"),
        ("a.npy", {"box": True}, "box: does not apply"),
        ("a.xyz", {"colormap": "magma"}, "colormap: has no column"),
        ("a.xyz", {"color_by": "chain"}, "color_by: there is no column 'chain'"),
        ("a.xyz", {"color_by": "x", "colormap": "viridus"}, "did you mean 'viridis'"),
        ("a.xyz", {"radius": -1}, "radius: expected"),
        ("a.xyz", {"hide": "water"}, "hide: 'water' is no element"),
        ("a.xyz", {"stile": "x"}, "did you mean 'style'"),
    ],
)
def test_an_option_that_cannot_be_used_is_refused(write, name, options, message):
    with pytest.raises(TracerError, match=message):
        load(write(name, FILES[name]), **options)


def test_unknown_endings_and_stand_ins(write):
    with pytest.raises(TracerError, match=r"did you mean '\.obj'"):
        load(write("a.objj", FILES["a.obj"]))
    with pytest.raises(TracerError, match="git lfs pull"):
        load(write("a.glb", "version https://git-lfs.github.com/spec/v1\n"))
    assert describe(write("dump.melt", FILES["a.lammpstrj"]))["spheres"] == 4
