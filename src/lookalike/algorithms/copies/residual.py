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
_ROUNDING = 0.6
"""How far the rounding of pixels to whole levels moves a coefficient: twice its standard deviation."""
_SAMPLED_BLOCKS = 1024
_UNCLIPPING_ROUNDS = 24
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

    @property
    def energy(self) -> Array:
        """The mean square excess."""
        total: Array = self.gained + self.lost + self.shift**2
        return total


def measured(copy: Array, prediction: Array, steps: Array, other_steps: Array = NO_STEPS) -> Blocks:
    """Of two uint8 planes. `other_steps` are the prediction's own, where both were compressed from a third image."""
    maps = np.zeros((len(Blocks._fields), -(-len(copy) // BLOCK), -(-copy.shape[1] // BLOCK)), np.float32)
    box = (steps + other_steps) / 2 + _ROUNDING * (steps > 0)
    _measure(frozen(copy), frozen(prediction), frozen(steps.ravel()), box.astype(np.float32).ravel(), _BASIS, maps)
    return Blocks(*maps)


def count_beyond(plane: Array, level: float) -> float:
    """About how many coefficients of the plane's detail are larger than `level`."""
    # Off the grid of a JPEG that the plane may come from, whose zeros no other codec gets for free.
    inner = plane[BLOCK // 2 :, BLOCK // 2 :]
    rows, columns = len(inner) // BLOCK, inner.shape[1] // BLOCK
    if not rows * columns:
        return float(plane.size)
    row, column = np.divmod(np.linspace(0, rows * columns - 1, _SAMPLED_BLOCKS).astype(int), columns)
    blocks = inner[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)[row, :, column]
    detail = (_BASIS @ blocks @ _BASIS.T).reshape(len(blocks), -1)[:, 1:]
    return float(np.mean(np.abs(detail) > level)) * plane.size


@fast_kernel
def _transform(block: Array, basis: Array, between: Array, result: Array) -> None:
    """`basis @ block @ basis.T`, on blocks that are flat arrays."""
    for row in range(8):
        for column in range(8):
            total = np.float32(0)
            for at in range(8):
                total += basis[8 * row + at] * block[8 * column + at]
            between[8 * row + column] = total
    for row in range(8):
        for column in range(8):
            total = np.float32(0)
            for at in range(8):
                total += basis[8 * row + at] * between[8 * column + at]
            result[8 * row + column] = total


@fast_kernel
def _excess(difference: Array, box: Array, excess: Array) -> float:
    """Also gives its mean square."""
    total = np.float32(0)
    for at in range(64):
        excess[at] = difference[at] - min(max(difference[at], -box[at]), box[at])
        total += excess[at] * excess[at]
    return float(total / 64)


@fast_kernel
def _measure(copy: Array, prediction: Array, steps: Array, box: Array, basis: Array, maps: Array) -> None:
    forward, backward = basis.copy().ravel(), basis.T.copy().ravel()
    work = np.zeros((9, 64), np.float32)
    own, residual, coefficients, difference = work[0], work[1], work[2], work[3]
    excess, between, least, most, left = work[4], work[5], work[6], work[7], work[8]
    height, width = copy.shape
    is_quantised = steps[0] > 0
    for row in range(maps.shape[1]):
        for column in range(maps.shape[2]):
            top, start = 8 * row, 8 * column
            total = squares = differing = clipped = np.int32(0)
            for y in range(8):
                line, predicted_line = copy[min(top + y, height - 1)], prediction[min(top + y, height - 1)]
                for x in range(8):
                    inside = np.uint64(min(start + x, width - 1))
                    value, predicted = np.int32(line[inside]), np.int32(predicted_line[inside])
                    own[8 * y + x], residual[8 * y + x] = value - 128, value - predicted
                    total, squares = np.int32(total + predicted), np.int32(squares + predicted * predicted)
                    differing = np.int32(differing | (value ^ predicted))
                    clipped = np.int32(clipped + ((value == 0) | (value == 255)))
            maps[2, row, column] = total / 64
            maps[3, row, column] = max(squares / 64 - (total / 64) ** 2, 0) ** 0.5
            if not differing and not is_quantised:
                continue
            _transform(own, forward, between, coefficients)
            _transform(residual, forward, between, difference)
            energy = _excess(difference, box, excess)
            is_cut = is_quantised and (clipped > 0 or top + 8 > height or start + 8 > width)
            if is_cut and energy > SETTLED:
                # The decoder cut off what lay beyond black, white or the image's edge. Look for values there that fit.
                for at in range(64):
                    is_outside = top + at // 8 >= height or start + at % 8 >= width
                    least[at] = -512 if is_outside or own[at] == -128 else residual[at]
                    most[at] = 512 if is_outside or own[at] == 127 else residual[at]
                for _ in range(_UNCLIPPING_ROUNDS):
                    _transform(excess, backward, between, left)
                    for at in range(64):
                        residual[at] = min(max(residual[at] - np.float32(1.9) * left[at], least[at]), most[at])
                    _transform(residual, forward, between, difference)
                    energy = _excess(difference, box, excess)
                    if energy < SETTLED:
                        break
            if is_quantised and not is_cut:
                offsets = coded = np.float32(0)
                for at in range(1, 64):
                    is_coded = np.float32(abs(coefficients[at]) > steps[at] / 2)
                    offsets += is_coded * abs(difference[at]) / steps[at]
                    coded += is_coded
                maps[6, row, column], maps[7, row, column] = offsets, coded
            if energy == 0 or (is_cut and energy < SETTLED):
                continue
            gained = lost = np.float32(0)
            for at in range(1, 64):
                is_gain = np.float32(abs(coefficients[at]) > abs(coefficients[at] - difference[at]))
                gained += is_gain * excess[at] * excess[at]
                lost += (1 - is_gain) * excess[at] * excess[at]
            maps[1, row, column], maps[4, row, column], maps[5, row, column] = excess[0] / 8, gained / 64, lost / 64
            if energy > SETTLED:
                _transform(excess, backward, between, left)
                peak = np.float32(0)
                for y in range(7):
                    for x in range(7):
                        at = 8 * y + x
                        peak = max(peak, abs(left[at] + left[at + 1] + left[at + 8] + left[at + 9]))
                maps[0, row, column] = peak / 4
