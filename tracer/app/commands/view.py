"""Move through a scene in a window, and edit it while you watch."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from tracer.app import flags, process


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [SOURCE] [flags]"
    what = "a file or a bundled scene (default: %(default)s)"
    parser.add_argument("source", nargs="?", default="book/reflections", metavar="SOURCE", help=what)
    flags.add_scene_flags(parser)


def run(arguments: Namespace) -> int:
    from tracer.app.viewer.window import show

    def load() -> Sequence[Any]:
        from tracer.app.source import SourceFrames
        from tracer.formats.load import frame_numbers

        scenes = SourceFrames(arguments)
        with flags.named_as_flags({"frame": arguments.frame}):
            frame_numbers(len(scenes), arguments.frame)
        return scenes

    process.expect_long_run()
    settings = flags.given(arguments, flags.SETTINGS)
    with flags.named_as_flags(settings):
        show(arguments.source, load, settings, frame=arguments.frame or 0)
    return 0
