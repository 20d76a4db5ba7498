"""How a JPEG file was compressed."""

import io

import numpy as np
from PIL import Image, JpegImagePlugin

from lookalike.arrays import Array
from lookalike.formats.images import opened


def coarseness(data: bytes) -> float:
    """The mean step of the brightness table: about 12 at quality 90, 144 at 20. Other formats give 1."""
    with opened(data) as image:
        return max(1.0, float(np.mean(getattr(image, "quantization", {}).get(0, 1))))


def saved_like(pixels: Array, jpeg: bytes) -> bytes:
    """The pixels, compressed with that file's settings."""
    with opened(jpeg) as image:
        assert isinstance(image, JpegImagePlugin.JpegImageFile)
        saved = io.BytesIO()
        sampling = JpegImagePlugin.get_sampling(image)
        Image.fromarray(pixels).save(saved, "JPEG", qtables=image.quantization, subsampling=sampling)
    return saved.getvalue()
