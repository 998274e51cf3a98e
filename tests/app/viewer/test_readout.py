import numpy as np

import tracer as t
from tracer.app.viewer.painter import Picture
from tracer.app.viewer.readout import Readout

IMAGE = t.Image(np.zeros((3, 4, 3), np.uint8), stats={"render_seconds": 0.01, "eye_rays": 20_000, "eye_hits": 7})
DRAFT, FINISHED = Picture(IMAGE, 0.5, False), Picture(IMAGE, 1.0, True)


def test_a_movement_counts_the_frames_shown_and_a_pause_is_not_a_slow_frame():
    readout = Readout()
    for frame in range(30):
        readout.count(DRAFT, frame / 25, is_moving=True)
    assert readout.speed == "25 frames/s, 2 M rays/s, 4×3, draft at 50%"
    readout.count(DRAFT, 9.0, is_moving=True)
    assert readout.speed.startswith("100 frames/s")


def test_a_finished_picture_is_never_called_a_draft():
    readout = Readout()
    readout.count(DRAFT, 0.0, is_moving=True)
    readout.count(FINISHED, 0.02, is_moving=True)
    assert readout.speed.endswith("full quality")
