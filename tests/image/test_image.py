import numpy as np
import PIL.Image
import pytest

import tracer as t
from tracer.image.picture import read_picture


def noise(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


@pytest.mark.parametrize("shape", [(1, 1, 3), (301, 700, 3), (200, 999, 4), (2, 65536, 4)])
@pytest.mark.parametrize("suffix", [".png", ".PNG", ".tiff"])
def test_pillow_reads_back_every_byte(tmp_path, shape, suffix):
    t.Image(noise(*shape)).save(tmp_path / f"a{suffix}")
    assert (np.asarray(PIL.Image.open(tmp_path / f"a{suffix}")) == noise(*shape)).all()
    assert [path.name for path in tmp_path.iterdir()] == [f"a{suffix}"]


def test_npy_holds_floats(tmp_path):
    t.Image(noise(4, 5, 3)).save(tmp_path / "a.npy")
    saved = np.load(tmp_path / "a.npy")
    assert saved.dtype == np.float32 and saved == pytest.approx(noise(4, 5, 3) / 255)


def test_it_shows_itself_in_a_notebook():
    assert t.Image(noise(4, 5, 3))._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "message"), [("a.jpg", "transparent"), ("a.txt", "not a format"), ("a.h5", "could not be written")]
)
def test_a_save_that_fails_leaves_the_old_file(tmp_path, name, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(t.TracerError, match=message):
        t.Image(noise(4, 5, 4)).save(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("mode", ["L", "P", "LA", "RGBA", "I;16"])
def test_grey_reads_the_same_in_any_mode(tmp_path, mode):
    grey = PIL.Image.new("I;16", (3, 2), 128 * 257) if mode == "I;16" else PIL.Image.new("L", (3, 2), 128).convert(mode)
    grey.save(tmp_path / "a.png")
    assert (read_picture(tmp_path / "a.png") == np.full((2, 3, 3), 128)).all()


def test_a_picture_that_is_cut_short_is_named(tmp_path):
    t.Image(noise(99, 99, 3)).save(tmp_path / "a.png")
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:5000])
    with pytest.raises(t.TracerError, match=r"a\.png: can't be read as a picture"):
        read_picture(tmp_path / "a.png")
