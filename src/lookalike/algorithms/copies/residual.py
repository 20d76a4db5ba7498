"""What a plane of a copy has beyond its prediction, once its own quantisation is allowed for.

JPEG rounds each coefficient of an 8×8 block's cosine transform to a multiple of a step, so a true copy lies within
half a step of its source in every coefficient. What lies further is the excess. With steps of 0, all of the
difference is excess.
"""

from typing import NamedTuple

import numpy as np

from lookalike.algorithms.kernels.jit import fast_kernel
from lookalike.arrays import Array, frozen

BLOCK = 8
NO_STEPS = np.zeros((BLOCK, BLOCK), np.float32)

_COSINES = np.cos(np.outer(np.arange(BLOCK), np.arange(BLOCK) + 0.5) * np.pi / BLOCK) / 2
_COSINES[0] /= 2**0.5
_BASIS = _COSINES.astype(np.float32)
_BASES = np.array([_BASIS, _BASIS.T])
"""Forward and backward."""
_BATCH = 80
"""Blocks. The arrays of this many stay in the nearest caches."""
_ROUNDING = 0.6
"""How far the rounding of pixels to whole levels moves a coefficient: twice its standard deviation."""
_COUNTED_BLOCKS, _TRIED_BLOCKS = 1024, 192
_UNCLIPPING_ROUNDS, _OVERSHOOT, _STALLED = 24, np.float32(1.9), 0.98
"""Projections converge sooner if each goes further than it must. They stop when a round leaves this share."""
SETTLED = 0.25
"""A mean square excess, in levels, so small that further rounds would change no decision."""


class Blocks(NamedTuple):
    """Each is a map of blocks, in grey levels unless it says otherwise."""

    peak: Array
    """The largest excess, as a mean over 2×2 pixels."""
    shift: Array
    """The mean excess."""
    tone: Array
    activity: Array
    """The mean and the standard deviation of the prediction."""
    gained: Array
    lost: Array
    """The mean square excess where the copy has more detail than the prediction, and where it has less."""
    offsets: Array
    coded: Array
    """The summed distance, in steps, from the prediction to the coefficients that are not 0; and their number."""
    missed: Array
    """How many coefficients are further from the prediction than quantisation puts them."""

    @property
    def energy(self) -> Array:
        """The mean square excess."""
        total: Array = self.gained + self.lost + self.shift**2
        return total


