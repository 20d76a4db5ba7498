"""The directions of a glyph's strokes: the gradient in 8 directions, pooled on a 7×7 grid, square-rooted."""

import math

import numpy as np

from lookalike.algorithms.kernels.jit import fast_kernel
from lookalike.arrays import Array, frozen

FRAME = (28, 28)
GRID = 7
DIRECTIONS = 8
LENGTH = DIRECTIONS * GRID**2
# The standard deviation of a cell's Gaussian window, in cells.
POOLING = 0.6


def describe(frames: Array) -> Array:
    """(n, 392) uint8 from (n, *FRAME) uint8, as [row, column, direction].

    Directions turn from rightwards to downwards, 45° apart. A row's largest value is 255, or 0 if blank.
    """
    side = FRAME[0]
    distances = (np.arange(side) + 0.5) * GRID / side - (np.arange(GRID)[:, None] + 0.5)
    windows = np.exp(-0.5 * (distances / POOLING) ** 2).astype(np.float32)
    vectors = np.empty((len(frames), GRID * GRID * DIRECTIONS), np.uint8)
    padded = np.zeros((side + 2, side + 2), np.float32)
    planes = np.empty((side, side * DIRECTIONS), np.float32)
    bands = np.empty((GRID, side * DIRECTIONS), np.float32)
    _describe_all(frozen(frames), windows, padded, planes, bands, np.empty(vectors.shape[1], np.float32), vectors)
    return vectors


def directions(image: Array) -> Array:
    """(height, width, DIRECTIONS) float32: the gradient of an image that has zeros all round it."""
    planes = np.empty((len(image), image.shape[1] * DIRECTIONS), np.float32)
    _split_gradient(np.pad(image.astype(np.float32), 1), planes)
    return planes.reshape(*image.shape, DIRECTIONS)


@fast_kernel
def _describe_all(
    frames: Array, windows: Array, padded: Array, planes: Array, bands: Array, cells: Array, vectors: Array
) -> None:
    for index in range(len(frames)):
        for y in range(frames.shape[1]):
            for x in range(frames.shape[2]):
                padded[y + 1, x + 1] = frames[index, y, x]
        _split_gradient(padded, planes)
        _pool(planes, windows, bands, cells)
        peak = np.float32(1e-9)
        for place in range(len(cells)):
            peak = max(peak, cells[place])
        for place in range(len(cells)):
            vectors[index, place] = np.int32(255 * math.sqrt(cells[place] / peak) + 0.5)


@fast_kernel
def _split_gradient(padded: Array, planes: Array) -> None:
    """Writes each Sobel gradient as a sum along its two nearest directions, a straight and a diagonal."""
    zero, root_two = np.float32(0), np.float32(math.sqrt(2))
    for y in range(len(planes)):
        above, level, below, line = padded[y], padded[y + 1], padded[y + 2], planes[y]
        for x in range(len(level) - 2):
            falling, rising = below[x + 2] - above[x], above[x + 2] - below[x]
            across, down = level[x + 2] - level[x], below[x + 1] - above[x + 1]
            right, down = falling + rising + across + across, falling - rising + down + down
            at = x * DIRECTIONS
            line[at] = max(right - abs(down), zero)
            line[at + 1] = max(min(right, down), zero) * root_two
            line[at + 2] = max(down - abs(right), zero)
            line[at + 3] = max(min(-right, down), zero) * root_two
            line[at + 4] = max(-right - abs(down), zero)
            line[at + 5] = max(min(-right, -down), zero) * root_two
            line[at + 6] = max(-down - abs(right), zero)
            line[at + 7] = max(min(right, -down), zero) * root_two


@fast_kernel
def _pool(planes: Array, windows: Array, bands: Array, cells: Array) -> None:
    """The Gaussian is separable: rows into bands first, then each band's columns into cells."""
    for row in range(GRID):
        band = bands[row]
        for place in range(len(band)):
            band[place] = 0
        for y in range(len(planes)):
            weight, line = windows[row, y], planes[y]
            for place in range(len(band)):
                band[place] += weight * line[place]
        for column in range(GRID):
            for direction in range(DIRECTIONS):
                total = np.float32(0)
                for x in range(FRAME[1]):
                    total += windows[column, x] * band[x * DIRECTIONS + direction]
                cells[(row * GRID + column) * DIRECTIONS + direction] = total
