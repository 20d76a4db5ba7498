"""Words as sequences of columns, and their distance by dynamic time warping. All sums are of integers.

A column is a window of a word's cells, whitened over the collection. Aligning columns is the method of T. Rath and
R. Manmatha, "Word Image Matching Using Dynamic Time Warping", CVPR 2003.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lookalike.algorithms.kernels.dot import paired
from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import convert, full, load, minimum, pair_products, repeated_pair, store
from lookalike.algorithms.vectors import whitening
from lookalike.arrays import Array, chunked, frozen

_WINDOW = 5
_VALUES = 32
_UNIT = 127
_CHUNK = 256
# The most columns by which two words may be out of step.
_BAND = 8
# Two unrelated columns cost this much: the square of their cosine distance, which is 1.
_UNRELATED = _UNIT**4 >> 16
# What it costs to repeat a column, and to leave one out at either end, where a neighbour's ink may remain.
_REPEAT = _UNRELATED // 4
_SKIP = _UNRELATED * 6 // 10
_NEVER = 1 << 28


def _windows(cells: Array) -> Array:
    """(words × columns, values) from (words, columns, values)."""
    padded = np.pad(cells, ((0, 0), (_WINDOW // 2, _WINDOW // 2), (0, 0)))
    return sliding_window_view(padded, _WINDOW, axis=1).reshape(-1, cells.shape[2] * _WINDOW)


def fit(cells: Array) -> whitening.Whitening:
    windows = _windows(cells)
    return whitening.fit(windows, [windows.shape[1]], _VALUES - 1)


def sequences(cells: Array, model: whitening.Whitening) -> Array:
    """(words, columns, values) int8, each column of about one length."""
    found = np.empty((*cells.shape[:2], _VALUES), np.int8)
    for chunk, result in zip(chunked(cells, _CHUNK), chunked(found, _CHUNK), strict=True):
        columns = model.apply(_windows(chunk)).astype(np.float64)
        result[:] = np.rint(columns * (_UNIT / np.linalg.norm(columns, axis=1, keepdims=True))).reshape(result.shape)
    return found


def blocks(words: Array) -> Array:
    """Sequences as `distances` scans them: 16 words side by side."""
    return paired(words.reshape(len(words), words.shape[1] * _VALUES))


def distances(queries: Array, words: Array, count: int) -> Array:
    """(queries, count) from sequences to the first `count` of some `blocks`: 0 for equal words, and seldom over 1."""
    length = queries.shape[1]
    costs = np.empty((len(queries), len(words) * 16), np.int32)
    _align_all(
        frozen(queries.astype(np.int16)), frozen(words), np.full((length + 1, length + 1, 16), _NEVER, np.int32), costs
    )
    found: Array = costs[:, :count] / (2 * length * _UNRELATED)
    return found


@kernel
def _align_all(queries: Array, words: Array, table: Array, costs: Array) -> None:
    """`table[i, j]` is the least cost of the query's first i columns against the word's first j."""
    length = queries.shape[1]
    line = (length + 1) * 16
    for skipped in range(_BAND + 1):
        store(table, skipped * 16, full(skipped * _SKIP, np.int32, 16))
        store(table, skipped * line, full(skipped * _SKIP, np.int32, 16))
    for block in range(len(words)):
        for query in range(len(queries)):
            for i in range(length):
                for j in range(max(0, i - _BAND), min(length, i + _BAND + 1)):
                    mine, theirs = (query * length + i) * _VALUES, (block * length + j) * _VALUES * 16
                    product = full(0, np.int32, 16)
                    for at in range(0, _VALUES, 2):
                        values = convert(load(words, theirs + at * 16, 32), np.int16)
                        product += pair_products(repeated_pair(queries, mine + at), values)
                    gap = _UNIT**2 - product
                    cost, before = (gap * gap) >> 16, i * line + j * 16
                    repeated = minimum(load(table, before + 16, 16), load(table, before + line, 16)) + _REPEAT
                    store(table, before + line + 16, minimum(load(table, before, 16) + cost, repeated) + cost)
            end = length * line + length * 16
            best = load(table, end, 16)
            for skipped in range(1, _BAND + 1):
                shorter = minimum(load(table, end - skipped * 16, 16), load(table, end - skipped * line, 16))
                best = minimum(best, shorter + skipped * _SKIP)
            store(costs, (query * len(words) + block) * 16, best)
