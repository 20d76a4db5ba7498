"""How an image file was saved, and above all how a JPEG was compressed."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, JpegImagePlugin

from lookalike.arrays import Array
from lookalike.sources.readers.pixels import opened


class Header(NamedTuple):
    """`coarseness` is the mean step of the brightness table: about 12 at quality 90, and 1 for other formats."""

    coarseness: float = 1.0
    has_exif: bool = False
    has_more_frames: bool = False


def header(data: bytes) -> Header:
    with opened(data) as image:
        steps = getattr(image, "quantization", {}).get(0, 1)
        # The further frames of a camera's JPEG are previews and depth maps.
        has_more_frames = image.format != "MPO" and getattr(image, "is_animated", False)
        return Header(max(1.0, float(np.mean(steps))), "exif" in image.info, has_more_frames)


def saved_like(pixels: Array, jpeg: bytes) -> bytes:
    """The pixels, compressed with that file's settings."""
    with opened(jpeg) as image:
        assert isinstance(image, JpegImagePlugin.JpegImageFile)
        saved = io.BytesIO()
        sampling = JpegImagePlugin.get_sampling(image)
        Image.fromarray(pixels).save(saved, "JPEG", qtables=image.quantization, subsampling=sampling)
    return saved.getvalue()
