"""Elastic alignment of a word with the patches of its short list, by dynamic programming over its columns of cells.

Each column may lie up to 8 cells to the side and 3 up or down, and one cell away from where the column before it lies.
Its bands (ascenders, the two halves of the line, descenders) may each give way by one more cell.
"""

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import convert, full, load, maximum, pair_products, repeated_pair, store
from lookalike.algorithms.writing.descriptors import BORDER, CELL, LENGTH
from lookalike.algorithms.writing.ink import SIZE
from lookalike.algorithms.writing.word import Word
from lookalike.arrays import Array, frozen

MARGINS = np.array([8 + BORDER, 3 + BORDER]) * CELL
"""The pixels (x, y) by which a patch is larger than the word on each side."""
_ACROSS, _DOWN, _BANDS = 16, 7, 4
_ROW = _ACROSS + 2
_TABLE = (_DOWN + 2) * _ROW
"""The shifts of one column, with a rim of impossible ones."""
_IMPOSSIBLE = -(1 << 29)
_UNIT = 100
"""The length of a template's usual cell, before it is weighted."""
_SIDE_COST, _RISE_COST, _BAND_COST = (round(share * _UNIT * LENGTH) for share in (0.35, 0.3, 0.3))
"""For a step of one cell, as shares of one perfectly matching cell."""


class Aligner:
    """A word's vector is the descriptors of its cells, each times the root of its weight."""

    def __init__(self, word: Word) -> None:
        weights, heights = word.weights(), word.heights()
        # Windows overlap so much that every other row says it all.
        weights[np.abs(heights).argmin() % 2 == np.arange(1, len(weights) + 1) % 2] = 0
        self._columns, self._rows = np.nonzero(weights.T)
        self._roots = np.sqrt(weights[self._rows, self._columns]).astype(np.float32)
        bands = np.digitize(heights[self._rows], [-SIZE, 0, SIZE])
        self._first = self._columns[0]
        groups = (self._columns - self._first) * _BANDS + bands
        self._starts = groups.searchsorted(np.arange((self._columns[-1] + 1 - self._first) * _BANDS + 1))

    def vector(self, descriptors: Array) -> Array:
        """From (rows, columns, values)."""
        vector: Array = (descriptors[self._rows, self._columns] * self._roots[:, None]).ravel()
        return vector

    def align(self, vector: Array, patches: Array) -> tuple[Array, Array]:
        """Each patch's int8 vector once it is aligned, and the shifts in pixels of its (left, right, middle).

        `patches` are descriptors. The first two shifts are to the right, and the last is downwards.
        """
        gain = _UNIT * np.linalg.norm(self._roots) / max(float(np.linalg.norm(vector)), 1)
        template = np.rint(vector.reshape(len(self._roots), -1) * self._roots[:, None] * gain).astype(np.int16)
        cells = self._rows * patches.shape[3] + self._columns + BORDER
        vectors, shifts = np.empty((len(patches), len(vector)), np.int8), np.empty((len(patches), 3))
        _align(
            frozen(patches), template, cells, self._starts, np.rint(self._roots * 128).astype(np.int16), vectors, shifts
        )
        return vectors, shifts * CELL


@kernel
def _best_step(table: Array, at: int, side_cost: int, rise_cost: int) -> int:
    best, step = table[at], 0
    for other, cost in ((-1, side_cost), (1, side_cost), (-_ROW, rise_cost), (_ROW, rise_cost)):
        if table[at + other] - cost > best:
            best, step = table[at + other] - cost, other
    return step


@kernel
def _add_best_steps(source: Array, start: int, side_cost: int, rise_cost: int, target: Array, into: int) -> None:
    for row in range(_ROW + 1, _TABLE - _ROW, _ROW):
        at = start + row
        sideways = maximum(load(source, at - 1, 16), load(source, at + 1, 16)) - side_cost
        upright = maximum(load(source, at - _ROW, 16), load(source, at + _ROW, 16)) - rise_cost
        best = maximum(load(source, at, 16), maximum(sideways, upright))
        store(target, into + row, load(target, into + row, 16) + best)


