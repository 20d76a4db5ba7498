"""Where on a large image a query may lie: the small groups of matches that agree, among many that are chance.

Points are complex numbers, so a pose is the map z → factor · z + shift, whose factor both scales and turns.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lookalike.algorithms.kernels.jit import fast_kernel
from lookalike.arrays import Array

_FACTOR_SLACK = 0.4
"""How far the factors of two true matches differ, as a share of their size."""
_PLACE_SLACK = 0.18
"""How far their factors misplace one from the other, as a share of the way between them."""
_LEAST_WAY = 0.02
"""Two matches that are closer, as a share of the query's longer side, are one spot, and do not back each other."""


class Pose(NamedTuple):
    factor: complex
    shift: complex

    @property
    def matrix(self) -> Array:
        (a, b), shift = (self.factor.real, self.factor.imag), self.shift
        return np.array([[a, -b, shift.real], [b, a, shift.imag], [0, 0, 1]])


def agreed(first: Array, second: Array, weights: Array, least: float) -> Iterator[Pose]:
    """The poses whose matches weigh at least `least`, the heaviest first. No match serves two.

    One match alone must weigh less than `least`.

    `first` and `second` are the matches' (x, y, σ, angle) in the query and in the image.
    """
    factors = second[:, 2] / first[:, 2] * np.exp(1j * (second[:, 3] - first[:, 3]))
    matches = np.array([*first[:, :2].T, *second[:, :2].T, factors.real, factors.imag, weights], np.float32)
    votes, support = np.empty(len(weights), np.float32), np.empty(len(weights), np.float32)
    _support(matches, votes, support)
    for seed in np.argsort(-support, kind="stable").tolist():
        if support[seed] < least:
            break
        if matches[6, seed] and _votes(matches, seed, votes) >= least:
            members = np.flatnonzero(votes)
            yield fitted(first[members], second[members])
            matches[6, members] = 0


def fitted(first: Array, second: Array) -> Pose:
    """By least squares, from rows that start with (x, y)."""
    source, target = (points[:, 0] + 1j * points[:, 1] for points in (first, second))
    centred = source - source.mean()
    factor = complex((centred.conj() * target).sum() / (abs(centred) ** 2).sum())
    return Pose(factor, complex(target.mean() - factor * source.mean()))


@fast_kernel
def _votes(matches: Array, seed: int, votes: Array) -> float:
    """Gives each match that agrees with the seed its weight, and sums them."""
    x, y, u, v = matches[0], matches[1], matches[2], matches[3]
    real, imaginary, weights = matches[4], matches[5], matches[6]
    total, half = np.float32(0), np.float32(0.5)
    for at in range(len(votes)):
        a, b = (real[at] + real[seed]) * half, (imaginary[at] + imaginary[seed]) * half
        across, down = x[at] - x[seed], y[at] - y[seed]
        size, way = a * a + b * b, across * across + down * down
        change = (real[at] - real[seed]) ** 2 + (imaginary[at] - imaginary[seed]) ** 2
        error = (u[at] - u[seed] - a * across + b * down) ** 2 + (v[at] - v[seed] - b * across - a * down) ** 2
        is_alike = (change < np.float32(_FACTOR_SLACK**2) * size) & (error < np.float32(_PLACE_SLACK**2) * size * way)
        vote = weights[at] if is_alike & (way > np.float32(_LEAST_WAY**2)) else np.float32(0)
        votes[at] = vote
        total += vote
    votes[seed] = weights[seed]
    return float(total + weights[seed])


@fast_kernel
def _support(matches: Array, votes: Array, support: Array) -> None:
    for seed in range(len(support)):
        support[seed] = _votes(matches, seed, votes)
