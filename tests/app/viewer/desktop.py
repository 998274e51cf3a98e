"""The whole viewer in a real window: Xvfb for a screen, xdotool for hands. Use it through the `view` fixture."""

import os
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageGrab

ROOT = Path(__file__).parents[3]
TOOLS = "Xvfb", "xdotool"
PATIENCE = 240  # seconds: enough to compile the kernels on a busy machine
BUTTONS = {"left": 1, "middle": 2, "right": 3}


@contextmanager
def virtual_screen(*options, size=(1600, 1000)):
    """Gives the name of a new X display."""
    reading, writing = os.pipe()
    screen = "-screen", "0", "{}x{}x24".format(*size)
    command = ["Xvfb", "-displayfd", str(writing), "-nolisten", "tcp", "-noreset", *screen, *options]
    with subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        try:
            os.close(writing)
            with os.fdopen(reading) as pipe:  # Xvfb writes its number once it is ready.
                number = pipe.readline().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


class Viewer:
    """`python viewer.py ARGUMENTS`, running in `folder`. Points are in the window's pixels, from its top left."""

    def __init__(self, display, folder, *arguments, **environment):
        self.display, self.folder = display, folder
        self.environment = os.environ | {"DISPLAY": display} | environment
        self._out, self._errors = folder / ".stdout", folder / ".stderr"
        command = [sys.executable, ROOT / "viewer.py", *map(str, arguments)]
        with self._out.open("w") as out, self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=self.environment,
                stdout=out,
                stderr=errors,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's background job ignores it.
            )

    def find_window(self):
        search = "search", "--onlyvisible", "--name", "tracer"
        self.window = self.wait_for(lambda: self.xdotool(*search, check=False), "a window").split()[0]
        self.xdotool("windowfocus", "--sync", self.window)
        self.move((1, 1))

    def close(self):
        self.process.kill()
        self.process.wait()

    def xdotool(self, *words, check=True):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=check).stdout.strip()

    def wait_for(self, condition, what="the condition"):
        """Gives the first true value of `condition()`."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert self.process.poll() is None, f"the viewer ended while waiting for {what}:\n{self.errors()}"
            assert time.monotonic() < deadline, f"waited in vain for {what}:\n{self.errors()}"
            time.sleep(0.03)
        return value

    def output(self):
        return self._out.read_text()

    def errors(self):
        return self._errors.read_text()

    def title(self):
        return self.xdotool("getwindowname", self.window)

    def wait_until_loaded(self):
        """Keys for the scene's controls count from here on."""
        self.wait_for(lambda: not self.title().endswith("..."), "the first picture")

    def key(self, *names):
        """Taps keys, by their X names: "w", "Left", "period"."""
        self.xdotool("key", *names)

    @contextmanager
    def holding(self, name):
        self.xdotool("keydown", name)
        try:
            yield
        finally:
            self.xdotool("keyup", name)

    def move(self, point):
        self.xdotool("mousemove", "--window", self.window, *point)

    def click(self, point, button="left", times=1):
        self.move(point)
        self.xdotool("click", "--repeat", times, "--delay", 1, BUTTONS[button])

    def scroll(self, steps):
        self.xdotool("click", "--repeat", abs(steps), "--delay", 1, 4 if steps > 0 else 5)

    def drag(self, start, end, button="left"):
        self.move(start)
        self.xdotool("mousedown", BUTTONS[button])
        self.move(end)
        self.xdotool("mouseup", BUTTONS[button])

    def printed(self):
        """Presses C, and parses the TOML that is printed. Every earlier event has been handled by then."""
        before = len(self.output())
        self.key("c")
        self.wait_for(lambda: self.output()[before:].endswith("\n\n"), "TOML")
        return tomllib.loads(self.output()[before:])

    def screenshot(self):
        lines = self.xdotool("getwindowgeometry", "--shell", self.window).split()
        box = {name: int(value) for name, value in (line.split("=") for line in lines)}
        corners = box["X"], box["Y"], box["X"] + box["WIDTH"], box["Y"] + box["HEIGHT"]
        return np.asarray(PIL.ImageGrab.grab(corners, xdisplay=self.display))

    def wait_for_picture(self, expected):
        """Until the window shows exactly this. Hide the overlay first, with H."""
        try:
            self.wait_for(lambda: np.array_equal(self.screenshot(), expected), "the expected picture")
        except AssertionError as error:
            PIL.Image.fromarray(np.asarray(expected)).save(self.folder / "expected.png")
            PIL.ImageGrab.grab(xdisplay=self.display).save(self.folder / "actual.png")
            error.add_note(f"see expected.png and actual.png in {self.folder}")
            raise
