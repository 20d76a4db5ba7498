"""Geometric verification: match two images' descriptors, and find the plane map that most matches obey.

Every match proposes a map by its own scale and angle, so nothing is random. Lengths are shares of an
image's longer side.
"""

import math
from typing import NamedTuple

import numpy as np

from lookalike.algorithms.kernels.dot import paired
from lookalike.algorithms.kernels.jit import fast_kernel, kernel
from lookalike.algorithms.kernels.simd import full, load, maximum, minimum, pair_products, repeated_pair, store
from lookalike.arrays import Array, frozen

_RATIO = 0.9
_MAX_DISTANCE = 1000
"""Squared, between descriptors of length 56."""
_MAX_DISTANCE_IN_PLACE, _REACH, _MAX_CHANGE = 1300, 0.04, 0.4
"""For features in place: the same, how far apart they may lie, and how far their angles and log scales may differ."""
_MAX_PROPOSALS = 96
_TOLERANCE = 0.012
_MAX_TURN, _MAX_LOG_SCALE = 0.6, 0.6
_INDEX_BITS = 12
_SPOT = 1 / 160
FEWEST_PAIRS = 4
"""Fewer do not fix a homography."""


class Fit(NamedTuple):
    """`matrix` maps the first image onto the second. The inliers are rows of (x, y) in each, one-to-one."""

    matrix: Array
    first: Array
    second: Array


class Probe:
    """One image's features, laid out once for matching against many others."""

    def __init__(self, places: Array, values: Array) -> None:
        self.places, self._values = places, frozen(values)
        self._blocks = paired(values.astype(np.int16), 64)
        self._energies = np.einsum("ij,ij->i", values, values, dtype=np.int32)

    def matches(self, values: Array) -> tuple[Array, Array]:
        """Indices of clearly nearest descriptors, best first, with none used twice."""
        keys = np.einsum("ij,ij->i", values, values, dtype=np.int32) << _INDEX_BITS
        keys += np.arange(len(values), dtype=np.int32)
        nearest = np.empty((2, 16 * len(self._blocks)), np.int32)
        _two_nearest(self._blocks, frozen(values.astype(np.int16)), keys, nearest)
        best, runner_up = (nearest[:, : len(self.places)] >> _INDEX_BITS) + self._energies
        first = np.flatnonzero((best <= _RATIO**2 * runner_up) & (best < _MAX_DISTANCE))
        first = first[np.argsort(best[first] / (runner_up[first] + 1), kind="stable")]
        second = nearest[0, first] & (1 << _INDEX_BITS) - 1
        once = np.sort(np.unique(second, return_index=True)[1])
        return first[once], second[once]

    def fit(self, places: Array, values: Array) -> Fit | None:
        return self._fit_of(places, *self.matches(values))

    def fit_in_place(self, places: Array, values: Array) -> Fit | None:
        """For features that are already about where their partners are. Such a match needs no ratio test."""
        partners, distances = np.empty(len(places), np.int64), np.full(len(places), _MAX_DISTANCE_IN_PLACE, np.int32)
        own, other = (frozen(each.T.astype(np.float32)) for each in (self.places, places))
        _nearest_in_place(own, self._values, other, frozen(values), partners, distances)
        second = np.argsort(distances, kind="stable")[: np.count_nonzero(distances < _MAX_DISTANCE_IN_PLACE)]
        return self._fit_of(places, partners[second], second)

    def _fit_of(self, places: Array, first: Array, second: Array) -> Fit | None:
        pairs = np.concatenate([self.places[first], places[second]], axis=1, dtype=np.float64)
        if len(pairs) < FEWEST_PAIRS:
            return None
        # Columns: x, y in each image, the turn, and the logarithm of the scale.
        pairs = np.array([*pairs[:, [0, 1, 4, 5]].T, pairs[:, 7] - pairs[:, 3], np.log(pairs[:, 6] / pairs[:, 2])])
        inliers, matrix = np.zeros(pairs.shape[1], np.bool_), np.empty(9)
        if not _fit(pairs, inliers, np.empty((8, 9)), np.empty(9), matrix):
            return None
        # A keypoint with two directions, or a cluster on one spot, counts once.
        spots = (pairs[:4, inliers] / _SPOT).astype(np.int64)
        in_first, in_second = (np.unique(x * 1024 + y, return_index=True)[1] for x, y in (spots[:2], spots[2:]))
        once = np.intersect1d(in_first, in_second, assume_unique=True)
        kept = pairs[:4, inliers][:, once].T
        return Fit(matrix.reshape(3, 3), kept[:, :2], kept[:, 2:]) if len(kept) >= FEWEST_PAIRS else None


