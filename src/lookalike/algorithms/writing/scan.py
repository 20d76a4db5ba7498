"""The first pass: slide a word over coarse descriptors of whole pages, in strips that may each shift a little.

A page is stored as blocks of 16 coarse cells in a row, with 8 values of 4 bits for each. Blank blocks are left out.
"""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import (
    bits,
    convert,
    full,
    integer_min,
    load,
    maximum,
    pair_products,
    repeated_pair,
    store,
)
from lookalike.algorithms.writing.descriptors import BORDER, CELL, Basis, described
from lookalike.algorithms.writing.tiles import ROW_KEYS
from lookalike.algorithms.writing.word import Word
from lookalike.arrays import Array, Arrays, frozen

VALUES = 8
STRIDE = 2 * CELL
"""Pixels from one coarse cell to the next."""
_BLOCK = 16
_QUANTUM = 12
"""The step between the 16 levels of a value."""
_LEAST_INK = 4 * 255
"""A block with less ink than this is taken to be blank."""
_IN_LINE = 0.3
"""A block is in the middle of a line if it has this share of the strokes of the fullest block within two rows."""
_LEAST_WEIGHT = 0.4
"""As a share of the greatest: lighter cells of the word are left to the second pass."""
_STRIP = 2
"""The cells across a strip."""
_SHIFT_COST = 0.005
"""For each strip that shifts by a cell, as a share of a perfect score."""
_LEAST_SCORE = 0.15
"""As a share of a perfect score: what is below it is not worth a closer look."""
_PROMISING, _LEAST_PROMISING = 0.2, 100
"""Other sizes are tried on this share of a page's blocks, where the first size did best; but on at least so many."""
_WEIGHT_UNIT = 8


class Template(NamedTuple):
    """`cells` (n, 2) are rows and columns, strip after strip, and `values` (n, 8) int16 their weighted descriptors.

    `anchor` is the cell in the middle of the word. A score is a sum of products, less `base`, over `perfect`.
    """

    cells: Array
    values: Array
    strips: Array
    anchor: tuple[int, int]
    shape: tuple[int, int]
    base: int
    perfect: float


