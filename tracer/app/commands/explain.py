"""Print the tree of rays that gives one pixel its colour."""

from argparse import ArgumentParser, Namespace

from tracer.app import flags


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s SCENE X Y [flags]"
    parser.add_argument("source", metavar="SCENE", help="a file or a bundled scene")
    parser.add_argument("x", type=int, metavar="X", help="the pixel's column, from 0 at the left")
    parser.add_argument("y", type=int, metavar="Y", help="the pixel's row, from 0 at the top")
    flags.add_scene_flags(parser)


def run(arguments: Namespace) -> int:
    from tracer.app.source import load_scene, settings_for
    from tracer.renderer import Renderer

    scene = load_scene(arguments)
    print(Renderer(scene, **settings_for(scene, arguments)).explain(arguments.x, arguments.y))
    return 0
