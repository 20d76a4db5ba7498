"""eACSM: the largest common square at each position.

Where two cells are equal, side(i, j) = 1 + min(side above, side to the left, side above-left); else 0.
"""

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import convert, full, load, minimum, prefetch, store, where
from lookalike.algorithms.matrices.squares import areas, own_area
from lookalike.arrays import Array, frozen

LANES = 64
_AHEAD = 192 * LANES


def sides(a: Array, b: Array) -> Array:
    """The side of the largest common square whose bottom-right corner is at each cell."""
    found = np.zeros((a.shape[0] + 1, a.shape[1] + 1), np.int32)
    _sides(frozen(a == b), found)
    return found[1:, 1:]


@kernel
def _sides(equal: Array, found: Array) -> None:
    for row in range(equal.shape[0]):
        left = 0
        for column in range(equal.shape[1]):
            left = (min(left, min(found[row, column], found[row, column + 1])) + 1) * equal[row, column]
            found[row + 1, column + 1] = left


def fits_lanes(stack: Array) -> bool:
    """Whether symbols and sides fit a byte, and totals 32 bits."""
    return stack.dtype == np.uint8 and min(stack.shape[1:]) < 256 and own_area(stack.shape[1:], 0) < 2**32


def interleaved(stack: Array) -> Array:
    """(blocks, height, width, LANES): each cell of 64 images side by side. Zeros fill the last block."""
    blocks = np.zeros((-(-len(stack) // LANES), *stack.shape[1:], LANES), np.uint8)
    for block, start in zip(blocks, range(0, len(stack), LANES), strict=True):
        images = stack[start : start + LANES]
        block[..., : len(images)] = images.transpose(1, 2, 0)
    return blocks


def lane_totals(queries: Array, blocks: Array, alpha: float) -> Array:
    """ΣW of each query against each image of `interleaved` blocks."""
    if queries.shape[1:] != blocks.shape[1:3]:
        raise ValueError(f"queries of shape {queries.shape} against blocks of shape {blocks.shape}")
    worth = areas(min(queries.shape[1:]), alpha)
    totals = np.zeros((len(queries), len(blocks) * LANES), np.uint32)
    if worth[-1]:
        above = np.empty(queries.shape[2] * LANES, np.uint8)
        least_side, run = int(worth.searchsorted(1)), 0xFFFF // int(worth[-1])
        _lane_totals(frozen(queries), frozen(blocks), least_side, run, above, totals)
    return totals


@kernel
def _lane_totals(queries: Array, blocks: Array, least_side: int, run: int, above: Array, totals: Array) -> None:
    """Areas are summed in 16 bits for `run` cells. A block stays in the cache for all queries."""
    count, height, width = queries.shape
    nothing = full(0, np.uint8, LANES)
    for block in range(len(blocks)):
        for query in range(count):
            for column in range(width):
                store(above, column * LANES, nothing)
            total = full(0, np.uint32, LANES)
            cell, at = query * height * width, block * height * width * LANES
            for _ in range(height):
                left = corner = nothing
                for start in range(0, width, run):
                    area = full(0, np.uint16, LANES)
                    for column in range(start, min(start + run, width)):
                        prefetch(blocks, at + _AHEAD)
                        up = load(above, column * LANES, LANES)
                        is_equal = load(blocks, at, LANES) == queries.flat[np.uint64(cell)]
                        left = where(is_equal, minimum(minimum(up, corner), left) + 1, 0)
                        store(above, column * LANES, left)
                        side = convert(where(left >= least_side, left, 0), np.uint16)
                        area += side * side
                        corner, cell, at = up, cell + 1, at + LANES
                    total += convert(area, np.uint32)
            store(totals, query * totals.shape[1] + block * LANES, total)