def _levels(descriptors: Array) -> Array:
    levels: Array = (descriptors // _QUANTUM + 8).clip(0, 15).astype(np.uint8)
    return levels


def _blank(basis: Basis) -> Array:
    return _levels(described(np.zeros((1, 8 * BORDER, 8 * BORDER), np.uint8), basis)[0, :, 0, 0])


def blocks_of(ink: Array, basis: Basis) -> Arrays:
    """A page's blocks: their sorted `keys`, their `levels` (n, 2, 16, 2) two to a byte, and `is_in_line`."""
    ink = np.pad(ink, [(0, -len(ink) % STRIDE), (0, -ink.shape[1] % (STRIDE * _BLOCK))])
    rows = len(ink) // STRIDE
    inked = np.nonzero(ink.reshape(rows, STRIDE, -1, STRIDE * _BLOCK).sum(axis=(1, 3)) >= _LEAST_INK)
    pairs = described(np.pad(ink, BORDER * CELL)[None], basis)[0, :, ::2, BORDER:-BORDER:2]
    levels = _levels(pairs.reshape(VALUES // 2, rows, -1, _BLOCK, 2).transpose(1, 2, 0, 3, 4)[inked])
    edges = np.abs(np.diff(ink.astype(np.int16), axis=1, prepend=0))
    strokes = edges.reshape(rows, STRIDE, -1, STRIDE * _BLOCK).sum(axis=(1, 3), dtype=np.float32)
    return {
        "keys": (inked[0] * ROW_KEYS + inked[1]).astype(np.uint32),
        "levels": levels[:, :2] | levels[:, 2:] << 4,
        "is_in_line": (strokes >= _IN_LINE * cv2.dilate(strokes, np.ones((5, 1), np.uint8)))[inked],
    }


def template_of(word: Word, basis: Basis) -> Template:
    weights, descriptors = word.weights()[::2, ::2], word.descriptors(basis)[::2, ::2]
    columns, rows = np.nonzero(_LEAST_WEIGHT * weights.max() <= weights.T)
    values = np.rint(descriptors[rows, columns] * weights[rows, columns, None] * _WEIGHT_UNIT).astype(np.int16)
    count = max(1, round((columns[-1] + 1 - columns[0]) / _STRIP))
    strips = columns.searchsorted(np.linspace(columns[0], columns[-1] + 1, count + 1))
    # Pages are read as their difference from blank paper, which takes a constant off every sum.
    base = -round((values @ (_blank(basis).ravel() - 7.5)).sum())
    perfect = max(1.0, float((values * descriptors[rows, columns].astype(float)).sum()) / _QUANTUM)
    anchor = min(int(word.core / STRIDE), len(weights) - 1), weights.shape[1] // 2
    return Template(np.stack([rows, columns], axis=1), values, strips, anchor, weights.shape, base, perfect)


def peaks(templates: list[Template], basis: Basis, blocks: Arrays, pages: Array) -> list[tuple[Array, Array, Array]]:
    """For each template, its local maxima on these pages: the page, the score, and the (x, y) of its corner in pixels.

    Later templates are other sizes of the first. `blocks` have the `offsets` of their pages, and no page is blank.
    """
    blank = np.repeat(_blank(basis)[:, None], _BLOCK, axis=1).astype(np.int16)
    top, left = np.add(np.max([each.shape for each in templates], axis=0), (0, 3 * _BLOCK)).tolist()
    arrays = (frozen(blocks[name]) for name in ("offsets", "keys", "levels", "is_in_line"))
    pieces, found = _scan(_Pages(*arrays), frozen(pages), blank, top, left, tuple(templates)), []
    for number, template in enumerate(templates):
        own = pieces[number :: len(templates)]
        sums, corners = np.split(np.concatenate(own), [1], axis=1)
        scores = (sums[:, 0] - template.base) / template.perfect
        found.append((np.repeat(pages, list(map(len, own))), scores, corners * STRIDE))
    return found


class _Pages(NamedTuple):
    offsets: Array
    keys: Array
    levels: Array
    is_in_line: Array


@kernel
def _scan(
    pages: _Pages, wanted: Array, blank: Array, top: int, left: int, templates: tuple[Template, ...]
) -> list[Array]:
    """The `_peaks` of each template on each page. Many pages share one call, or threads would queue for the GIL."""
    memory, scores, found = np.empty(0, np.int8), np.empty(0, np.int32), []
    for number in wanted:
        start, stop = pages.offsets[number], pages.offsets[number + 1]
        keys, count, last_column = np.empty(stop - start, np.int64), 0, 0
        for block in range(start, stop):
            keys[count], last_column = pages.keys[block], max(last_column, pages.keys[block] % ROW_KEYS)
            count += pages.is_in_line[block]
        height, width = pages.keys[stop - 1] // ROW_KEYS + 1 + 2 * top, (last_column + 1) * _BLOCK + 2 * left
        size = height * width * VALUES
        if len(memory) < size:
            memory, scores = np.empty(2 * size, np.int8), np.zeros(2 * size // VALUES, np.int32)
        for at in range(size):
            memory[at] = 0
        page = memory[:size].reshape(height, VALUES // 2, width, 2)
        _unpack(pages.keys[start:stop], pages.levels[start:stop], blank, top, left, page)
        for turn in range(len(templates)):
            own, bests = _peaks(keys[:count], page, scores, top, left, templates[turn])
            found.append(own)
            if turn == 0:
                count = _keep_promising(keys, bests)
    return found


@kernel
def _keep_promising(keys: Array, bests: Array) -> int:
    """Moves the keys of the best blocks to the front, and counts them. The least that will do is found by halving."""
    wanted, least, step = max(_LEAST_PROMISING, round(_PROMISING * len(bests))), 0, 1 << 30
    while step:
        count = 0
        for block in range(len(bests)):
            count += bests[block] >= least + step
        least, step = least + (step if count >= wanted else 0), step // 2
    count = 0
    for block in range(len(bests)):
        keys[count] = keys[block]
        count += bests[block] >= least
    return count


@kernel
def _unpack(keys: Array, blocks: Array, blank: Array, top: int, left: int, page: Array) -> None:
    width = page.shape[2]
    for block in range(len(keys)):
        y, x = top + keys[block] // ROW_KEYS, left + keys[block] % ROW_KEYS * _BLOCK
        for pair in range(2):
            both = convert(load(blocks, (2 * block + pair) * 32, 32), np.int16)
            low, high = (both & 15) - load(blank, 32 * pair, 32), (both >> 4) - load(blank, 32 * pair + 64, 32)
            store(page, ((4 * y + pair) * width + x) * 2, convert(low, np.int8))
            store(page, ((4 * y + pair + 2) * width + x) * 2, convert(high, np.int8))


@kernel
def _peaks(keys: Array, page: Array, scores: Array, top: int, left: int, template: Template) -> tuple[Array, Array]:
    """(sum, x, y) of the best places with the anchor in one of these blocks, and a measure of each block's best.

    `scores` is room for a number for each cell of the page. It is all zeros before and after.
    """
    cells, values, strips, (anchor_y, anchor_x) = template.cells, template.values, template.strips, template.anchor
    shift_cost, least = round(_SHIFT_COST * template.perfect), round(template.base + _LEAST_SCORE * template.perfect)
    width, count = page.shape[2], len(strips) - 1
    offsets = (cells[:, 0] - anchor_y) * 8 * width + 2 * (cells[:, 1] - anchor_x)
    sums = np.zeros((count, width), np.int32)
    first = 0
    while first < len(keys):
        last = first
        while last + 1 < len(keys) and keys[last + 1] == keys[last] + 1:
            last += 1
        y, start = top + keys[first] // ROW_KEYS, left + keys[first] % ROW_KEYS * _BLOCK
        stop = start + (last + 1 - first) * _BLOCK
        for strip in range(count):
            # Two blocks at a time share the word's values. The second may lie past the run, and is then not read.
            for x in range(start, stop, 2 * _BLOCK):
                a = b = full(0, np.int32, 16)
                for cell in range(strips[strip], strips[strip + 1]):
                    for pair in range(VALUES // 2):
                        at = 8 * y * width + 2 * x + offsets[cell] + 2 * pair * width
                        own = repeated_pair(values, VALUES * cell + 2 * pair)
                        a += pair_products(convert(load(page, at, 32), np.int16), own)
                        b += pair_products(convert(load(page, at + 2 * _BLOCK, 32), np.int16), own)
                store(sums, strip * width + x, a)
                store(sums, strip * width + x + _BLOCK, b)
        # From both ends to the middle strip, each strip takes the best of three places of the one before.
        for turn in range(count - 1):
            source = turn if turn < count // 2 else count - 1 - (turn - count // 2)
            target = source + 1 if turn < count // 2 else source - 1
            sums[source, start - 1], sums[source, stop] = sums[source, start], sums[source, stop - 1]
            for x in range(start, stop, _BLOCK):
                at = source * width + x
                shifted = maximum(load(sums, at - 1, 16), load(sums, at + 1, 16)) - shift_cost
                store(
                    sums, target * width + x, load(sums, target * width + x, 16) + maximum(load(sums, at, 16), shifted)
                )
        for x in range(start, stop, _BLOCK):
            store(scores, y * width + x, maximum(load(sums, count // 2 * width + x, 16) - least, 0))
        first = last + 1
    places, found, reach = np.empty((len(keys) * _BLOCK, 3), np.int64), 0, min(max(1, anchor_x // 2), 4)
    bests = np.empty(len(keys), np.int32)
    for block, key in enumerate(keys):
        y, x = top + key // ROW_KEYS, left + key % ROW_KEYS * _BLOCK
        at = y * width + x
        bests[block] = -integer_min(0 - load(scores, at, 16))
        # Of equal neighbours, the first one wins.
        earlier = later = full(0, np.int32, 16)
        for step in range(-reach, reach + 1):
            earlier = maximum(earlier, load(scores, at - width + step, 16))
            later = maximum(later, load(scores, at + width + step, 16))
        for step in range(1, reach + 1):
            earlier, later = maximum(earlier, load(scores, at - step, 16)), maximum(later, load(scores, at + step, 16))
        lanes = bits(load(scores, at, 16) > maximum(earlier, later - 1))
        for lane in range(_BLOCK if lanes else 0):
            if lanes >> lane & 1:
                places[found, 0] = scores[at + lane] + least
                places[found, 1], places[found, 2] = x + lane - left - anchor_x, y - top - anchor_y
                found += 1
    for key in keys:
        store(scores, (top + key // ROW_KEYS) * width + left + key % ROW_KEYS * _BLOCK, full(0, np.int32, 16))
    return places[:found].copy(), bests