@kernel
def _products(patch: Array, template: Array, cells: Array, starts: Array, products: Array) -> None:
    """For each band of each column, a table of its dot products with the patch at every shift."""
    pairs, line, plane = len(patch), 2 * patch.shape[2], 2 * patch.shape[1] * patch.shape[2]
    for group in range(len(starts) - 1):
        a = b = c = d = e = f = g = full(0, np.int32, 16)
        for cell in range(starts[group], starts[group + 1]):
            for pair in range(pairs):
                own, at = repeated_pair(template, 2 * (cell * pairs + pair)), pair * plane + 2 * cells[cell]
                a += pair_products(own, convert(load(patch, at, 32), np.int16))
                b += pair_products(own, convert(load(patch, at + line, 32), np.int16))
                c += pair_products(own, convert(load(patch, at + 2 * line, 32), np.int16))
                d += pair_products(own, convert(load(patch, at + 3 * line, 32), np.int16))
                e += pair_products(own, convert(load(patch, at + 4 * line, 32), np.int16))
                f += pair_products(own, convert(load(patch, at + 5 * line, 32), np.int16))
                g += pair_products(own, convert(load(patch, at + 6 * line, 32), np.int16))
        for row, sums in enumerate((a, b, c, d, e, f, g)):
            store(products, group * _TABLE + (row + 1) * _ROW + 1, sums)


@kernel
def _align(
    patches: Array, template: Array, cells: Array, starts: Array, roots: Array, vectors: Array, shifts: Array
) -> None:
    columns, pairs, width = len(starts) // _BANDS, patches.shape[1], patches.shape[3]
    products = np.full(columns * _BANDS * _TABLE, _IMPOSSIBLE, np.int32)
    totals, values = np.full(columns * _TABLE, _IMPOSSIBLE, np.int32), np.empty((len(cells), pairs), np.int16)
    for number in range(len(patches)):
        _products(patches[number], template, cells, starts, products)
        for column in range(columns):
            for row in range(_ROW + 1, _TABLE - _ROW, _ROW):
                store(totals, column * _TABLE + row, full(0, np.int32, 16))
            for group in range(column * _BANDS, (column + 1) * _BANDS):
                if starts[group] < starts[group + 1]:
                    _add_best_steps(products, group * _TABLE, _BAND_COST, _BAND_COST, totals, column * _TABLE)
            if column:
                _add_best_steps(totals, (column - 1) * _TABLE, _SIDE_COST, _RISE_COST, totals, column * _TABLE)
        planes = patches[number].reshape(pairs, -1).view(np.int16)
        shift, rise = int(totals[(columns - 1) * _TABLE :].argmax()), 0
        shifts[number, 1] = shift % _ROW - 1 - _ACROSS // 2
        for column in range(columns - 1, -1, -1):
            rise += shift // _ROW - 1 - _DOWN // 2
            for group in range(column * _BANDS, (column + 1) * _BANDS):
                if starts[group] < starts[group + 1]:
                    own = shift + _best_step(products, group * _TABLE + shift, _BAND_COST, _BAND_COST)
                    for cell in range(starts[group], starts[group + 1]):
                        source = np.uint64(cells[cell] + (own // _ROW - 1) * width + own % _ROW - 1)
                        for pair in range(pairs):
                            values[cell, pair] = planes[pair, source]
            if column:
                shift += _best_step(totals, (column - 1) * _TABLE + shift, _SIDE_COST, _RISE_COST)
        shifts[number, 0], shifts[number, 2] = shift % _ROW - 1 - _ACROSS // 2, rise / columns
        unweighted = values.view(np.int8)
        for cell in range(len(cells)):
            for at in range(2 * cell * pairs, 2 * (cell + 1) * pairs, 32):
                weighted = convert(load(unweighted, at, 32), np.int16) * roots[cell] + 64
                store(vectors[number], at, convert(weighted >> 7, np.int8))
