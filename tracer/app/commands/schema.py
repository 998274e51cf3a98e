"""Print the JSON Schema of scene files, for an editor to complete them."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    pass


def run(arguments: Namespace) -> int:
    from tracer.formats.schema import schema_text

    print(schema_text(), end="")
    return 0
