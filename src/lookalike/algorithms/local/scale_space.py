"""SIFT's detector: the extrema of a difference-of-Gaussians pyramid (Lowe, 2004), without the doubled octave.

The whole pyramid is one flat float32 array. Rows are padded to whole vectors.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import bits, full, load, magnitude, maximum, minimum, popcount, store, where
from lookalike.arrays import Array, frozen

_LEVELS = 6
_FIRST_SIGMA = 1.3
_SMALLEST_SIDE = 12
_BORDER = 3
_LEAST_CONTRAST = 0.7
"""In grey levels. It is low, so that dim and soft images have features; the strongest are kept."""
_MAX_CURVATURE_RATIO = 12.0
_MAX_EXTREMA = 1 << 14
_RUN = 64

X, Y, SIGMA, STRENGTH, OCTAVE, LEVEL = range(6)


class Pyramid(NamedTuple):
    """Each row of `octaves` is (start, height, width, stride)."""

    values: Array
    octaves: Array


@cache
def _taps(level: int) -> Array:
    """Half of the filter that takes the level before to this one. A photo comes with a blur of about 0.5."""
    before = _FIRST_SIGMA * 2 ** ((level - 1) / 3) if level else 0.5
    sigma = np.sqrt((_FIRST_SIGMA * 2 ** (level / 3)) ** 2 - before**2)
    taps = np.exp(-0.5 * (np.arange(int(3 * sigma) + 2) / sigma) ** 2)
    return frozen((taps / (2 * taps.sum() - 1)).astype(np.float32))


def pyramid(grey: Array, most_octaves: int = 32) -> Pyramid:
    octaves: list[tuple[int, int, int, int]] = []
    start, (height, width) = 0, grey.shape
    while min(height, width) >= _SMALLEST_SIDE and len(octaves) < most_octaves:
        stride = width + -width % _RUN
        octaves.append((start, height, width, stride))
        start, height, width = start + _LEVELS * height * stride, (height + 1) // 2, (width + 1) // 2
    values, line = np.empty(start + _RUN, np.float32), np.zeros(grey.shape[1] + 3 * _RUN, np.float32)
    source = grey
    for start, height, width, stride in octaves:
        levels = values[start : start + _LEVELS * height * stride].reshape(_LEVELS, height, stride)
        first = levels[0 if start else 1]
        first[:, :width], first[:, width:] = source, 0
        if not start:
            _blur(first, width, _taps(0), line, levels[0])
        for level in range(1, _LEVELS):
            _blur(levels[level - 1], width, _taps(level), line, levels[level])
        source = levels[3, ::2, :width:2]
    return Pyramid(values, np.array(octaves, np.int64).reshape(-1, 4))


def extrema(space: Pyramid) -> Array:
    """Rows of (X, Y, SIGMA, STRENGTH, OCTAVE, LEVEL), in the pixels of their own octave."""
    found = np.empty((_MAX_EXTREMA, 6), np.float32)
    return found[: _extrema(space.values, space.octaves, np.empty(27, np.float32), found)]


@kernel
def _blur(source: Array, width: int, taps: Array, line: Array, target: Array) -> None:
    """Down the columns into `line`, then along it. Edges repeat."""
    height, stride = source.shape
    for y in range(height):
        for x in range(0, stride, _RUN):
            total = load(source, y * stride + x, _RUN) * taps[0]
            for tap in range(1, len(taps)):
                above, below = max(y - tap, 0) * stride + x, min(y + tap, height - 1) * stride + x
                total += (load(source, above, _RUN) + load(source, below, _RUN)) * taps[tap]
            store(line, _RUN + x, total)
        store(line, 0, full(line[_RUN], np.float32, _RUN))
        store(line, _RUN + width, full(line[_RUN + width - 1], np.float32, _RUN))
        for x in range(_RUN, _RUN + stride, _RUN):
            total = load(line, x, _RUN) * taps[0]
            for tap in range(1, len(taps)):
                total += (load(line, x - tap, _RUN) + load(line, x + tap, _RUN)) * taps[tap]
            store(target, y * stride + x - _RUN, total)


@kernel
def _extrema(values: Array, octaves: Array, cube: Array, found: Array) -> int:
    """From the coarsest octave, so that a full list lacks only the finest points."""
    count = 0
    for octave in range(len(octaves) - 1, -1, -1):
        start, height, width, stride = (
            octaves[octave, 0],
            octaves[octave, 1],
            octaves[octave, 2],
            octaves[octave, 3],
        )
        plane = height * stride
        for level in range(1, 4):
            for y in range(_BORDER, height - _BORDER):
                for first in range(_BORDER, width - _BORDER, 16):
                    at = start + level * plane + y * stride + first
                    own = load(values, at + plane, 16) - load(values, at, 16)
                    strong = bits(magnitude(own) > _LEAST_CONTRAST) & ((1 << min(16, width - _BORDER - first)) - 1)
                    highest = lowest = own
                    for layer in range(3):
                        if not strong:
                            break
                        centre = at + ((layer + 1) % 3 - 1) * plane
                        for row in range(centre - stride, centre + 2 * stride, stride):
                            for near in range(row - 1, row + 2):
                                other = load(values, near + plane, 16) - load(values, near, 16)
                                highest, lowest = maximum(highest, other), minimum(lowest, other)
                        strong &= bits(own == where(own > 0, highest, lowest))
                    while strong and count < len(found):
                        lane = popcount((strong & -strong) - 1)
                        strong &= strong - 1
                        for cell in range(27):
                            near = at + lane + (cell // 9 - 1) * plane + (cell // 3 % 3 - 1) * stride + cell % 3 - 1
                            cube[cell] = values[near + plane] - values[near]
                        dx, dy, ds, strength = _refined(cube)
                        if strength > 0:
                            point = found[count]
                            point[X], point[Y], point[STRENGTH] = first + lane + dx, y + dy, strength
                            point[SIGMA] = _FIRST_SIGMA * 2.0 ** ((level + ds) / 3)
                            point[OCTAVE], point[LEVEL] = octave, level
                            count += 1
    return count


@kernel
def _refined(cube: Array) -> tuple[float, float, float, float]:
    """The offset and height of the peak of a quadratic through 3×3×3 values; height 0 for an edge or a ridge."""
    own = np.float64(cube[13])
    x, y, s = (cube[14] - cube[12]) / 2, (cube[16] - cube[10]) / 2, (cube[22] - cube[4]) / 2
    xx, yy, ss = cube[14] + cube[12] - 2 * own, cube[16] + cube[10] - 2 * own, cube[22] + cube[4] - 2 * own
    xy = (cube[17] - cube[15] - cube[11] + cube[9]) / 4
    xs = (cube[23] - cube[21] - cube[5] + cube[3]) / 4
    ys = (cube[25] - cube[19] - cube[7] + cube[1]) / 4
    a, b, c, d = yy * ss - ys * ys, xs * ys - xy * ss, xy * ys - xs * yy, xy * xs - xx * ys
    flat, determinant = xx * yy - xy * xy, xx * a + xy * b + xs * c
    dx = -(a * x + b * y + c * s) / determinant
    dy = -(b * x + (xx * ss - xs * xs) * y + d * s) / determinant
    ds = -(c * x + d * y + flat * s) / determinant
    is_blob = (xx + yy) ** 2 * _MAX_CURVATURE_RATIO < (_MAX_CURVATURE_RATIO + 1) ** 2 * flat
    is_near = abs(dx) < 1.5 and abs(dy) < 1.5 and abs(ds) < 1.5
    return dx, dy, ds, abs(own + (x * dx + y * dy + s * ds) / 2) if is_blob and is_near else 0.0
