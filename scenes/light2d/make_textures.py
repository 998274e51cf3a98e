"""Writes the textures of bricks.toml beside this script: python scenes/light2d/make_textures.py"""

from pathlib import Path

import numpy as np
import PIL.Image

SIZE, BRICK = (200, 120), (50, 24)  # The picture tiles: rows are shifted, but each wraps round.
MORTAR, BEVEL, DEPTH = 1.0, 3.5, 2.5


def noise(random, grain):
    """Smooth, tiling, and with a standard deviation of 1."""
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(SIZE[0]), np.fft.fftfreq(SIZE[1])))
    field = np.fft.ifft2(np.fft.fft2(random.normal(size=SIZE[::-1])) * np.exp(-((frequency * grain) ** 2))).real
    return field / field.std()


def bricks():
    """Colours, and normals whose green points up the picture. Both are from 0 to 1."""
    random = np.random.default_rng(7)
    y, x = np.indices(SIZE[::-1]) + 0.5
    row = (y // BRICK[1]).astype(int)
    x = (x + 25 + 20 * row) % SIZE[0]
    column = (x // BRICK[0]).astype(int)
    to_edge = np.minimum(*(side / 2 - abs(place % side - side / 2) for place, side in zip((x, y), BRICK, strict=True)))
    rise = np.clip((to_edge - MORTAR + 0.2 * noise(random, 8)) / BEVEL, 0, 1)

    height = DEPTH * np.sin(rise * np.pi / 2) + 0.05 * noise(random, 5) + 0.15 * noise(random, 20)
    down, across = ((np.roll(height, -1, axis) - np.roll(height, 1, axis)) / 2 for axis in (0, 1))
    normals = np.dstack([-across, down, np.ones_like(height)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)

    clays = np.array([0.78, 0.58, 0.5]) * random.uniform(0.8, 1.1, (row.max() + 1, column.max() + 1, 1))
    colors = np.where(rise[..., None] > 0, clays[row, column], 0.42) * (1 + 0.03 * noise(random, 4))[..., None]
    return colors, normals / 2 + 0.5


if __name__ == "__main__":
    for name, values in zip(("bricks.png", "bricks-normals.png"), bricks(), strict=True):
        picture = PIL.Image.fromarray(np.rint(values.clip(0, 1) * 255).astype(np.uint8))
        picture.save(Path(__file__).with_name(name), optimize=True)
