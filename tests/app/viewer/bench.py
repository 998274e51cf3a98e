"""The viewer without a window, on a clock that the test moves."""

import threading
import time

from tests.app.viewer.desktop import PATIENCE
from tracer.app.viewer.inputs import Inputs
from tracer.app.viewer.session import Session


class Bench:
    def __init__(self, load, size=(48, 32), source="scene.toml", frame=0):
        self.now = 0.0
        self.session = Session(source, load, {}, frame)
        self.inputs, self.readout = Inputs(self.session), self.session.readout
        self._woken = threading.Event()
        self.session.clock, self.session.wake, self.session.window_size = lambda: self.now, self._woken.set, size

    def until(self, condition, step=0.02):
        deadline = time.monotonic() + PATIENCE
        while True:
            self._woken.clear()
            self.inputs.update()
            if condition():
                return
            assert time.monotonic() < deadline
            self._woken.wait(0.002)
            self.now += step

    def at_rest(self):
        """Gives the finished picture, once nothing else is due."""
        session = self.session
        self.until(lambda: session.is_at_rest)
        return session.picture.image

    def tap(self, *keys):
        for key in keys:
            self.inputs.press_key(key)
            self.inputs.release_key(key)

    def reloading(self, change):
        before = self.session.controls
        change()
        self.until(lambda: self.session.controls is not before)
        return self.at_rest()
