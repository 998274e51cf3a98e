import pytest

from tracer.app.viewer.pace import Pace


def settle(pace, full_size, fixed=0.0):
    """The scales of 40 frames, and the frame rate of the last."""
    scales = []
    for _ in range(40):
        pace.record(seconds := fixed + full_size * pace.scale**2)
        scales.append(pace.scale)
    assert len(set(scales[-15:])) == 1, "the scale still wavers"
    return 1 / seconds


@pytest.mark.parametrize(
    ("full_size", "rate", "least_scale"),
    [(0.016, 60, 1), (0.02, 60, 0.8), (0.05, 60, 0.5), (0.1, 30, 0.5), (0.4, 30, 0.25), (1.5, 30, 0.13)],
)
def test_the_scale_holds_the_frame_rate_and_is_no_smaller_than_needed(full_size, rate, least_scale):
    pace = Pace()
    assert settle(pace, full_size) >= rate
    assert pace.scale >= least_scale


def test_full_size_comes_back_when_the_view_gets_cheap():
    pace = Pace()
    settle(pace, 50)
    settle(pace, 0.01)
    assert pace.scale == 1


def test_one_slow_frame_changes_nothing():
    pace = Pace()
    settle(pace, 0.01)
    pace.record(0.5)
    assert pace.scale == 1


def test_detail_is_not_given_up_where_that_gains_little():
    pace = Pace()
    settle(pace, 0.02, fixed=0.1)  # as when a rasterizer has a million triangles
    assert pace.scale == 1


def test_a_picture_never_shrinks_to_nothing():
    pace = Pace()
    pace.record_overrun(100)
    assert pace.reduced((1, 800)) == (1, 100)
