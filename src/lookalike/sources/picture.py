"""The Picture: one image from any source, decoded once for every extractor."""

import hashlib
import os
import stat
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from lookalike.arrays import Array
from lookalike.errors import AccessError, InputError, UsageError
from lookalike.limits import MAX_IMAGE_BYTES, MAX_PIXELS
from lookalike.sources.readers.pixels import normalised, opened, to_8_bit

WORKING_SIDE = 640
"""The longest side of the pixels that extractors see."""

ImageId = str | int
Region = tuple[int, int, int, int]


def content_digest(data: bytes | memoryview) -> bytes:
    return hashlib.sha256(data).digest()[:16]


class Picture:
    """An image's bytes or pixels, with its id. `matrix` keeps the values of a 2-D integer array as given."""

    def __init__(self, content: bytes | Image.Image, id: ImageId = "", matrix: Array | None = None) -> None:
        self.content = content
        self.id = id
        self.matrix = matrix

    @classmethod
    def of_file(cls, path: str | Path, id: ImageId | None = None) -> "Picture":
        """Read the file now, and decode it when asked. Errors give the reason without the path."""
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise InputError("a folder, not an image" if stat.S_ISDIR(status.st_mode) else "not a regular file")
            if status.st_size > MAX_IMAGE_BYTES:
                raise InputError(f"the file is over the limit of {MAX_IMAGE_BYTES >> 30} GB")
            with open(path, "rb", buffering=0) as file:
                return cls(file.readall(), os.path.basename(path) if id is None else id)
        except OSError as error:
            raise AccessError(error.strerror) from error

    @classmethod
    def of_array(cls, array: Array, id: ImageId = "") -> "Picture":
        """From (height, width), or (height, width, channels) with 1 to 4 channels."""
        if array.ndim == 3 and array.shape[2] == 1:
            array = array[..., 0]
        is_image = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
        if not is_image or not array.size or array.dtype.kind not in "buif":
            raise InputError(f"an array of shape {array.shape} and type {array.dtype} is not one image")
        if array.shape[0] * array.shape[1] > MAX_PIXELS:
            raise InputError(f"the array is over the limit of {MAX_PIXELS // 1_000_000} megapixels")
        is_symbols = array.ndim == 2 and array.dtype.kind in "ui"
        return cls(Image.fromarray(to_8_bit(array)), id, array if is_symbols else None)

    def decode(self, side: int | None = None) -> tuple[Array, tuple[int, int]]:
        """Upright 8-bit pixels no longer than `side`, and the (width, height) at full size."""
        if isinstance(self.content, bytes):
            with opened(self.content, reduces=side is not None) as image:
                return normalised(image, side)
        return normalised(self.content, side, own=False)

    @cached_property
    def _working(self) -> tuple[Array, tuple[int, int]]:
        return self.decode(WORKING_SIDE)

    @property
    def pixels(self) -> Array:
        """(height, width) or (height, width, 3) uint8, no longer than `WORKING_SIDE`."""
        return self._working[0]

    @property
    def size(self) -> tuple[int, int]:
        """Upright (width, height) at full size."""
        return self._working[1]

    @cached_property
    def grey(self) -> Array:
        return to_grey(self.pixels)

    @cached_property
    def rgb(self) -> Array:
        return to_rgb(self.pixels)

    @cached_property
    def digest(self) -> bytes:
        """Of the file's bytes, or of the values of an image that has no file."""
        if isinstance(self.content, bytes):
            return content_digest(self.content)
        return content_digest((self.decode()[0] if self.matrix is None else self.matrix).tobytes())

    def cropped(self, region: Region) -> "Picture":
        """The part (x, y, width, height), in upright pixels at full size."""
        x, y, width, height = region
        full_width, full_height = self.size
        if min(x, y) < 0 or min(width, height) < 1 or x + width > full_width or y + height > full_height:
            raise UsageError(f"the region {x},{y},{width},{height} is not inside the {full_width}×{full_height} query")
        if self.matrix is not None:
            return Picture.of_array(self.matrix[y : y + height, x : x + width], self.id)
        return Picture(Image.fromarray(self.decode()[0][y : y + height, x : x + width]), self.id)


def to_rgb(pixels: Array) -> Array:
    return pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)


def to_grey(pixels: Array) -> Array:
    return pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))
