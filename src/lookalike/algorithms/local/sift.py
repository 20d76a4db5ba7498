"""RootSIFT descriptors (Lowe, 2004; Arandjelović and Zisserman, 2012), at 4 bits a value.

Each patch is resampled on a fixed grid in its keypoint's frame, so all spatial weights are constants.
A descriptor is 8 directions × 4 rows × 4 columns.
"""

import math

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import (
    convert,
    full,
    gather,
    load,
    magnitude,
    maximum,
    minimum,
    root,
    store,
    where,
)
from lookalike.algorithms.local import scale_space
from lookalike.algorithms.local.scale_space import LEVEL, OCTAVE, SIGMA, STRENGTH, X, Y
from lookalike.arrays import Array, frozen

LENGTH = 128
_TURN_SIDE, _TURN_STEP, _TURN_BINS = 14, 0.7, 36
_PATCH_SIDE, _PATCH_STEP, _CELL_SAMPLES = 22, 0.8, 4
_SECOND_PEAK = 0.85
_SCALE_BIAS = 0.5
"""Coarse points outlast blur and shrinking, so they rank above fine ones of the same strength."""
_SPAN = 512


def _grid(side: int) -> Array:
    """The (u, v) of a square's samples, row by row."""
    v, u = np.divmod(np.arange(_SPAN), side)
    return np.array([u, v], np.float32) - np.float32((side - 1) / 2)


def _weights() -> tuple[Array, Array]:
    """Each sample's weight for the turn, and in each of the 16 cells. The rim only serves gradients."""
    u, v = _grid(_TURN_SIDE)
    turn = np.exp(-0.5 * (u**2 + v**2) * (_TURN_STEP / 1.8) ** 2) * (np.hypot(u, v) < _TURN_SIDE / 2 - 1)
    u, v = _grid(_PATCH_SIDE) / _CELL_SAMPLES
    across, down = (np.maximum(0, 1 - np.abs(axis[:, None] - np.arange(-1.5, 2))) for axis in (u, v))
    cells = down[:, :, None] * across[:, None, :] * np.exp(-(u**2 + v**2) / 8)[:, None, None]
    return frozen(turn.astype(np.float32)), frozen(cells.astype(np.float32).reshape(-1, 16))


_GRIDS = frozen(_grid(_TURN_SIDE)), frozen(_grid(_PATCH_SIDE))
_WEIGHTS = _weights()


def describe(grey: Array, most: int, norm: float) -> tuple[Array, Array]:
    """The strongest points as (x, y, σ, angle), with pixel centres at whole numbers, and their descriptors."""
    space = scale_space.pyramid(grey)
    found = scale_space.extrema(space)
    merit = found[:, STRENGTH] * (found[:, SIGMA] * 2 ** found[:, OCTAVE]) ** _SCALE_BIAS
    return described(space, found[np.argsort(-merit, kind="stable")[:most]], most, norm)


def described(space: scale_space.Pyramid, found: Array, most: int, norm: float) -> tuple[Array, Array]:
    """As `describe`, for chosen extrema. One with two main directions gives two points, up to `most` in all."""
    points, sums = np.empty((most, 4), np.float32), np.zeros((most, LENGTH), np.float32)
    work = np.zeros((4, _SPAN + 64), np.float32)
    count = _describe(space.values, space.octaves, found, *_GRIDS, *_WEIGHTS, work, points, sums)
    sums = sums[:count]
    np.minimum(sums, 0.2 * np.sqrt(np.einsum("ij,ij->i", sums, sums))[:, None], out=sums)
    sums *= norm**2 / (sums.sum(axis=1, keepdims=True) + np.float32(1e-20))
    return points[:count], np.minimum(np.sqrt(sums, out=sums) + np.float32(0.5), 15).astype(np.uint8)


