"""Colours as users write them, and the sRGB curve."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracer.errors import TracerError, shown, suggestion

RGB = tuple[float, float, float]
_EXPECTED = 'expected a colour: a name such as "red", hex such as "#ff0000", or three numbers from 0 to 1 or 255'


def to_rgb(color: Any) -> RGB:
    """One colour, from 0 to 1."""
    if isinstance(color, str):
        return _named(color)
    if isinstance(color, list | tuple) and len(color) == 3 and all(type(c) in (int, float) for c in color):
        if not all(0 <= c <= 255 for c in color):
            raise TracerError(f"{_EXPECTED}, not {shown(color)}")
        full = 255 if max(color) > 1 else 1
        return color[0] / full, color[1] / full, color[2] / full
    values = _numbers(color)
    if values.shape != (3,):
        raise TracerError(f"{_EXPECTED}, not {shown(color)}")
    return to_rgb((values / 255 if values.dtype == np.uint8 else values).tolist())


def to_rgb_array(colors: Any) -> NDArray[np.float32]:
    """N colours as N×3, from 0 to 1. The whole array is on one scale. A fourth column (alpha) is dropped."""
    listed = isinstance(colors, list | tuple) or (isinstance(colors, np.ndarray) and colors.dtype.kind in "UO")
    if isinstance(colors, str) or (listed and any(isinstance(color, str) for color in colors)):
        return np.array([to_rgb(color) for color in ([colors] if isinstance(colors, str) else colors)], np.float32)
    values = _numbers(colors)
    if not values.size:
        return np.empty((0, 3), np.float32)
    if values.ndim not in (1, 2) or values.shape[-1] not in (3, 4):
        raise TracerError(f"expected rows of red, green and blue, not an array of shape {values.shape}")
    return unit_range(np.atleast_2d(values)[:, :3])


def unit_range(values: NDArray[Any]) -> NDArray[np.float32]:
    """Channels from 0 to 1. They were from 0 to 255 if their type is uint8 or one exceeds 1."""
    if not 0 <= values.min() <= values.max() <= 255:
        raise TracerError("expected colour values from 0 to 1, or from 0 to 255")
    return np.divide(values, 255 if values.dtype == np.uint8 or values.max() > 1 else 1, dtype=np.float32)


def _numbers(colors: Any) -> NDArray[Any]:
    try:
        values = np.asarray(colors)
    except ValueError:
        values = np.asarray(None)
    if values.dtype.kind not in "fiu":
        raise TracerError(f"{_EXPECTED}, not {shown(colors)}")
    return values


def _named(name: str) -> RGB:
    from PIL import ImageColor

    try:
        channels = ImageColor.getrgb(name.strip())
    except ValueError:
        remedy = suggestion(name, ImageColor.colormap)
        problem = f"{shown(name)} is not a colour; {remedy}" if "?" in remedy else f"{_EXPECTED}, not {shown(name)}"
        raise TracerError(problem) from None
    if channels[3:] not in ((), (255,)) or max(channels) > 255:
        raise TracerError(f"{_EXPECTED}, with no alpha, not {shown(name)}")
    return channels[0] / 255, channels[1] / 255, channels[2] / 255


def to_linear(srgb: Any) -> NDArray[np.float32]:
    """The light that sRGB values from 0 to 1 stand for."""
    srgb = np.asarray(srgb, np.float32)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: Any) -> NDArray[np.float32]:
    linear = np.asarray(linear, np.float32)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * np.abs(linear) ** (1 / 2.4) - 0.055)
