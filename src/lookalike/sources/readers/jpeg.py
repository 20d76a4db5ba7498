"""How a JPEG was compressed, and its planes as they were compressed."""

import io
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, JpegImagePlugin

from lookalike.arrays import Array
from lookalike.sources.readers.pixels import opened, turned_back

_LOST_GREY = 124, 132
"""Where a JPEG's data ends early, the decoder fills in level 128, which a colour profile may move a little."""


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


@cache
def usual_steps(quality: int) -> Array:
    """The brightness table that libjpeg, and so most programs, use at this quality."""
    saved = io.BytesIO()
    Image.new("L", (8, 8)).save(saved, "JPEG", quality=quality)
    with JpegImagePlugin.JpegImageFile(io.BytesIO(saved.getvalue())) as image:
        return np.array(image.quantization[0], np.float32).reshape(8, 8)


def planes_of(data: bytes) -> Array:
    """(planes, height, width): Y, or Y, Cb and Cr as stored, so neither turned upright nor clipped to RGB."""
    with opened(data) as image:
        image.draft("YCbCr", None)
        return np.stack([np.asarray(plane) for plane in image.split()])


def lost_share(pixels: Array, orientation: int) -> float:
    """From a JPEG's upright pixels at any size, the share of its rows that are lost because its data ends early."""
    stored = np.asarray(turned_back(Image.fromarray(pixels), orientation))
    rows, last = stored.reshape(len(stored), -1), stored[-1, -1]
    if np.min(last) < _LOST_GREY[0] or np.max(last) > _LOST_GREY[1]:
        return 0.0
    is_lost = np.all(rows == np.resize(last, rows.shape[1]), axis=1)
    return int(np.argmin(is_lost[::-1])) / len(rows)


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
