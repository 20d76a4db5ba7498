"""Words that were cut out of pages: their features, and telling a collection of them from others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.features.base import Extractor

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

# A strip is wider than a photo of 16:9, and lower than a panorama.
_STRIP_ASPECT, _STRIP_HEIGHT = 1.9, 500
# The least shares of a collection of words. Short words are no strips, and look like single characters.
_STRIP_SHARE, _WRITING_SHARE, _WORD_SHARE = 0.2, 0.75, 0.3


@dataclass(frozen=True)
class WordCells(Extractor):
    """`cells` (n, 32, 80) uint8, all 0 for a blank image, and `aspects` (n,), the log of width over height."""

    name = "word-cells"

    def extract(self, picture: "Picture") -> Arrays:
        cells, aspect = algorithms.glyphs.cutouts.describe(picture.grey)
        return {"cells": cells[None], "aspects": np.array([aspect], np.float32)}


@dataclass(frozen=True)
class WordMarks(Extractor):
    """`is_writing` (n,) for ink on paper, and `is_word` (n,) where that is plainly more than one character."""

    name = "word-marks"

    def extract(self, picture: "Picture") -> Arrays:
        is_writing, is_word = algorithms.glyphs.cutouts.judge(picture.grey)
        return {"is_writing": np.array([is_writing]), "is_word": np.array([is_word])}


WORD_CELLS, WORD_MARKS = WordCells(), WordMarks()


def are_low(sizes: Array) -> Array:
    """Which images of these (width, height) have the shape of nearly every word, short ones included."""
    is_low: Array = (sizes[:, 1] < sizes[:, 0]) & (sizes[:, 1] <= _STRIP_HEIGHT)
    return is_low


def are_strips(sizes: Array) -> Array:
    is_strip: Array = are_low(sizes) & (sizes[:, 0] >= _STRIP_ASPECT * sizes[:, 1])
    return is_strip


def are_words(sizes: Array, marks: Callable[[str], Array]) -> bool:
    """Whether images of these (width, height) are cut-out words. Only strips need the arrays of `WORD_MARKS`."""
    if are_strips(sizes).mean() < _STRIP_SHARE:
        return False
    return bool(marks("is_writing").mean() >= _WRITING_SHARE and marks("is_word").mean() >= _WORD_SHARE)
