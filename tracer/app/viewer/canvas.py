"""The picture on the screen: one texture, updated in place."""

import ctypes

import numpy as np
from numpy.typing import NDArray
from pyglet import gl

_CHECKER_PIXELS = 8
_CHECKER_GREYS = np.array((102, 153), np.uint8)


def _over_checkers(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    import PIL.Image

    rows, columns = ((np.arange(side) // _CHECKER_PIXELS % 2).astype(np.uint8) for side in pixels.shape[:2])
    board = PIL.Image.fromarray(_CHECKER_GREYS[rows[:, None] ^ columns]).convert("RGB")
    picture = PIL.Image.fromarray(pixels)
    board.paste(picture, mask=picture)
    return np.asarray(board)


class Canvas:
    def __init__(self) -> None:
        self._texture, self._framebuffer = gl.GLuint(), gl.GLuint()
        gl.glGenTextures(1, ctypes.byref(self._texture))
        gl.glGenFramebuffers(1, ctypes.byref(self._framebuffer))
        self._size = (0, 0)

    def upload(self, pixels: NDArray[np.uint8]) -> None:
        pixels = np.ascontiguousarray(_over_checkers(pixels) if pixels.shape[2] == 4 else pixels)
        size = pixels.shape[1], pixels.shape[0]
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        if size != self._size:
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *size, 0, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, None)
            self._size = size
        gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, *size, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)

    def draw(self, left: int, bottom: int, width: int, height: int) -> None:
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._framebuffer)
        gl.glFramebufferTexture2D(gl.GL_READ_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, self._texture, 0)
        target = left, bottom + height, left + width, bottom  # upside down, as OpenGL's rows run upward
        smoothing = gl.GL_NEAREST if self._size == (width, height) else gl.GL_LINEAR
        gl.glBlitFramebuffer(0, 0, *self._size, *target, gl.GL_COLOR_BUFFER_BIT, smoothing)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, 0)
