"""Whitening of integer descriptors, so that each way in which a collection varies counts about once.

Without it, the few traits that many values repeat (busy or plain, say) decide every comparison.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, offsets_of

COMPONENTS = 95
# A direction with less than this share of the variance is not stretched in full, as it is mostly noise.
_BLOCK_RIDGE = 0.02
_OVERALL_RIDGE = 0.05
_ROUNDING_VARIANCE = 1.0
_STEPS_A_DEVIATION = 32
_AXIS_SCALE = 2.0**24
_CHUNK = 1024


class Whitening(NamedTuple):
    """`axes` (components, d) holds whole numbers, so that float64 sums them exactly, in any order."""

    axes: Array
    centres: Array

    def apply(self, vectors: Array) -> Array:
        """int8 rows, each exactly the same whatever its company. A last component of 1 keeps them from 0."""
        whitened = np.ones((len(vectors), len(self.axes) + 1), np.int8)
        for start in range(0, len(vectors), _CHUNK):
            components = (vectors[start : start + _CHUNK] @ self.axes.T - self.centres) / _AXIS_SCALE
            whitened[start : start + _CHUNK, :-1] = np.rint(components).clip(-127, 127)
        return whitened


def fit(sample: Array, blocks: Iterable[int], components: int = COMPONENTS) -> Whitening:
    """Whitens each block of (n, d) integer columns, gives the blocks equal weight, then whitens the whole."""
    mean = sample.mean(axis=0)
    centred = sample - mean
    covariance = centred.T @ centred / len(sample)
    by_block = np.zeros_like(covariance)
    edges = offsets_of(list(blocks))
    for block in map(slice, edges, edges[1:]):
        axes, variances = _scaled_axes(covariance[block, block], _BLOCK_RIDGE, _ROUNDING_VARIANCE)
        by_block[block, block] = axes / np.sqrt(max(variances.sum(), 1))
    overall, _ = _scaled_axes(by_block @ covariance @ by_block.T, _OVERALL_RIDGE, 1e-3)
    # Past the sample's rank the axes are arbitrary.
    axes = overall[: min(components, len(sample) - 1)] @ by_block
    rounded = np.rint(axes * _STEPS_A_DEVIATION * _AXIS_SCALE)
    return Whitening(rounded, rounded @ mean)


def _scaled_axes(covariance: Array, ridge: float, floor: float) -> tuple[Array, Array]:
    """The whitening axes as rows, largest variance first, and the variance left along each."""
    variances, axes = np.linalg.eigh(covariance)
    damped = variances + ridge * variances.sum() + floor
    return (axes / np.sqrt(damped)).T[::-1], (variances / damped)[::-1]
