from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tracer
from tests.light2d.reference import random_walls
from tracer import Cancelled, Job, TracerError
from tracer.light2d import Light, Wall, World


def recomputed(world):
    image = world.render()
    assert np.array_equal(image, tracer.render(world.scene))
    return image.stats["lights_recomputed"]


@pytest.mark.parametrize("shadows", ["hard", "soft"])
def test_only_the_lights_that_a_change_touches_are_recomputed(shadows):
    world = World(size=(300, 100), shadows=shadows, ambient="#101830")
    left, right = (world.add(Light((x, 50), 60, source_radius=4)) for x in (60, 240))
    door = world.add(Wall([(80, 30), (80, 70)]))
    assert [recomputed(world), recomputed(world)] == [2, 0]
    right.move(-5, 2)
    assert right.position == (235, 52) and recomputed(world) == 1
    door.points = [(80, 30), (90, 65)]
    assert recomputed(world) == 1
    left.change(color="red", intensity=2, angle=90, direction=10)
    world.change(ambient="navy", background="gray")
    world.add(Wall([(150, 0), (150, 100)]))  # beyond both
    assert recomputed(world) == 0
    door.move(140, 0)
    assert recomputed(world) == 2
    world.remove(door)
    assert recomputed(world) == 1
    world.remove(left)
    assert recomputed(world) == 0 and world.lights == [right]
    world.change(blur=2)
    assert recomputed(world) == 1


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_a_frame_equals_a_fresh_one(seed):
    random = np.random.default_rng(seed)
    world = World(size=(150, 90), walls=list(map(Wall, random_walls(seed, 10, (150, 90)))))

    def any_light():
        return Light(random.uniform(-20, 160, 2), random.uniform(5, 70), random.random(3), source_radius=3, haze=0.1)

    changes = [
        lambda: world.add(any_light()),
        lambda: world.add(world.lights[0].value),
        lambda: world.remove(world.lights[0]) if len(world.lights) > 1 else None,
        lambda: random.choice(world.lights).move(*random.normal(0, 20, 2)),
        lambda: random.choice(world.walls).move(*random.normal(0, 20, 2)),
        lambda: world.change(shadows=str(random.choice(["hard", "soft", "none"])), blur=random.choice([0, 1.5])),
        lambda: world.change(normal_map=random.random((4, 4, 3))),
        lambda: world.render(size=(60, 40)),
    ]
    world.add(any_light())
    for step in range(60):
        random.choice(changes)()
        recomputed(world)
        if step % 7 == 0:  # The light map falls several frames behind the picture.
            assert np.array_equal(world.light_map(), World(world.scene).light_map())


def test_frames_and_scenes_are_not_changed_by_what_comes_later():
    world = World(size=(40, 30), lights=[Light((20, 15), 30)])
    scene, first = world.scene, world.render().pixels
    kept = first.copy()
    world.render().pixels[:] = 0
    assert np.array_equal(world.render(), kept)
    world.lights[0].radius = 5
    world.render()
    assert np.array_equal(first, kept) and scene.lights[0].radius == 30


def test_a_cancelled_frame_leaves_nothing_half_done():
    world = World(size=(96, 80), lights=[Light((40, 40), 90, source_radius=5)], walls=map(Wall, random_walls(0, 9)))
    for change in lambda: None, lambda: world.lights[0].change(color="red"), lambda: world.walls[0].move(3, 3):
        change()
        job = Job()
        job.cancel()
        with pytest.raises(Cancelled):
            world.render(job=job)
        recomputed(world)


def test_threads_share_a_renderer():
    scene = tracer.load("light2d/penumbra")
    renderer = tracer.Renderer(scene)
    orders = [{"size": (200 + 8 * i, 150), "shadows": ("hard", "soft")[i % 2], "threads": 1 + i % 3} for i in range(8)]
    with ThreadPoolExecutor(4) as pool:
        images = list(pool.map(lambda order: renderer.render(**order), orders))
    for image, order in zip(images, orders, strict=True):
        assert np.array_equal(image, tracer.render(scene, **order | {"threads": 1}))


def test_mistakes_are_told_and_change_nothing():
    world = World(size=(20, 20))
    light, gone = world.add(Light((5, 5), 10)), world.add(Light((5, 5), 10))
    world.remove(gone)
    for mistake, message in [
        (lambda: setattr(light, "radius", -1), "radius: expected a number"),
        (lambda: setattr(light, "colour", "red"), "did you mean 'color'"),
        (lambda: gone.move(1, 1), "is not in this world"),
        (lambda: world.remove(light.value), "is not in this world"),
        (lambda: world.add(tracer.PointLight((0, 0, 0))), "expected a tracer.light2d.Light or Wall"),
        (lambda: world.fan((5, 5)), "expected a light"),
        (lambda: world.light_map(int), "dtype: expected"),
        (lambda: world.change(size=(0, 1)), "size: expected"),
        (lambda: World(tracer.Scene()), 'of kind "light2d"'),
    ]:
        with pytest.raises(TracerError, match=message):
            mistake()
    assert [(light.radius, light.position) for light in world.scene.lights] == [(10, (5, 5))]
