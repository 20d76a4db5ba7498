"""A glyph as points along the middle of its strokes, so that the width of the pen does not count.

The thinning is that of Z. Guo and R. Hall, "Parallel Thinning with Two-Subiteration Algorithms", CACM 32(3), 1989,
on a whole row of bits at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import popcount
from lookalike.arrays import Array

SIDE = 48
"""Of the largest bitmaps. A row must fit in 64 bits."""
POINTS = 96
# Layers of pixels to peel. What is thicker is a solid shape and not a stroke, and keeps its outline.
_LAYERS = 6


class Skeletons(NamedTuple):
    points: Array
    """(n, 2, POINTS): x and y from the centre, in standard deviations. Any first few are spread over all the ink."""
    pieces: Array
    loops: Array
    lengths: Array
    """Of all strokes together, relative to the glyph's size."""
    pens: Array
    """The mean width of the strokes before thinning, as a share of the bitmap's side."""

    def at(self, rows: Array | slice) -> "Skeletons":
        return Skeletons(*(array[rows] for array in self))


def skeletons(bitmaps: Array) -> Skeletons:
    """From (n, side, side / 8) uint8, as `ink.bitmaps` gives them."""
    count, side = bitmaps.shape[:2]
    # An empty row above and below each bitmap keeps it apart from the next.
    padded = np.zeros((count, SIDE + 2, 8), np.uint8)
    padded[:, 1 : side + 1, : side // 8] = bitmaps
    rows = padded.view("<i8")[..., 0]
    points, (pieces, loops, lengths, pens) = np.zeros((count, 2, POINTS), np.float32), np.ones((4, count))
    _measure_pens(rows, pens)
    _thin(rows.ravel(), np.zeros(rows.size, np.int64))
    _trace_all(rows, np.empty((3, (SIDE + 2) * 64), np.int32), points, pieces, loops, lengths)
    return Skeletons(points, pieces, loops, lengths, pens / side)


@kernel
def _measure_pens(rows: Array, pens: Array) -> None:
    """A stroke's width is twice its area over its outline, which is π/4 of the steps between ink and ground."""
    for index in range(len(rows)):
        bitmap, area, steps = rows[index], 0, 0
        for y in range(1, SIDE + 2):
            area += popcount(bitmap[y])
            steps += popcount(bitmap[y] ^ bitmap[y - 1]) + popcount(bitmap[y] ^ (bitmap[y] << 1))
        pens[index] = 2 * area / (math.pi / 4 * max(steps, 1))


@kernel
def _two_or_more(a: int, b: int, c: int, d: int) -> int:
    return (a & b) | (c & d) | ((a | b) & (c | d))


@kernel
def _thin(rows: Array, spare: Array) -> None:
    for turn in range(2 * _LAYERS):
        for y in range(len(rows) - 2):
            n, middle, s = rows[y], rows[y + 1], rows[y + 2]
            nw, ne, w, e, sw, se = n << 1, n >> 1, middle << 1, middle >> 1, s << 1, s >> 1
            a, b, c, d = ~n & (ne | e), ~e & (se | s), ~s & (sw | w), ~w & (nw | n)
            is_no_bridge = (a | b | c | d) & ~_two_or_more(a, b, c, d)
            is_no_end = _two_or_more(nw | n, ne | e, se | s, sw | w) & _two_or_more(n | ne, e | se, s | sw, w | nw)
            is_enclosed = (nw | n) & (ne | e) & (se | s) & (sw | w) & (n | ne) & (e | se) & (s | sw) & (w | nw)
            is_on_other_side = (n | ne | ~se) & e if turn % 2 else (s | sw | ~nw) & w
            spare[y + 1] = is_no_bridge & is_no_end & ~is_enclosed & ~is_on_other_side
        for y in range(len(rows)):
            rows[y] &= ~spare[y]


@kernel
def _trace_all(rows: Array, scratch: Array, points: Array, pieces: Array, loops: Array, lengths: Array) -> None:
    xs, ys = scratch[0], scratch[1]
    for index in range(len(rows)):
        bitmap, count = rows[index], 0
        pieces[index], loops[index] = _topology(bitmap, scratch[2])
        for y in range(1, SIDE + 1):
            edge = bitmap[y] & ~(bitmap[y - 1] & bitmap[y + 1] & (bitmap[y] << 1) & (bitmap[y] >> 1))
            while edge:
                xs[count], ys[count] = popcount(~edge & (edge - 1)), y
                edge, count = edge & (edge - 1), count + 1
        if count:
            _spread(xs[:count], ys[:count], scratch[2], points[index])
            lengths[index] = count / _standardise(xs[:count], ys[:count], points[index])


@kernel
def _topology(bitmap: Array, parents: Array) -> tuple[int, int]:
    """Pieces and loops. A pixel that touches two earlier strokes joins two pieces, or else closes a loop."""
    pieces = loops = 0
    for y in range(1, SIDE + 1):
        left_to_do = bitmap[y]
        while left_to_do:
            x = popcount(~left_to_do & (left_to_do - 1))
            left_to_do &= left_to_do - 1
            at, above, has_west = y * 64 + x, (bitmap[y - 1] << 1) >> x, (bitmap[y] << 1) >> x & 1
            west, east = at - 1 if has_west else at - 65 if above & 1 else 0, at - 63 if above & 4 else 0
            parents[at] = at - 64 if above & 2 else west or east or at
            pieces += parents[at] == at
            if west and east and not above & 2:
                while parents[west] != west:
                    west = parents[west]
                while parents[east] != east:
                    east = parents[east]
                parents[east] = west
                pieces, loops = pieces - (west != east), loops + (west == east)
    return pieces, loops


@kernel
def _spread(xs: Array, ys: Array, keys: Array, points: Array) -> None:
    """Each point is the pixel farthest from those before it. A key is a squared distance above a pixel's number."""
    for pixel in range(len(xs)):
        keys[pixel] = 1 << 30
    chosen = 0
    for point in range(POINTS):
        x, y, farthest = xs[chosen], ys[chosen], np.int32(0)
        points[0, point], points[1, point] = x, y
        for pixel in range(len(xs)):
            keys[pixel] = min(keys[pixel], np.int32(((xs[pixel] - x) ** 2 + (ys[pixel] - y) ** 2) << 12 | pixel))
            farthest = max(farthest, keys[pixel])
        # With fewer pixels than points, the same ones serve again.
        chosen = int(farthest & 4095) if farthest >> 12 else (point + 1) % len(xs)


@kernel
def _standardise(xs: Array, ys: Array, points: Array) -> float:
    """Centres and scales the points by the pixels' moments, and gives the glyph's size in pixels."""
    sum_x = sum_y = sum_xx = sum_yy = 0
    for pixel in range(len(xs)):
        sum_x, sum_y = sum_x + xs[pixel], sum_y + ys[pixel]
        sum_xx, sum_yy = sum_xx + xs[pixel] ** 2, sum_yy + ys[pixel] ** 2
    centre_x, centre_y = sum_x / len(xs), sum_y / len(xs)
    sigma_x, sigma_y = math.sqrt(sum_xx / len(xs) - centre_x**2 + 1), math.sqrt(sum_yy / len(xs) - centre_y**2 + 1)
    # Narrow shapes widen, but only part of the way, so that a bar does not become a block.
    longest = max(sigma_x, sigma_y)
    sigma_x, sigma_y = math.sqrt(sigma_x * longest), math.sqrt(sigma_y * longest)
    for point in range(POINTS):
        points[0, point] = (points[0, point] - centre_x) / sigma_x
        points[1, point] = (points[1, point] - centre_y) / sigma_y
    return math.hypot(sigma_x, sigma_y)