def mapped(matrix: Array, points: Array) -> Array:
    image = points @ matrix[:, :2].T + matrix[:, 2]
    result: Array = image[:, :2] / image[:, 2:]
    return result


def simplest_map(matrix: Array, first: Array, second: Array) -> tuple[Array, float]:
    """An affine map, if without the stray inliers that fits nearly as well; and the median error."""
    errors = np.linalg.norm(mapped(matrix, first) - second, axis=1)
    close = errors <= 2 * np.median(errors) + 1e-9
    points = np.c_[first, np.ones(len(first))]
    affine = np.eye(3)
    for _ in range(2):
        affine[:2] = np.linalg.lstsq(points[close], second[close])[0].T
        own_errors = np.linalg.norm(points @ affine[:2].T - second, axis=1)
        close = own_errors <= 2 * np.median(own_errors) + 1e-9
    is_sound = np.linalg.cond(affine[:2, :2]) < 10
    own_error, error = float(np.median(own_errors)), float(np.median(errors))
    return (affine, own_error) if is_sound and own_error <= 1.25 * error + 1e-9 else (matrix, error)


@kernel
def _two_nearest(blocks: Array, values: Array, keys: Array, nearest: Array) -> None:
    """For each lane of `blocks`: the least two of (squared distance less its own energy, index)."""
    for block in range(0, len(blocks), 4):
        for lane in range(0, 64, 16):
            store(nearest, block * 16 + lane, full(1 << 30, np.int32, 16))
            store(nearest, nearest.shape[1] + block * 16 + lane, full(1 << 30, np.int32, 16))
        for row in range(0, len(values), 2):
            other = min(row + 1, len(values) - 1)
            a = b = c = d = e = f = g = h = full(0, np.int32, 16)
            for pair in range(64):
                own, next_own = (
                    repeated_pair(values, row * 128 + 2 * pair),
                    repeated_pair(values, other * 128 + 2 * pair),
                )
                at = (block * 64 + pair) * 32
                first, second = load(blocks, at, 32), load(blocks, at + 2048, 32)
                third, fourth = load(blocks, at + 4096, 32), load(blocks, at + 6144, 32)
                a, e = a + pair_products(own, first), e + pair_products(next_own, first)
                b, f = b + pair_products(own, second), f + pair_products(next_own, second)
                c, g = c + pair_products(own, third), g + pair_products(next_own, third)
                d, h = d + pair_products(own, fourth), h + pair_products(next_own, fourth)
            next_key = keys[other] if other > row else (1 << 30) + (1 << 29)
            for lane, products, next_products in ((0, a, e), (16, b, f), (32, c, g), (48, d, h)):
                at = block * 16 + lane
                best, runner_up = load(nearest, at, 16), load(nearest, nearest.shape[1] + at, 16)
                for key in (
                    keys[row] - products * (2 << _INDEX_BITS),
                    next_key - next_products * (2 << _INDEX_BITS),
                ):
                    best, runner_up = minimum(best, key), minimum(runner_up, maximum(best, key))
                store(nearest, at, best)
                store(nearest, nearest.shape[1] + at, runner_up)


@kernel
def _nearest_in_place(
    own: Array, own_values: Array, other: Array, other_values: Array, partners: Array, distances: Array
) -> None:
    """`own` and `other` have a row each for x, y, σ and the angle."""
    for second in range(len(partners)):
        for first in range(own.shape[1]):
            if (own[0, first] - other[0, second]) ** 2 + (own[1, first] - other[1, second]) ** 2 > _REACH**2:
                continue
            is_turned = math.cos(own[3, first] - other[3, second]) < math.cos(_MAX_CHANGE)
            if is_turned or abs(math.log(own[2, first] / other[2, second])) > _MAX_CHANGE:
                continue
            distance = np.int64(0)
            for at in range(128):
                distance += (np.int64(own_values[first, at]) - np.int64(other_values[second, at])) ** 2
            if distance < distances[second]:
                partners[second], distances[second] = first, distance


