"""The built-in wall textures: square pictures that repeat without a seam."""

import functools

import numpy as np
from numpy.typing import NDArray

_SIDE = 128
Colour = tuple[int, int, int]


def _masonry(rows: int, columns: int, stagger: float, face: Colour, joint: Colour) -> NDArray[np.uint8]:
    """Blocks of slightly different shades, bevelled as if lit from the upper left."""
    height, width = _SIDE // rows, _SIDE // columns
    y, x = np.indices((_SIDE, _SIDE))
    row, down = np.divmod(y, height)
    column, across = np.divmod((x + row % 2 * int(stagger * width)) % _SIDE, width)
    shade = 0.82 + 0.28 * ((row * 0.41 + (column + row * columns) ** 2 * 0.618) % 1)
    shade[(down == 1) | (across == 1)] *= 1.14
    shade[(down == height - 2) | (across == width - 2)] *= 0.78
    in_joint = (down % (height - 1) == 0) | (across % (width - 1) == 0)
    return np.where(in_joint[..., None], joint, shade[..., None] * face).clip(0, 255).astype(np.uint8)


def _checker() -> NDArray[np.uint8]:
    return np.array([(255, 255, 255), (90, 90, 90)], np.uint8)[np.indices((4, 4)).sum(axis=0) % 2]


PATTERNS = {
    "brick": lambda: _masonry(8, 4, 0.5, face=(205, 98, 70), joint=(196, 186, 170)),
    "stone": lambda: _masonry(4, 2, 0.5, face=(196, 198, 204), joint=(92, 92, 100)),
    "tile": lambda: _masonry(4, 4, 0.0, face=(235, 235, 235), joint=(130, 130, 130)),
    "wood": lambda: _masonry(1, 8, 0.0, face=(196, 140, 82), joint=(96, 62, 34)),
    "checker": _checker,
}


@functools.cache
def pattern(name: str) -> NDArray[np.uint8]:
    return PATTERNS[name]()
