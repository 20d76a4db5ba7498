"""JPEG XL. imagecodecs gives the pixels; the libjxl inside it is asked for what imagecodecs leaves out."""

import ctypes
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import imagecodecs
import numpy as np

from lookalike.arrays import Array
from lookalike.sources.readers.boxes import boxes
from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.original import Original
from lookalike.sources.readers.pixels import Stored, of_samples, stored

# libjxl works in floats, and a lossless file needs whole planes of integers as well. In bytes a pixel.
_COST = 18
_SIGNATURE = b"\xff\x0a"
_SHAPES = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_MODES = {1: "L", 2: "LA", 3: "RGB"}
# From libjxl's decode.h, codestream_header.h and types.h.
_COLOUR_ENCODING, _FULL_IMAGE, _NEEDS_BUFFER = 0x100, 0x1000, 5
_OF_THE_PIXELS, _BLACK_CHANNEL, _UINT8 = 1, 4, 2


def decode(original: Original, part: int, side: int | None) -> Stored:
    data = original.read()
    with room_for(_size(data), _COST, side, len(data)):
        samples = np.atleast_3d(imagecodecs.jpegxl_decode(data, index=0, numthreads=1))
        profile = _profile(data) if _libjxl() else None
        if profile and profile[16:20] == b"CMYK":
            image = of_samples(_inks(data, samples.shape[:2]), "CMYK")
        else:
            image = of_samples(samples, _MODES.get(samples.shape[2], "RGBA"))
        image.info["icc_profile"] = profile
        return stored(image, side)


def _size(data: bytes) -> tuple[int, int]:
    """The size that the codestream starts with, which bounds the memory before anything is decoded."""
    start = data[:16]
    if not data.startswith(_SIGNATURE):
        skipped = {b"jxlc": 0, b"jxlp": 4}
        start = b"".join(content[skipped[kind] :][:16] for kind, content in boxes(memoryview(data)) if kind in skipped)
    if not start.startswith(_SIGNATURE):
        raise ValueError("it has no codestream")
    bits = int.from_bytes(start[2:16], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def length() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height = length()
    if shape := take(3):
        across, down = _SHAPES[shape - 1]
        return height * across // down, height
    return length(), height


@cache
def _libjxl() -> Any:
    """None where its functions are not exported, as in a static build."""
    library = ctypes.CDLL(importlib.import_module("imagecodecs._jpegxl").__file__)
    if not hasattr(library, "JxlDecoderCreate"):
        return None
    library.JxlDecoderCreate.restype = ctypes.c_void_p
    return library


@contextmanager
def _decoder(data: bytes, events: int) -> Iterator[tuple[Any, ctypes.c_void_p]]:
    library = _libjxl()
    decoder = ctypes.c_void_p(library.JxlDecoderCreate(None))
    try:
        library.JxlDecoderSubscribeEvents(decoder, events)
        library.JxlDecoderSetInput(decoder, data, ctypes.c_size_t(len(data)))
        yield library, decoder
    finally:
        library.JxlDecoderDestroy(decoder)


def _profile(data: bytes) -> bytes | None:
    with _decoder(data, _COLOUR_ENCODING) as (library, decoder):
        length = ctypes.c_size_t()
        if library.JxlDecoderProcessInput(decoder) != _COLOUR_ENCODING:
            return None
        if library.JxlDecoderGetICCProfileSize(decoder, _OF_THE_PIXELS, ctypes.byref(length)):
            return None
        profile = ctypes.create_string_buffer(length.value)
        library.JxlDecoderGetColorAsICCProfile(decoder, _OF_THE_PIXELS, profile, length)
        return profile.raw


class _PixelFormat(ctypes.Structure):
    _fields_ = (
        ("channels", ctypes.c_uint32),
        ("type", ctypes.c_int),
        ("endianness", ctypes.c_int),
        ("alignment", ctypes.c_size_t),
    )


def _inks(data: bytes, shape: tuple[int, ...]) -> Array:
    """Black is an extra channel, and all four inks are stored as the light that they leave."""
    colours, black = np.empty((*shape, 3), np.uint8), np.full(shape, 255, np.uint8)

    def buffer(array: Array) -> tuple[Any, ...]:
        layout = _PixelFormat(array.size // black.size, _UINT8, 0, 0)
        return ctypes.byref(layout), ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.size)

    with _decoder(data, _FULL_IMAGE) as (library, decoder):
        if library.JxlDecoderProcessInput(decoder) == _NEEDS_BUFFER:
            library.JxlDecoderSetImageOutBuffer(decoder, *buffer(colours))
        # A channel's description starts with its type, and is far shorter than this.
        channel, description = 0, (ctypes.c_int * 64)()
        while not library.JxlDecoderGetExtraChannelInfo(decoder, ctypes.c_size_t(channel), description):
            if description[0] == _BLACK_CHANNEL:
                library.JxlDecoderSetExtraChannelBuffer(decoder, *buffer(black), channel)
            channel += 1
        if library.JxlDecoderProcessInput(decoder) != _FULL_IMAGE:
            raise ValueError("its inks cannot be decoded")
    return 255 - np.dstack([colours, black])
