import numpy as np
import pytest

import tracer as t
from tracer.scene.transform import apply, compose


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("orthographic", [False, True])
def test_framing_centres_everything_with_a_small_margin(seed, orthographic):
    rng = np.random.default_rng(seed)
    points, size = rng.normal(size=(200, 3)) * rng.uniform(0.1, 5, 3) + 1e4, rng.integers(100, 900, 2).tolist()
    camera = t.AutoCamera(rng.normal(size=3), fov=rng.uniform(10, 60), orthographic=orthographic)
    view = t.Scene([t.Spheres(points, 1e-6)], camera=camera, handedness=["left", "right"][seed % 2]).view(size)
    x, y, depth = np.array([view.right, view.up, view.forward]) @ (points - view.position).T
    half = (view.distance if orthographic else depth) * view.viewport_height / 2
    x, y = x / half / (size[0] / size[1]), y / half
    assert depth.min() > 0 and 0.9 < max(abs(x).max(), abs(y).max()) < 0.95
    assert min(abs(x.max() + x.min()), abs(y.max() + y.min())) < 1e-3


@pytest.mark.parametrize(
    ("handedness", "up", "forward"), [("left", 1, (0, 0, 1)), ("right", 1, (0, 0, -1)), ("right", 2, (0, 1, 0))]
)
def test_the_view_from_the_front_has_x_to_the_right(handedness, up, forward):
    view = t.Scene([t.Box()], camera=t.AutoCamera(up=np.eye(3)[up]), handedness=handedness).view((4, 3))
    assert view.right == pytest.approx((1, 0, 0)) and view.forward == pytest.approx(forward)


def test_a_shape_is_scaled_then_turned_about_x_y_and_z_then_moved():
    assert apply(compose((1, 2, 1), (90, 90, 0), (0, 0, 5)), (0, 1, 0)).tolist() == [2, 0, 5]
    assert apply(compose((1, 1, 1), (0, 0, 90), (0, 0, 0)), (1, 0, 0)).tolist() == [0, 1, 0]


def test_bounds_leave_out_planes_and_what_is_cut_away():
    cut = t.Difference([t.Sphere((5, 0, 0)), t.Sphere(radius=5)])
    low, high = t.Scene([t.Plane(), cut, t.Box(size=(1, 2, 3), rotate=(90, 0, 0))]).bounds()
    assert low.tolist() == [-0.5, -1.5, -1] and high.tolist() == [6, 1.5, 1]
