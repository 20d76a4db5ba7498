"""The Picture: one image from any source, decoded once for every extractor."""

import os
from pathlib import Path

import numpy as np
from PIL import Image

from lookalike.arrays import Array
from lookalike.caching import cached
from lookalike.errors import InputError, UsageError
from lookalike.limits import MAX_PIXELS
from lookalike.sources.ids import ImageId as ImageId
from lookalike.sources.readers.original import Original
from lookalike.sources.readers.original import content_digest as content_digest
from lookalike.sources.readers.pixels import Stored, stored, to_8_bit
from lookalike.sources.readers.registry import PDF, Reader

WORKING_SIDE = 640
"""The longest side of the pixels that extractors see."""

Region = tuple[int, int, int, int]


def pages_of(path: str | Path) -> list[bytes]:
    """The digest of each image in a file. None of them is decoded."""
    original = Original.at(path)
    return [original.page_digest(page) for page in range(1, len(original.parts) + 1)]


class Picture:
    """One image of a file, or pixels in memory, with its id. `matrix` keeps the values of a 2-D integer array."""

    def __init__(
        self, content: bytes | Image.Image | Original, id: ImageId = "", matrix: Array | None = None, page: int = 1
    ) -> None:
        self._source = Original(content) if isinstance(content, bytes) else content
        self._page = page
        self.id = id
        self.matrix = matrix

    @classmethod
    def of_file(cls, path: str | Path, id: ImageId | None = None, page: int = 1) -> "Picture":
        """Check the file now, and decode it when asked. Errors give the reason without the path.

        A large file stays on disk. If it changes before it has been used, that use raises `AccessError`.
        """
        original = Original.at(path)
        if not 1 <= page <= len(original.parts):
            raise InputError(f"there is no page {page}: the file has {len(original.parts):,}")
        return cls(original, os.path.basename(path) if id is None else id, page=page)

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

    @cached
    def content(self) -> bytes | Image.Image | Original:
        """The bytes of a file that is one picture, the pixels of an image in memory, or the file that has this page."""
        if isinstance(self._source, Original) and self.page is None:
            return self._source.read()
        return self._source

    @property
    def reader(self) -> Reader | None:
        """The file's format, by its content; None for pixels in memory."""
        return self._source.reader if isinstance(self._source, Original) else None

    @property
    def length(self) -> int:
        """The file's bytes; 0 for pixels in memory."""
        return self._source.length if isinstance(self._source, Original) else 0

    @property
    def pages(self) -> int:
        """How many images the file has. The frames of an animation, previews and thumbnails do not count."""
        return len(self._source.parts) if isinstance(self._source, Original) else 1

    @property
    def page(self) -> int | None:
        """From 1, in a PDF or in a TIFF of several pages."""
        return self._page if self.reader is PDF or self.pages > 1 else None

    def decode(self, side: int | None = None) -> tuple[Array, tuple[int, int]]:
        """Upright 8-bit grey or sRGB pixels no longer than `side`, and the (width, height) at full size."""
        return (self._stored_working if side == WORKING_SIDE else self._stored(side)).shown()

    def _stored(self, side: int | None) -> Stored:
        if isinstance(self._source, Original):
            return self._source.decode(self._page, side)
        return stored(self._source, side)

    @cached
    def _stored_working(self) -> Stored:
        return self._stored(WORKING_SIDE)

    @cached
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

    @cached
    def grey(self) -> Array:
        return to_grey(self.pixels)

    @cached
    def rgb(self) -> Array:
        return to_rgb(self.pixels)

    @cached
    def digest(self) -> bytes:
        """Of the file's bytes (and the number of a later page), or of the values of an image that has no file."""
        if isinstance(self._source, Original):
            return self._source.page_digest(self._page)
        return content_digest((self.decode()[0] if self.matrix is None else self.matrix).tobytes())

    @cached
    def fingerprint(self) -> bytes:
        """Of the working pixels before orientation and colour profile, so it outlasts an edit of the metadata."""
        if not isinstance(self._source, Original):
            return self.digest
        image, size = self._stored_working[:2]
        return content_digest(b"%d %d " % size + image.tobytes())

    def cropped(self, region: Region) -> "Picture":
        """The part (x, y, width, height), in upright pixels at full size."""
        x, y, width, height = region
        image = self._stored(None).upright()
        full_width, full_height = image.size
        if min(x, y) < 0 or min(width, height) < 1 or x + width > full_width or y + height > full_height:
            raise UsageError(f"the region {x},{y},{width},{height} is not inside the {full_width}×{full_height} query")
        if self.matrix is not None:
            return Picture.of_array(self.matrix[y : y + height, x : x + width], self.id)
        # By way of an array, which leaves the file's orientation and profile behind.
        return Picture(Image.fromarray(np.asarray(image.crop((x, y, x + width, y + height)))), self.id)


def to_rgb(pixels: Array) -> Array:
    return pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)


def to_grey(pixels: Array) -> Array:
    return pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))
