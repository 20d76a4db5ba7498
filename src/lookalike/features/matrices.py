"""Images as equal matrices of symbols."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.features.base import Extractor

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture


def is_8_bit(values: Array) -> bool:
    return values.dtype == np.uint8 or bool(values.min() >= 0 and values.max() <= 255)


@dataclass(frozen=True)
class Matrices(Extractor):
    """`cells` (n, height, width). Integers that need no resizing, aligning or quantising stay as they are."""

    name = "matrices"
    shape: tuple[int, int]
    levels: int = 256
    align: bool = False

    def extract(self, picture: "Picture") -> Arrays:
        from lookalike.sources.picture import WORKING_SIDE, to_grey

        if picture.matrix is not None:
            return self.extract_stack(picture.matrix[None], 0)
        is_small = max(self.shape) <= WORKING_SIDE
        return self.extract_stack((picture.grey if is_small else to_grey(picture.decode()[0]))[None], 0)

    def extract_stack(self, stack: Array, first_id: int) -> Arrays:
        from PIL import Image

        from lookalike.sources.readers.pixels import to_8_bit

        if stack.ndim != 3:
            return super().extract_stack(stack, first_id)
        if is_8_bit(stack):
            stack = stack.astype(np.uint8, copy=False)
        elif self.align or self.levels < 256 or stack.shape[1:] != self.shape:
            stack = np.stack([to_8_bit(matrix) for matrix in stack])
        if self.align:
            stack = algorithms.glyphs.ink.aligned(stack, self.shape)
        elif stack.shape[1:] != self.shape:
            resized = (Image.fromarray(each).resize(self.shape[::-1], Image.Resampling.BILINEAR) for each in stack)
            stack = np.stack([np.asarray(image) for image in resized])
        if self.levels < 256:
            stack = (np.arange(256) * self.levels // 256 * 255 // (self.levels - 1)).astype(np.uint8)[stack]
        return {"cells": stack.astype(stack.dtype.newbyteorder("="), copy=False)}
