import numpy as np
import pytest

import tracer as t
from tests.raster.drawing import UNLIT, alike, covered, grid_faces, on_canvas, raster, traced


@pytest.mark.parametrize("step", [0.5, 1e-3], ids=["through samples", "anywhere"])
@pytest.mark.parametrize("seed", range(3))
def test_shared_edges_are_drawn_exactly_once(seed, step):
    random = np.random.default_rng(seed)
    points = np.mgrid[-7.5:80:20, -7.5:80:20].reshape(2, -1).T
    points += np.round(random.integers(0, 2, points.shape) * random.uniform(-4, 4, points.shape) / step) * step
    faces = random.permuted(grid_faces(5, 5), axis=1)
    times = sum(covered(on_canvas(points, [face]), size=(64, 64)).astype(int) for face in faces)
    assert (times == 1).all()


def test_a_sample_on_an_edge_belongs_to_the_top_left():
    square = on_canvas([(2.5, 3.5), (9.5, 3.5), (9.5, 8.5), (2.5, 8.5)], [(0, 1, 2), (0, 2, 3)])
    expected = np.zeros((64, 64), bool)
    expected[3:8, 2:9] = True
    assert (covered(square, size=(64, 64)) == expected).all()


def test_clipped_triangles_still_share_their_edges_exactly():
    random = np.random.default_rng(4)
    corners = np.concatenate((np.eye(3), -np.eye(3))) * random.uniform(1, 1e4, (6, 1))
    faces = [(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)]
    for look_at in random.normal(size=(4, 3)):
        camera = t.Camera(look_at=look_at, fov=120)
        assert (sum(covered(t.Scene([t.Mesh(corners, [f])], UNLIT, camera)).astype(int) for f in faces) == 1).all()


@pytest.mark.parametrize("rings", [6, 60, 400])
def test_a_closed_mesh_has_no_pinholes(rings):
    down, around = np.mgrid[0 : np.pi : rings * 1j, 0 : 2 * np.pi : rings * 1j]
    points = np.stack((np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)), axis=-1).round(12)
    ball = t.Mesh(points.reshape(-1, 3), grid_faces(rings, rings))
    assert covered(t.Scene([ball], UNLIT, t.Camera((0, 0, 0), (0, 1, 0), fov=150)), size=(401, 301)).all()


@pytest.mark.parametrize("size", [3, 1e3, 1e6, 1e9])
def test_a_floor_that_passes_behind_the_camera_has_its_true_depth(size):
    floor = t.Mesh([(-size, -1, -size), (size, -1, -size), (0, -1, size)], [(0, 1, 2)])
    depth = raster(t.Scene([floor], UNLIT, t.Camera()), size=(200, 200), outputs=["depth"]).depth
    down, across = (np.mgrid[:200, :200] + 0.5) / 200 - 0.5
    z = 1 / down
    inside = (down > 0) & (abs(across * z) < (size - z) / 2)
    assert inside.any()
    assert (np.isfinite(depth) == inside).all()
    assert depth[inside] == pytest.approx(z[inside], rel=2e-3)


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_random_meshes_have_the_ray_tracers_depth_and_colours(seed, orthographic):
    random = np.random.default_rng(seed)
    meshes = []
    for count, spread in (3, 30), (40, 1), (2000, 0.1):
        points = (random.normal(size=(count, 1, 3)) * 3 + random.normal(size=(count, 3, 3)) * spread).reshape(-1, 3)
        faces = np.arange(3 * count).reshape(-1, 3)
        meshes.append(t.Mesh(points, faces, colors=random.random(points.shape), rotate=random.uniform(0, 360, 3)))
    scene = t.Scene(meshes, UNLIT, t.Camera(random.normal(size=3) * 4, (0, 0, 0), orthographic=orthographic))
    ours, theirs = (draw(scene, outputs=["depth", "normal", "object_id"]) for draw in (raster, traced))
    assert np.isfinite(theirs.depth).mean() > 0.2
    assert np.isclose(ours.depth, theirs.depth, rtol=1e-3, atol=1e-4).mean() > 0.999
    assert np.isclose(ours.normal, theirs.normal, atol=1e-3).mean() > 0.999
    assert (ours.object_id == theirs.object_id).mean() > 0.999
    assert alike(ours, theirs, 1) > 0.999


def test_colours_are_interpolated_in_perspective():
    corners = [(-9, -1, 1), (9, -1, 1), (9, -1, 11), (-9, -1, 11)]
    floor = t.Mesh(corners, [(0, 1, 2), (0, 2, 3)], colors=["black", "black", "white", "white"])
    column = raster(t.Scene([floor], UNLIT, t.Camera()), size=(100, 100), outputs=["color"]).color[60:, 50, 0]
    z = 100 / (np.arange(60, 100) + 0.5 - 50)
    assert column == pytest.approx((z - 1) / 10, abs=1e-4)


@pytest.mark.parametrize("scale", [1, (-1, 1, 1)])
def test_culling_drops_triangles_that_run_anticlockwise_in_their_own_space(scale):
    points = [(10, 50), (30, 10), (50, 50)]
    front, back = (on_canvas(points, [face], scale=scale) for face in ((0, 1, 2), (0, 2, 1)))
    assert covered(front, cull=True).any()
    assert covered(back).any()
    assert not covered(back, cull=True).any()


@pytest.mark.parametrize("handedness", ["left", "right"])
def test_culling_changes_nothing_on_solids_planes_and_polygons(handedness):
    wall = t.Polygon([(-3, 0, 0), (-2, 0, 0), (-2, 1, 0)])
    shapes = [t.Box(), t.Sphere((2, 0, 0)), t.Cone((0, 1, 0), (0, 2, 1)), t.Plane((0, -2, 0), (0, -1, 0)), wall]
    for side in 7, -7:
        scene = t.Scene(shapes, camera=t.Camera((2, 3, side), (0, 0, 0)), handedness=handedness)
        assert alike(raster(scene, cull=True), raster(scene), 3) > 0.999


def test_a_line_has_one_pixel_for_each_step_along_its_longer_side():
    (x0, y0), (x1, y1) = (5.2, 10.3), (55.7, 31.1)
    expected = np.zeros((64, 64), bool)
    x = np.arange(5, 56)
    expected[(y0 + (x + 0.5 - x0) * (y1 - y0) / (x1 - x0)).astype(int), x] = True
    shallow, steep = (on_canvas(ends, [(0, 1, 1)]) for ends in ([(x0, y0), (x1, y1)], [(y0, x0), (y1, x1)]))
    assert (covered(shallow, size=(64, 64), wireframe=True) == expected).all()
    assert (covered(steep, size=(64, 64), wireframe=True) == expected.T).all()


def test_clipping_adds_no_lines_to_a_wireframe():
    floor = t.Mesh([(-1, -1, -5), (1, -1, -5), (0, -1, 9)], [(0, 1, 2)])
    lines = covered(t.Scene([floor], UNLIT, t.Camera()), size=(100, 100), wireframe=True)
    assert (lines[66:].sum(axis=1) == 2).all()


def test_a_shared_edge_of_a_wireframe_has_one_colour():
    ends = [(-1, -2, 5), (0.7, 2, 9)]
    left = t.Mesh([*ends, (-90, 0, 7)], [(0, 1, 2)], colors="red")
    right = t.Mesh([*ends, (90, 0, 7)], [(1, 0, 2)], colors="blue")
    middle = raster(t.Scene([left, right], UNLIT, t.Camera()), size=(100, 100), wireframe=True).pixels[35:80]
    assert len(np.unique(middle[middle.any(axis=2)], axis=0)) == 1
