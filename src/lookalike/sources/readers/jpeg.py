"""How a JPEG was compressed, and its planes as they were compressed."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, JpegImagePlugin

from lookalike.arrays import Array
from lookalike.sources.readers.pixels import opened


class Tables(NamedTuple):
    """`steps` is (planes, 8, 8): the quantisation of Y, Cb and Cr. A sample of colour covers `sampling` pixels."""

    steps: Array
    sampling: tuple[int, int]

    @property
    def coarseness(self) -> float:
        """The mean step of brightness: about 12 at quality 90."""
        return float(self.steps[0].mean())


def tables_of(image: Image.Image) -> Tables | None:
    """None unless the image is a JPEG in grey, or in YCbCr with both colour planes alike."""
    if not isinstance(image, JpegImagePlugin.JpegImageFile) or image.mode == "CMYK":
        return None
    (name, across, down, _), *colours = image.layer
    is_rgb = colours and (image.info.get("adobe_transform") == 0 or name == ord("R"))
    factors = {(layer[1], layer[2]) for layer in colours} or {(across, down)}
    if is_rgb or len(factors) > 1:
        return None
    ((colour_across, colour_down),) = factors
    if across % colour_across or down % colour_down:
        return None
    steps = np.array([image.quantization[layer[3]] for layer in image.layer], np.float32).reshape(-1, 8, 8)
    return Tables(steps.clip(1), (across // colour_across, down // colour_down))


def planes_of(data: bytes) -> Array:
    """(planes, height, width): Y, or Y, Cb and Cr as stored, so neither turned upright nor clipped to RGB."""
    with opened(data) as image:
        image.draft("YCbCr", None)
        return np.stack([np.asarray(plane) for plane in image.split()])


def resaved(pixels: Array, like: int | bytes) -> Array:
    """Grey or RGB pixels, as they come back from a JPEG of this quality, or with the settings of this file."""
    saved = io.BytesIO()
    if isinstance(like, int):
        Image.fromarray(pixels).save(saved, "JPEG", quality=like)
    else:
        with opened(like) as image:
            assert isinstance(image, JpegImagePlugin.JpegImageFile)
            sampling = JpegImagePlugin.get_sampling(image)
            Image.fromarray(pixels).save(saved, "JPEG", qtables=image.quantization, subsampling=sampling)
    with Image.open(saved, formats=["JPEG"]) as image:
        return np.asarray(image)
