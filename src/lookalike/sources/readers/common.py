"""The formats that Pillow decodes as they are: JPEG, PNG, WebP, GIF, BMP and PNM."""

from typing import Any

import numpy as np
from PIL import Image

from lookalike.errors import InputError
from lookalike.sources.readers.jpeg_end import with_end_marker
from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.original import Original
from lookalike.sources.readers.pixels import (
    FOURTEEN_BITS,
    Stored,
    fitted,
    of_samples,
    opened,
    pixel_cost,
    stored,
)
from lookalike.sources.readers.registry import JPEG

# In bytes a pixel: WebP's two canvases and a copy of one; and 16-bit colour beside the 8 bits that Pillow keeps.
_WEBP_COST, _DEEP_COST = 12, 20


def decode(original: Original, part: int, side: int | None) -> Stored:
    try:
        return _decoded(original, side)
    except InputError as error:
        is_cut_short = original.reader is JPEG and "truncated" in str(error)
        if is_cut_short and (whole := with_end_marker(original.read())):
            return _decoded(Original(whole), side)
        raise


def _decoded(original: Original, side: int | None) -> Stored:
    with original.open() as file, opened(file) as image:
        size = image.size
        if side and max(size) >= 2 * side:
            image.draft(None, fitted(size, side))
        share = image.width * image.height / (size[0] * size[1])
        with room_for(size, share * pixel_cost(image) + _decoder_cost(image), side):
            deep_start = _deep_colour_start(image)
            if deep_start is None or not _is_dim(image):
                return stored(image, side, size if share < 1 else None)
        with room_for(size, pixel_cost(image) + _DEEP_COST, side):
            return stored(_with_low_bytes(original, image, deep_start), side)


def _decoder_cost(image: Any) -> float:
    if image.info.get("progressive"):
        # Two bytes for every coefficient, at any scale.
        samples = [across * down for _, across, down, _ in image.layer]
        return float(2 * sum(samples) / max(samples))
    return _WEBP_COST if image.format == "WEBP" else 0


def _deep_colour_start(image: Any) -> int | None:
    """Where the samples start, in a PNG or PNM of which Pillow keeps only the high bytes."""
    for tile in image.tile:
        if tile.args in ("RGB;16B", "RGBA;16B", "LA;16B") or (tile.codec_name, tile.args) == ("ppm", ("RGB", 65535)):
            return int(tile.offset)
    return None


def _is_dim(image: Any) -> bool:
    """Whether it may have 10, 12 or 14 bits in 16."""
    return bool(max(brightest for _, brightest in image.getextrema()[:3]) <= (FOURTEEN_BITS + 1) >> 8)


def _with_low_bytes(original: Original, image: Image.Image, start: int) -> Image.Image:
    import imagecodecs

    if image.format == "PNG":
        samples = imagecodecs.png_decode(original.read())
    else:
        samples = np.frombuffer(original.read(), ">u2", 3 * image.width * image.height, start)
    samples = samples.reshape(image.height, image.width, -1)
    deep = of_samples(samples, {2: "LA", 3: "RGB", 4: "RGBA"}[samples.shape[2]])
    deep.info = {name: value for name, value in image.info.items() if name != "transparency"}
    return deep
