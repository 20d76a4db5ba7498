"""Small pictures for the page and the reports. They are made from pixels alone, so they carry no EXIF."""

import base64
import io
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from lookalike.arrays import Array
from lookalike.caching import BoundedCache
from lookalike.limits import MAX_PREVIEW_BYTES
from lookalike.sources.picture import Picture

_CRISP_SIDE = 128
OUTLINE_COLOUR = "#f26b1d"
_FAR = 10_000
# The longest side that the page asks for.
_PREVIEW_SIDE = 1024
_QUALITY, _PREVIEW_QUALITY = 80, 92

Outline = Sequence[Sequence[float]] | None


class Thumbnail(NamedTuple):
    """`full_size` is the upright (width, height) of the image itself."""

    content: bytes
    media_type: str
    full_size: tuple[int, int]


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def thumbnail(picture: Picture, side: int, outline: Outline = None) -> Thumbnail:
    """No longer than `side`. `outline` is a polygon to draw, in pixels at full size."""
    return _drawn(*picture.decode(side), side, outline)


class Thumbnails:
    """Makes thumbnails from a kept preview of each file, so that an original is decoded once for all sizes."""

    def __init__(self, most_bytes: int = MAX_PREVIEW_BYTES) -> None:
        self._previews = BoundedCache[Thumbnail](most_bytes, lambda preview: len(preview.content))

    def of(self, picture: Picture, side: int, outline: Outline = None) -> Thumbnail:
        if not picture.length:
            return thumbnail(picture, side, outline)
        preview_side = _PREVIEW_SIDE * math.ceil(side / _PREVIEW_SIDE)
        preview = self._previews.get((picture.digest, preview_side), lambda: _preview(picture, preview_side))
        return _drawn(Picture(preview.content).decode(side)[0], preview.full_size, side, outline)


def _preview(picture: Picture, side: int) -> Thumbnail:
    pixels, size = picture.decode(side)
    return _saved(Image.fromarray(pixels), size, _PREVIEW_QUALITY)


def _drawn(pixels: Array, size: tuple[int, int], side: int, outline: Outline) -> Thumbnail:
    image = Image.fromarray(pixels)
    if max(size) <= _CRISP_SIDE:
        # A browser would blur the cells as it enlarged them.
        zoom = side // max(image.size)
        image = image.resize((image.width * zoom, image.height * zoom), Image.Resampling.NEAREST)
    if outline:
        corners = (np.array([*outline, *outline[:2]]) * image.size / size).clip(-_FAR, _FAR)
        image = image.convert("RGB")
        ImageDraw.Draw(image).line(corners.ravel().tolist(), OUTLINE_COLOUR, max(2, side // 50), "curve")
    return _saved(image, size, _QUALITY)


def _saved(image: Image.Image, size: tuple[int, int], quality: int) -> Thumbnail:
    file, format = io.BytesIO(), "png" if max(size) <= _CRISP_SIDE else "jpeg"
    image.save(file, format, quality=quality)
    return Thumbnail(file.getvalue(), f"image/{format}", size)
