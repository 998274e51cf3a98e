"""Pictures that come in: textures, backgrounds, and images to compare."""

import os
import warnings
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from tracer.errors import TracerError, shown, within
from tracer.files import input_file
from tracer.image.color import unit_range

MOST_PIXELS = 16384 * 8192
_READ_FORMATS = "PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "TGA", "DDS", "AVIF"  # none runs another program


def read_picture(source: Any, mode: str = "RGB") -> NDArray[np.uint8]:
    """Height × width × channels bytes, from a path, an open file, a Pillow image, an Image or an array."""
    if isinstance(source, np.ndarray) and source.dtype == np.uint8 and source.shape[2:] == (len(mode),):
        _check_size(source.shape[1], source.shape[0])
        return source
    import PIL.Image

    if isinstance(source, str | os.PathLike):
        path = input_file(source)
        with within(file=source):
            return _decoded(path, mode)
    if hasattr(source, "read"):
        return _decoded(source, mode)
    return _converted(source if isinstance(source, PIL.Image.Image) else PIL.Image.fromarray(_bytes(source)), mode)


def _decoded(file: "os.PathLike[str] | IO[bytes]", mode: str) -> NDArray[np.uint8]:
    import PIL.Image

    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(file, formats=_READ_FORMATS) as picture:
            return _converted(picture, mode)
    except TracerError:
        raise
    except PIL.Image.DecompressionBombError:  # Pillow's own limit is above ours.
        raise TracerError(f"is past {MOST_PIXELS:,} pixels; resize it") from None
    except (OSError, SyntaxError, ValueError) as error:
        reason = "its format is unknown" if isinstance(error, PIL.UnidentifiedImageError) else error
        raise TracerError(f"can't be read as a picture ({reason}); save it again as PNG or JPEG") from None


def _converted(picture: Any, mode: str) -> NDArray[np.uint8]:
    _check_size(*picture.size)
    if picture.mode.startswith("I"):  # Pillow's convert would clip 16-bit grey, not scale it.
        return read_picture(np.asarray(picture).clip(0, 65535) / 65535, mode)
    return np.asarray(picture.convert(mode))


def _bytes(source: Any) -> NDArray[np.uint8]:
    try:
        values = np.asarray(source)
    except ValueError:
        values = np.asarray(None)
    if values.dtype.kind not in "fiub" or values.ndim < 2 or values.shape[2:] not in ((), (3,), (4,)):
        raise TracerError(f"expected a picture: a file's name, or a height × width × 3 array, not {shown(source)}")
    _check_size(values.shape[1], values.shape[0])
    return np.rint(unit_range(values) * 255).astype(np.uint8)


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MOST_PIXELS:
        raise TracerError(f"a picture of {width}×{height} is empty or past {MOST_PIXELS:,} pixels; resize it")
