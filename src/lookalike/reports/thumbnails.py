"""Small pictures for the page and the reports. They are made from pixels alone, so they carry no EXIF."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from lookalike.sources.picture import Picture

_CRISP_SIDE = 128
_OUTLINE_COLOUR = "#f26b1d"
_FAR = 10_000


class Thumbnail(NamedTuple):
    """`full_size` is the upright (width, height) of the image itself."""

    content: bytes
    media_type: str
    full_size: tuple[int, int]


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def thumbnail(picture: Picture, side: int, outline: Sequence[Sequence[float]] | None = None) -> Thumbnail:
    """No longer than `side`. `outline` is a polygon to draw, in pixels at full size."""
    pixels, size = picture.decode(side)
    image, is_tiny = Image.fromarray(pixels), max(size) <= _CRISP_SIDE
    if is_tiny:
        # A browser would blur the cells as it enlarged them.
        zoom = side // max(image.size)
        image = image.resize((image.width * zoom, image.height * zoom), Image.Resampling.NEAREST)
    if outline:
        corners = (np.array([*outline, *outline[:2]]) * image.size / size).clip(-_FAR, _FAR)
        image = image.convert("RGB")
        ImageDraw.Draw(image).line(corners.ravel().tolist(), _OUTLINE_COLOUR, max(2, side // 50), "curve")
    file, format = io.BytesIO(), "png" if is_tiny else "jpeg"
    image.save(file, format, quality=80)
    return Thumbnail(file.getvalue(), f"image/{format}", size)
