"""The query: its own ink, without its neighbours', and how much each of its cells counts."""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.algorithms.writing.descriptors import BORDER, CELL, Basis, described
from lookalike.algorithms.writing.ink import SIZE, resized
from lookalike.arrays import Array

_IS_INK = 64
_WORD_GAP = 0.55 * SIZE
"""A gap in the line that is at least this wide parts two words."""
_CHARACTER = 2.2 * SIZE
"""Ink that is no wider than this may be one character, or a piece of the next word."""
_MARGIN = 6
"""Pixels of paper that are kept around the ink."""
_BOX_MARGIN = 1.7 * SIZE
"""A box that was drawn more loosely than this is drawn in."""
_LARGEST = 96, 512
"""The height and width of ink that is matched. Of a larger query, the middle stands for the whole."""
_PAPER_WEIGHT = 0.5
"""How much the paper just above and below the word counts, where other words have ascenders and descenders."""
_HALF_WEIGHT = 1.4 * SIZE
"""Cells this far from the middle of the line count half, as the lines above and below reach there."""
_LEAST_WEIGHT = 0.1


class Word(NamedTuple):
    """`ink` is uint8. `core` is the row in the middle of the line, and `box` is (x, y, width, height) in `ink`.

    A whole word is expected to have paper to its left and right; a single character is not.
    """

    ink: Array
    core: float
    box: Array
    is_whole: bool

    def scaled(self, factor: float) -> "Word":
        ink = resized(self.ink, factor)
        ink = np.pad(ink, [(0, max(side % CELL, 4 * CELL - side)) for side in ink.shape])
        return Word(ink, self.core * factor, self.box * factor, self.is_whole)

    def heights(self) -> Array:
        """Of each row of cells, in pixels below the middle of the line."""
        return (np.arange(len(self.ink) // CELL) + 0.5) * CELL - self.core

    def weights(self) -> Array:
        """(rows, columns) of cells, from 0 to 1."""
        near = cv2.GaussianBlur(self.ink.astype(np.float32), (0, 0), SIZE / 3.5, borderType=cv2.BORDER_CONSTANT)
        near = resized(near, 1 / CELL)
        weights: Array = np.minimum(near / min(25, near.max() + 1e-6), 1)
        heights, columns = np.abs(self.heights())[:, None], np.flatnonzero(weights.max(axis=0) >= weights.max() / 2)
        inside = weights[:, columns[0] : columns[-1] + 1]
        np.maximum(inside, _PAPER_WEIGHT * (heights < 2 * SIZE), out=inside)
        if self.is_whole:
            weights = np.maximum(weights, heights < 0.7 * SIZE)
        weights = weights / (1 + (heights / max(_HALF_WEIGHT, len(self.ink) / 4)) ** 2)
        return np.where(weights < _LEAST_WEIGHT, 0, weights)

    def descriptors(self, basis: Basis) -> Array:
        """(rows, columns, values) int8."""
        pairs = described(np.pad(self.ink, BORDER * CELL)[None], basis)[0, :, :, BORDER:-BORDER]
        return pairs.transpose(1, 2, 0, 3).reshape(*pairs.shape[1:3], -1)


def word_in(ink: Array) -> Word | None:
    """From the uint8 ink inside the box that the user drew; None if there is none."""
    if not (ink > _IS_INK).any():
        return None
    strokes = np.abs(np.diff(np.pad(ink.astype(np.float32), ((0, 0), (1, 1))), axis=1)).sum(axis=1, keepdims=True)
    # In a loose box, the word is the line that is nearer to the middle.
    centrality = 1 - np.linspace(-0.8, 0.8, len(ink))[:, None] ** 2
    strokes = cv2.GaussianBlur(strokes, (1, 0), 0, sigmaY=SIZE / 3, borderType=cv2.BORDER_CONSTANT)
    core = int((strokes * centrality).argmax())
    ink = _without_neighbours(ink, core)
    rows, columns = (np.flatnonzero((ink > _IS_INK).any(axis=axis)) for axis in (1, 0))
    start, stop = np.array([columns[0], rows[0]]), np.array([columns[-1], rows[-1]]) + 1
    corner, far = np.maximum(start - _BOX_MARGIN, 0), np.minimum(stop + _BOX_MARGIN, ink.shape[::-1])
    excess = np.maximum(stop - start - _LARGEST[::-1], 0)
    (left, top), (right, bottom) = start + excess // 2, stop - excess // 2
    margins = np.array([_MARGIN, _MARGIN // 2])
    kept = np.pad(ink[top:bottom, left:right], margins[::-1, None])
    box = np.array([*(corner - (left, top) + margins), *(far - corner)])
    middle = np.clip(core + 0.5, top, bottom) - top + margins[1]
    return Word(kept, float(middle), box, right - left > _CHARACTER and not excess[0]).scaled(1)


def _without_neighbours(ink: Array, core: int) -> Array:
    """Drop the strokes that the box cuts off from other lines, and from the words before and after."""
    count, labels, statistics, _ = cv2.connectedComponentsWithStats((ink > _IS_INK).astype(np.uint8))
    x, y, width, height, area = statistics.T
    band = labels[max(0, core - round(SIZE / 2)) : core + round(SIZE / 2) + 1]
    is_cut = (x == 0) | (y == 0) | (x + width == ink.shape[1]) | (y + height == len(ink))
    is_in_line = np.isin(np.arange(count), band)
    is_far = (y > core + 1.5 * SIZE) | (y + height < core - 2.5 * SIZE)
    is_dropped = ~is_in_line & (is_cut | (is_far & (ink.shape[1] > len(ink))))
    columns = np.flatnonzero(band.any(axis=0))
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > _WORD_GAP) + 1)
    for run in (runs[0], runs[-1]) if len(runs) > 1 else ():
        pieces = np.setdiff1d(band[:, run], [0])
        reaches_side = ((x == 0) | (x + width == ink.shape[1]))[pieces].any()
        if reaches_side and run[-1] - run[0] < (columns[-1] - columns[0]) / 4:
            is_dropped[pieces] = True
    is_dropped[0] = False
    if area[is_dropped].sum() == area[1:].sum():
        return ink
    is_kept = (labels > 0) & ~is_dropped[labels]
    return np.where(cv2.dilate(is_kept.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0, ink, 0).astype(np.uint8)