@kernel
def _gradients(
    values: Array,
    octaves: Array,
    point: Array,
    grid: Array,
    side: np.int64,
    step: float,
    angle: float,
    work: Array,
) -> None:
    """Fills `work` with a patch's samples, their gradients' lengths, and their directions in turns (0..1)."""
    octave = np.int64(point[OCTAVE])
    height, width, stride = octaves[octave, 1], octaves[octave, 2], octaves[octave, 3]
    start = octaves[octave, 0] + np.int64(point[LEVEL]) * height * stride
    cosine, sine = math.cos(angle) * step * point[SIGMA], math.sin(angle) * step * point[SIGMA]
    for at in range(0, side * side, 16):
        u, v = load(grid, at, 16), load(grid, _SPAN + at, 16)
        x = minimum(maximum(u * cosine - v * sine + point[X], 0), width - 1.001)
        y = minimum(maximum(u * sine + v * cosine + point[Y], 0), height - 1.001)
        column, row = convert(x, np.int32), convert(y, np.int32)
        x, y, cell = (
            x - convert(column, np.float32),
            y - convert(row, np.float32),
            row * stride + column + start,
        )
        upper, lower = gather(values, cell), gather(values, cell + stride)
        upper += (gather(values, cell + 1) - upper) * x
        lower += (gather(values, cell + stride + 1) - lower) * x
        store(work, at, upper + (lower - upper) * y)
    for at in range(side, side * side - side, 16):
        x = load(work, at + 1, 16) - load(work, at - 1, 16)
        y = load(work, at + side, 16) - load(work, at - side, 16)
        across, down = magnitude(x), magnitude(y)
        slope = minimum(across, down) / (maximum(across, down) + 1e-12)
        # The arctangent, to within a tenth of a degree.
        turn = slope * (0.125 + (1 - slope) * (0.03895 + 0.01055 * slope))
        turn = where(down > across, 0.25 - turn, turn)
        turn = where(x < 0, 0.5 - turn, turn)
        store(work, work.shape[1] + at, root(x * x + y * y))
        store(work, 2 * work.shape[1] + at, where(y < 0, 1 - turn, turn))


@kernel
def _describe(
    values: Array,
    octaves: Array,
    found: Array,
    turn_grid: Array,
    patch_grid: Array,
    turn_weights: Array,
    cell_weights: Array,
    work: Array,
    points: Array,
    sums: Array,
) -> int:
    lengths, directions, bins = work[1], work[2], work[3]
    count = 0
    for index in range(len(found)):
        point = found[index]
        _gradients(values, octaves, point, turn_grid, np.int64(_TURN_SIDE), _TURN_STEP, 0.0, work)
        store(bins, 0, full(0, np.float32, 64))
        for at in range(_TURN_SIDE, _TURN_SIDE * (_TURN_SIDE - 1)):
            place, weight = directions[at] * np.float32(_TURN_BINS), lengths[at] * turn_weights[at]
            low = np.uint32(place)
            bins[low] += weight * (np.float32(low + 1) - place)
            bins[low + 1] += weight * (place - np.float32(low))
        bins[0], bins[1] = bins[0] + bins[_TURN_BINS], bins[1] + bins[_TURN_BINS + 1]
        for at in range(_TURN_BINS):
            bins[_TURN_BINS + at] = bins[at]
        # The bins run on past a full turn, so that every one has neighbours on both sides.
        smooth, peak = bins[128:], np.float32(0)
        for at in range(_TURN_BINS + 2):
            smooth[at] = bins[at] + bins[at + 4] + 4 * (bins[at + 1] + bins[at + 3]) + 6 * bins[at + 2]
            peak = max(peak, smooth[at])
        for at in range(1, _TURN_BINS + 1):
            before, own, after = smooth[at - 1], smooth[at], smooth[at + 1]
            if own <= before or own < after or own < _SECOND_PEAK * peak or count == len(points):
                continue
            angle = (at + 2 + (before - after) / (2 * (before - 2 * own + after))) * (2 * math.pi / _TURN_BINS)
            _gradients(values, octaves, point, patch_grid, np.int64(_PATCH_SIDE), _PATCH_STEP, angle, work)
            for sample in range(_PATCH_SIDE, _PATCH_SIDE * (_PATCH_SIDE - 1)):
                place = directions[sample] * np.float32(8)
                low = np.uint32(place)
                cells = load(cell_weights, sample * 16, 16) * lengths[sample]
                upper = cells * (place - np.float32(low))
                first, second = count * LENGTH + np.int64(low & 7) * 16, count * LENGTH + np.int64((low + 1) & 7) * 16
                store(sums, first, load(sums, first, 16) + (cells - upper))
                store(sums, second, load(sums, second, 16) + upper)
            scale = 2.0 ** point[OCTAVE]
            points[count, 0], points[count, 1] = point[X] * scale, point[Y] * scale
            points[count, 2], points[count, 3] = point[SIGMA] * scale, angle
            count += 1
    return count
