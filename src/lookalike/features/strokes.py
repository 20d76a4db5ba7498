"""The strokes of a character or symbol: their directions, and a small bitmap of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.features.base import Extractor
from lookalike.features.matrices import is_8_bit

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture


@dataclass(frozen=True)
class _OfGreys(Extractor):
    """Features that are found for many grey images at once."""

    def of_greys(self, stack: Array) -> Arrays:
        raise NotImplementedError

    def extract(self, picture: "Picture") -> Arrays:
        return self.of_greys(picture.grey[None])

    def extract_stack(self, stack: Array, first_id: int) -> Arrays:
        from lookalike.sources.picture import WORKING_SIDE, to_grey
        from lookalike.sources.readers.pixels import to_8_bit

        count, height, width = stack.shape[:3]
        # A row must equal that of the same image as a query, which is reduced and flattened by the reader.
        if max(height, width) > WORKING_SIDE or stack.shape[3:] not in ((), (3,)):
            return super().extract_stack(stack, first_id)
        if stack.dtype != np.uint8:
            fits = stack.dtype.kind in "ui" and is_8_bit(stack)
            stack = stack.astype(np.uint8) if fits else np.stack([to_8_bit(image) for image in stack])
        grey = to_grey(stack.reshape(count * height, width, *stack.shape[3:]))
        return self.of_greys(grey.reshape(count, height, width))


@dataclass(frozen=True)
class StrokeDirections(_OfGreys):
    """`vectors` (n, 392) uint8, and `energies` (n,), their squared lengths. Both are 0 for a blank image."""

    name = "strokes"

    def of_greys(self, stack: Array) -> Arrays:
        frames = algorithms.glyphs.ink.aligned(stack, algorithms.glyphs.strokes.FRAME)
        return algorithms.vectors.cosine.with_energies(algorithms.glyphs.strokes.describe(frames))


@dataclass(frozen=True)
class InkBitmaps(_OfGreys):
    """`bitmaps` (n, side, side / 8) uint8: the ink in a square of bits."""

    name = "ink-bitmaps"
    side: int

    def of_greys(self, stack: Array) -> Arrays:
        return {"bitmaps": algorithms.glyphs.ink.bitmaps(stack, self.side)}


STROKES = StrokeDirections()
BITMAPS, SMALL_BITMAPS = InkBitmaps(48), InkBitmaps(32)
