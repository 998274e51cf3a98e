"""What an output's name says about a film."""

import re
from pathlib import Path

NUMBER = re.compile(r"%\d{0,2}d(?![a-zA-Z])|##+")  # frame-%04d.png or frame-####.png, but not my%20dog.png
# Films in one file, by their ending: a function that checks the request, then gives a generator to send frames to.
WRITERS = {
    ".gif": "tracer.film.gif:gif_writer",
    ".mp4": "tracer.film.mp4:mp4_writer",
}


def is_numbered(path: Path) -> bool:
    return NUMBER.search(path.name) is not None


def can_hold_a_film(path: Path) -> bool:
    return is_numbered(path) or path.suffix.lower() in WRITERS


def names_a_film(paths: list[Path]) -> bool:
    """A GIF can also be a still, which it is beside other stills."""
    gifs = [path.suffix.lower() == ".gif" for path in paths]
    return any(can_hold_a_film(path) and (all(gifs) or not gif) for path, gif in zip(paths, gifs, strict=True))
