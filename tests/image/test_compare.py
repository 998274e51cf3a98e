import numpy as np
import PIL.Image
import pytest

from tracer.errors import TracerError
from tracer.image.compare import compare
from tracer.image.image import Image


def grey(level=100, channels=3):
    return np.full((40, 100, channels), level, np.uint8)


def with_spots(count, level):
    pixels = grey()
    pixels[0, :count, 1] = level
    return pixels


def test_any_kind_of_picture(tmp_path):
    Image(grey()).save(tmp_path / "a.png")
    for same in tmp_path / "a.png", Image(grey()), PIL.Image.new("L", (100, 40), 100), grey() / 255:
        assert compare(grey(), same, tolerance=0, outliers=0, drift=0)


@pytest.mark.parametrize("sign", [1, -1])
def test_each_limit_is_inclusive(sign):
    assert compare(grey(), with_spots(50, 100 + sign * 3), tolerance=3)
    assert not compare(grey(), with_spots(50, 100 + sign * 4), tolerance=3)
    assert compare(grey(), with_spots(4, 100 + sign * 90))
    assert not compare(grey(), with_spots(5, 100 + sign * 90))
    assert compare(grey(), grey(100 + sign), drift=1)


def test_drift_is_caught_though_every_pixel_is_tolerated():
    result = compare(grey(), grey(101))
    assert (bool(result), result.outliers, result.drift) == (False, 0, 1)
    assert "drift may be at most 0.3" in str(result)
    assert compare(grey(), grey() + np.tile([-1, 1], 50)[:, None])  # Noise is not drift.
    assert not compare(grey(), grey() + np.array([1, 0, -1]))  # A tint is.


def test_bytes_do_not_wrap_around():
    assert compare(grey(0), grey(255)).errors.min() == 255


def test_alpha_counts_but_hidden_color_does_not():
    clear, other = grey(0, 4), grey(0, 4)
    other[..., :3] = 200
    assert compare(clear, other, tolerance=0)
    assert not compare(clear, grey(0))
    assert compare(grey(255, 4), grey(255), tolerance=0)


@pytest.mark.parametrize("other", [grey()[:1], grey().transpose(1, 0, 2), np.tile(grey(), (2, 2, 1))])
def test_another_size_never_matches(other):
    result = compare(grey(), other, tolerance=255, outliers=1, drift=255)
    assert not result and f"100×40 and {other.shape[1]}×{other.shape[0]}" in str(result)
    assert result.difference().size == (100, 40)


def test_the_difference_tells_outliers_from_tolerated_pixels():
    actual = with_spots(1, 150)
    actual[0, 1, 2] = 101
    assert compare(grey(), actual).difference().pixels[0, :3].tolist() == [[255, 0, 0], [0, 110, 255], [33, 33, 33]]


@pytest.mark.parametrize("name, limit", [("tolerance", -1), ("outliers", 2), ("drift", np.nan), ("drift", "1")])
def test_a_senseless_limit_is_refused(name, limit):
    with pytest.raises(TracerError, match=f"^{name}: expected"):
        compare(grey(), grey(), **{name: limit})