def measured(copy: Array, prediction: Array, steps: Array, other_steps: Array = NO_STEPS) -> Blocks:
    """Of two uint8 planes. `other_steps` are the prediction's own, where both were compressed from a third image."""
    maps = np.zeros((len(Blocks._fields), -(-len(copy) // BLOCK), -(-copy.shape[1] // BLOCK)), np.float32)
    box = (steps + other_steps) / 2 + _ROUNDING * (steps > 0)
    _measure(frozen(copy), frozen(prediction), frozen(steps.ravel()), box.astype(np.float32).ravel(), _BASES, maps)
    return Blocks(*maps)


def _sampled(plane: Array, count: int) -> Array:
    """The coefficients of whole blocks, spread evenly over the plane, as (blocks, 8, 8)."""
    rows, columns = len(plane) // BLOCK, plane.shape[1] // BLOCK
    row, column = np.divmod(np.linspace(0, rows * columns - 1, min(count, rows * columns)).astype(int), max(1, columns))
    blocks = plane[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)[row, :, column]
    coefficients: Array = _BASIS @ (blocks - np.float32(128)) @ _BASIS.T
    return coefficients


def count_beyond(plane: Array, level: float) -> float:
    """About how many coefficients of the plane's detail are larger than `level`."""
    # Off the grid of a JPEG that the plane may come from, whose zeros no other codec gets for free.
    detail = _sampled(plane[BLOCK // 2 :, BLOCK // 2 :], _COUNTED_BLOCKS).reshape(-1, BLOCK**2)[:, 1:]
    return float(np.mean(np.abs(detail) > level) if detail.size else 1) * plane.size


def excess_after(copy: Array, prediction: Array, steps: Array, earlier_steps: Array) -> Array:
    """On a sample of blocks, the summed excess that is left if the prediction is first quantised with each table."""
    own, predicted = _sampled(copy, _TRIED_BLOCKS), _sampled(prediction, _TRIED_BLOCKS)
    tables = earlier_steps[:, None]
    excess: Array = (np.abs(np.rint(predicted / tables) * tables - own) - steps / 2 - _ROUNDING).clip(0)
    sums: Array = excess.sum(axis=(1, 2, 3))
    return sums


# The kernels work on batches of blocks, as (64, blocks), so that each step is one loop over a long vector.


@fast_kernel
def _mix(source: Array, basis: Array, result: Array, stride: int, count: int) -> None:
    """The transform down the blocks, with a `stride` of 8, or across them, with 1."""
    for line in range(8):
        at = line * (8 // stride)
        a, b, c, d = source[at], source[at + stride], source[at + 2 * stride], source[at + 3 * stride]
        e, f, g, h = source[at + 4 * stride], source[at + 5 * stride], source[at + 6 * stride], source[at + 7 * stride]
        for frequency in range(8):
            out, weights = result[at + frequency * stride], basis[frequency]
            w0, w1, w2, w3 = weights[0], weights[1], weights[2], weights[3]
            w4, w5, w6, w7 = weights[4], weights[5], weights[6], weights[7]
            for i in range(count):
                out[i] = w0 * a[i] + w1 * b[i] + w2 * c[i] + w3 * d[i] + w4 * e[i] + w5 * f[i] + w6 * g[i] + w7 * h[i]


@fast_kernel
def _transform(source: Array, basis: Array, between: Array, result: Array, count: int) -> None:
    _mix(source, basis, between, 8, count)
    _mix(between, basis, result, 1, count)


@fast_kernel
def _excess(difference: Array, box: Array, excess: Array, energy: Array, count: int) -> None:
    """`energy` gets each block's mean square."""
    energy[:] = 0
    for at in range(64):
        line, out, limit = difference[at], excess[at], box[at]
        for i in range(count):
            out[i] = line[i] - min(max(line[i], -limit), limit)
            energy[i] += out[i] * out[i] * np.float32(1 / 64)


@fast_kernel
def _gather(plane: Array, top: int, start: int, blocks: Array, count: int) -> None:
    """Levels around 0. The last row and column fill up a block that reaches beyond the plane."""
    height, width = plane.shape
    whole = min(count, (width - start) // 8)
    for at in range(64):
        line, out = plane[min(top + at // 8, height - 1), min(start + at % 8, width - 1) :], blocks[at]
        for i in range(whole):
            out[i] = np.float32(line[8 * i]) - np.float32(128)
        if whole < count:
            out[whole] = np.float32(line[min(8 * whole, len(line) - 1)]) - np.float32(128)


@fast_kernel
def _unclip(work: Array, chosen: Array, rows: int, last: int, columns: int, box: Array, bases: Array) -> None:
    """The decoder cut off what lay beyond black, white or the image's edge. Look for values there that fit the box.

    `rows` of each block lie in the image, and `columns` of the block `last`. The excess in `work` is replaced.
    """
    count, own = len(chosen), np.empty((7, 64, len(chosen)), np.float32)
    residual, least, most, excess, between, other = own[0], own[1], own[2], own[3], own[4], own[5]
    for at in range(64):
        for i in range(count):
            level, value = work[0, at, chosen[i]], work[1, at, chosen[i]]
            is_outside = at // 8 >= rows or (chosen[i] == last and at % 8 >= columns)
            residual[at, i], excess[at, i] = value, work[4, at, chosen[i]]
            least[at, i] = -512 if is_outside or level == -128 else value
            most[at, i] = 512 if is_outside or level == 127 else value
    energy, before = own[6, 0], np.inf
    for _ in range(_UNCLIPPING_ROUNDS):
        _transform(excess, bases[1], between, other, count)
        for at in range(64):
            for i in range(count):
                residual[at, i] = min(max(residual[at, i] - _OVERSHOOT * other[at, i], least[at, i]), most[at, i])
        _transform(residual, bases[0], between, other, count)
        _excess(other, box, excess, energy, count)
        left = 0.0
        for i in range(count):
            left += max(0.0, energy[i] - SETTLED / 2) ** 0.5
        if left == 0 or left > _STALLED * before:
            break
        before = left
    for at in range(64):
        for i in range(count):
            work[4, at, chosen[i]] = excess[at, i] if energy[i] > SETTLED else 0


@fast_kernel
def _sum_up(work: Array, steps: Array, is_whole: Array, sums: Array, count: int) -> None:
    """The maps from `gained` on, of one batch."""
    gained, lost, offsets, coded, missed = sums[4], sums[5], sums[6], sums[7], sums[8]
    for at in range(1, 64):
        own, difference, excess = work[2, at], work[3, at], work[4, at]
        for i in range(count):
            square = excess[i] * excess[i] * np.float32(1 / 64)
            is_gain = np.float32(abs(own[i]) > abs(own[i] - difference[i]))
            gained[i] += is_gain * square
            lost[i] += square - is_gain * square
        if steps[at] > 0:
            half, inverse = steps[at] * np.float32(0.5), np.float32(1) / steps[at]
            for i in range(count):
                is_coded = is_whole[i] * np.float32(abs(own[i]) > half)
                offsets[i] += is_coded * abs(difference[i]) * inverse
                coded[i] += is_coded
                missed[i] += is_whole[i] * np.float32(excess[i] != 0)


@fast_kernel
def _peaks(pixels: Array, peaks: Array, count: int) -> None:
    for at in range(55):
        if at % 8 < 7:
            a, b, c, d = pixels[at], pixels[at + 1], pixels[at + 8], pixels[at + 9]
            for i in range(count):
                peaks[i] = max(peaks[i], abs(a[i] + b[i] + c[i] + d[i]) * np.float32(0.25))


@fast_kernel
def _measure(copy: Array, prediction: Array, steps: Array, box: Array, bases: Array, maps: Array) -> None:
    work, sums = np.zeros((6, 64, _BATCH), np.float32), np.zeros((len(maps) + 2, _BATCH), np.float32)
    own, residual, coefficients, difference, excess, between = work[0], work[1], work[2], work[3], work[4], work[5]
    tone, squares, is_whole, energy = sums[2], sums[3], sums[-2], sums[-1]
    (height, width), chosen = copy.shape, np.empty(_BATCH, np.int64)
    for row in range(maps.shape[1]):
        for first in range(0, maps.shape[2], _BATCH):
            count = min(_BATCH, maps.shape[2] - first)
            rows, columns = height - 8 * row, width - 8 * (first + count - 1)
            _gather(copy, 8 * row, 8 * first, own, count)
            _gather(prediction, 8 * row, 8 * first, residual, count)
            sums[:] = 0
            is_whole[:] = rows >= 8
            is_whole[count - 1] *= columns >= 8
            for at in range(64):
                level, line = own[at], residual[at]
                for i in range(count):
                    tone[i] += line[i]
                    squares[i] += line[i] * line[i]
                    is_whole[i] *= np.float32((level[i] > -128) & (level[i] < 127))
                    line[i] = level[i] - line[i]
            _transform(own, bases[0], between, coefficients, count)
            _transform(residual, bases[0], between, difference, count)
            _excess(difference, box, excess, energy, count)
            cut, most = 0, np.float32(0)
            for i in range(count):
                most = max(most, energy[i])
                if steps[0] > 0 and not is_whole[i] and energy[i] > 0:
                    chosen[cut], cut = i, cut + 1
            if cut:
                _unclip(work, chosen[:cut], rows, count - 1, columns, box, bases)
            _sum_up(work, steps, is_whole, sums, count)
            if most > SETTLED:
                _transform(excess, bases[1], between, residual, count)
                _peaks(residual, sums[0], count)
            for i in range(count):
                mean = tone[i] / 64
                sums[1, i], tone[i], squares[i] = excess[0, i] / 8, mean + 128, max(squares[i] / 64 - mean**2, 0) ** 0.5
                for each in range(len(maps)):
                    maps[each, row, first + i] = sums[each, i]
