"""Writing 16 colours at a time into a frame of bytes."""

from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types

from tracer.compute.functions import clamp
from tracer.compute.jit import inline
from tracer.compute.lanes import I32, INT, WIDTH, Float, Int, Lanes, define, stub, to_int
from tracer.compute.memory import copy
from tracer.compute.tables import BYTE, U8, Int64, Record, Table, TableType, address, local
from tracer.compute.vec3 import Vec3, vec3


class Frame(Record):
    pixels: Table[U8]
    width: Int64
    height: Int64
    channels: Int64


def new_frame(size: tuple[int, int], channels: int = 3) -> Frame:
    """An uninitialised RGB or RGBA frame. `frame.pixels.array` is its height × width × channels array."""
    width, height = size
    pixels: Table[U8] = Table(U8, np.empty((height, width, channels), np.uint8))
    return Frame(pixels=pixels, width=width, height=height, channels=channels)


class _Bytes(Record):
    rgb: Annotated[Table[U8], 3 * WIDTH]
    rgba: Annotated[Table[U8], 4 * WIDTH]


def _spiller(channels: int) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
        kept = [4 * lane + channel for lane in range(WIDTH) for channel in range(channels)]
        raw = builder.bitcast(values[1], ir.VectorType(BYTE, 4 * WIDTH))
        raw = builder.shuffle_vector(raw, raw, ir.VectorType(I32, len(kept))(kept))
        start = address(context, builder, values[0], signature.args[0], ir.IntType(64)(0), len(kept))
        builder.store(raw, builder.bitcast(start, raw.type.as_pointer()), align=1)
        return context.get_dummy_value()

    target = stub("spill", f"Writes the low {channels} bytes of each lane, one after another.")
    define(target, lambda table, lanes: lanes == INT and types.none, emit, (TableType, Lanes))
    return target


_spill_rgb, _spill_rgba = _spiller(3), _spiller(4)


@inline
def _level(value: Float) -> Int:
    return to_int(clamp(value * 255.0 + 0.5, 0.0, 255.0))


@inline
def pack(color: Vec3, alpha: Float) -> Int:
    """Colours from 0 to 1 as RGBA bytes, red lowest: the one place where they are clamped and rounded."""
    return _level(color.x) | _level(color.y) << 8 | _level(color.z) << 16 | _level(alpha) << 24


@inline
def unpack(rgba: Int) -> Vec3:
    """Levels from 0 to 255."""
    return vec3(rgba & 255, rgba >> 8 & 255, rgba >> 16 & 255)


@inline
def write_block(frame: Frame, x: int, y: int, across: int, rgba: Int) -> None:
    """Writes 16 packed pixels, in rows of `across`, from (x, y) on. What falls past the frame's edge is dropped."""
    spilt, pixels, width = local(_Bytes), frame.pixels, frame.width
    rows = WIDTH // across
    _spill_rgb(spilt.rgb, rgba)
    if frame.channels == 3 and x + across <= width and y + rows <= frame.height:
        for row in range(rows):  # Sizes that are constant become plain stores.
            copy(pixels, 3 * ((y + row) * width + x), spilt.rgb, 3 * across * row, 3 * across)
    elif x < width:
        _spill_rgba(spilt.rgba, rgba)
        channels = frame.channels
        source = spilt.rgb if channels == 3 else spilt.rgba
        for row in range(min(rows, frame.height - y)):
            start = channels * ((y + row) * width + x)
            copy(pixels, start, source, channels * across * row, channels * min(across, width - x))


@inline
def write_pixel(frame: Frame, x: int, y: int, rgba: int) -> None:
    for channel in range(frame.channels):
        frame.pixels[frame.channels * (y * frame.width + x) + channel] = rgba >> 8 * channel