@fast_kernel
def _near_proposal(pairs: Array, seed: int, inliers: Array) -> int:
    """The tolerance grows with the distance from the proposing match, whose scale and angle are rough."""
    scale = math.exp(pairs[5, seed])
    cosine, sine = scale * math.cos(pairs[4, seed]), scale * math.sin(pairs[4, seed])
    count = 0
    for at in range(pairs.shape[1]):
        x, y = pairs[0, at] - pairs[0, seed], pairs[1, at] - pairs[1, seed]
        u, v = cosine * x - sine * y, sine * x + cosine * y
        error = (pairs[2, at] - pairs[2, seed] - u) ** 2 + (pairs[3, at] - pairs[3, seed] - v) ** 2
        turn = (pairs[4, at] - pairs[4, seed]) / (2 * math.pi)
        is_turned = abs(turn - np.floor(turn + 0.5)) > _MAX_TURN / (2 * math.pi)
        is_alike = (abs(pairs[5, at] - pairs[5, seed]) < _MAX_LOG_SCALE) & ~is_turned
        inliers[at] = is_alike & (error < _TOLERANCE**2 + min(0.09 * (u * u + v * v), 0.01))
        count += inliers[at]
    return count


@kernel
def _least_squares(pairs: Array, inliers: Array, stiffness: float, system: Array, row: Array, matrix: Array) -> None:
    """A homography. `stiffness` holds it near an affine map, which few matches can fix."""
    for at in range(72):
        system[at // 9, at % 9] = 0
    for at in range(pairs.shape[1]):
        for axis in range(2 * inliers[at]):
            x, y, target = pairs[0, at], pairs[1, at], pairs[2 + axis, at]
            row[3 * axis], row[3 * axis + 1], row[3 * axis + 2] = x, y, 1
            row[3 - 3 * axis] = row[4 - 3 * axis] = row[5 - 3 * axis] = 0
            row[6], row[7], row[8] = -x * target, -y * target, target
            for i in range(8):
                for j in range(9):
                    system[i, j] += row[i] * row[j]
    system[6, 6] += stiffness
    system[7, 7] += stiffness
    for pivot in range(8):
        for i in range(8):
            factor = system[i, pivot] / system[pivot, pivot] if i != pivot else 0.0
            for j in range(9):
                system[i, j] -= factor * system[pivot, j]
    for at in range(8):
        matrix[at] = system[at, 8] / system[at, at]
    matrix[8] = 1


@kernel
def _near_map(pairs: Array, m: Array, tolerance: float, inliers: Array) -> int:
    """An inlier also has the scale and the turn that the map has at its place, which no fold or collapse can."""
    count = 0
    for at in range(pairs.shape[1]):
        x, y = pairs[0, at], pairs[1, at]
        w = m[6] * x + m[7] * y + 1
        u, v = (m[0] * x + m[1] * y + m[2]) / w, (m[3] * x + m[4] * y + m[5]) / w
        inliers[at] = False
        if (u - pairs[2, at]) ** 2 + (v - pairs[3, at]) ** 2 < tolerance**2:
            a, b, c, d = (
                (m[0] - u * m[6]) / w,
                (m[1] - u * m[7]) / w,
                (m[3] - v * m[6]) / w,
                (m[4] - v * m[7]) / w,
            )
            area = a * d - b * c
            if area > 0 and a * a + b * b + c * c + d * d < 5 * area:
                is_turned = math.cos(math.atan2(c - b, a + d) - pairs[4, at]) < math.cos(_MAX_TURN)
                inliers[at] = abs(math.log(area) / 2 - pairs[5, at]) < _MAX_LOG_SCALE and not is_turned
        count += inliers[at]
    return count


@kernel
def _fit(pairs: Array, inliers: Array, system: Array, row: Array, matrix: Array) -> bool:
    best_seed = most = 0
    for seed in range(min(pairs.shape[1], _MAX_PROPOSALS)):
        count = _near_proposal(pairs, seed, inliers)
        if count > most:
            best_seed, most = seed, count
    count = _near_proposal(pairs, best_seed, inliers)
    for stiffness, slack in ((1.0, 3.0), (1e-2, 2.0), (1e-3, 1.5), (1e-4, 1.0), (1e-4, 0.6), (1e-5, 1.0)):
        if count < FEWEST_PAIRS:
            if stiffness > 1e-5:
                return False
        else:
            _least_squares(pairs, inliers, stiffness * max(1.0, 1e4 / count**3), system, row, matrix)
        count = _near_map(pairs, matrix, slack * _TOLERANCE, inliers)
    return count >= FEWEST_PAIRS
