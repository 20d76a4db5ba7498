"""A 16×16 grey copy of each image, which finds the copies of images that have no local features."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from lookalike.arrays import Array, Arrays
from lookalike.features.base import Extractor

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

SIDE = 16


@cache
def _averages(length: int) -> Array:
    """(SIDE, length): how much of each pixel lies in each cell, in whole sixteenths, so that sums are exact."""
    edges = np.arange(SIDE + 1)[:, None] * length - np.arange(length) * SIDE
    return np.diff(edges.clip(0, SIDE), axis=0).astype(np.float64)


def _reduced(stack: Array, tint: float = 0) -> Arrays:
    height, width = stack.shape[1:]
    sums = _averages(height) @ stack @ _averages(width).T
    return {"cells": np.rint(sums / (height * width)).astype(np.uint8), "tints": np.full(len(stack), tint, np.float32)}


@dataclass(frozen=True)
class Thumbnails(Extractor):
    """`cells` (n, 16, 16), and `tints`, which tell plain colours of the same grey apart."""

    name = "thumbnails"
    version = 2

    def extract(self, picture: "Picture") -> Arrays:
        from PIL import Image

        grey = picture.grey
        if max(grey.shape) > 8 * SIDE:
            grey = np.asarray(Image.fromarray(grey).resize((4 * SIDE, 4 * SIDE), Image.Resampling.BOX))
        red, green, blue = picture.rgb[:: 1 + len(picture.rgb) // 8, ::8].mean(axis=(0, 1))
        return _reduced(grey[None], red - green + 0.618 * (blue - green))

    def extract_stack(self, stack: Array, first_id: int) -> Arrays:
        is_plain = stack.dtype == np.uint8 and stack.ndim == 3 and max(stack.shape[1:]) <= 8 * SIDE
        return _reduced(stack) if is_plain else super().extract_stack(stack, first_id)


THUMBNAILS = Thumbnails()
