"""Keeping outputs off inputs, and off each other."""

import os
from collections.abc import Hashable, Iterable
from pathlib import Path

from tracer.errors import TracerError


def check_apart(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuses an output that is, under any name, an input or another output."""
    taken = dict.fromkeys(map(_identity, inputs), "is also an input, which would be lost")
    for path in outputs:
        if (identity := _identity(path)) in taken:
            raise TracerError(f"{taken[identity]}; choose another name", file=str(path))
        taken[identity] = "is named for two outputs"


def _identity(path: Path) -> Hashable:
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino
