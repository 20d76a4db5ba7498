"""The published definitions, written as literally and slowly as they are stated."""

import math
from collections import Counter

import numpy as np


def _square(matrix, i, j, side, row_step, col_step):
    return matrix[i - side + 1 : i + 1, j - side + 1 : j + 1][::-row_step, ::-col_step].tolist()


def common_sides(a, b, row_step=1, col_step=1, same_place=False):
    sides = np.zeros(a.shape, int)
    for i, j in np.ndindex(a.shape):
        places = [(i, j)] if same_place else list(np.ndindex(b.shape))
        for side in range(min(i, j) + 1, 0, -1):
            square = _square(a, i, j, side, row_step, col_step)
            fitting = [place for place in places if side <= min(place) + 1]
            if any(square == _square(b, *place, side, row_step, col_step) for place in fitting):
                sides[i, j] = side
                break
    return sides


def submatrix(a, b, alpha, **options):
    return sum(side**2 for side in common_sides(a, b, **options).ravel() if side**2 >= alpha) / a.size


def _histogram(matrix, smoothing):
    counts = Counter(matrix.ravel().tolist())
    return [(counts[value] / matrix.size + smoothing) / (1 + 256 * smoothing) for value in range(256)]


def _bins(a, b, smoothing):
    return zip(_histogram(a, smoothing), _histogram(b, smoothing), strict=True)


def kl(a, b, smoothing=0):
    return sum(q * math.log2(q / p) if p else math.inf for p, q in _bins(a, b, smoothing) if q)


def js(a, b, smoothing=0):
    return sum(x * math.log2(2 * x / (p + q)) for p, q in _bins(a, b, smoothing) for x in (p, q) if x)


def agm(a, b, smoothing=0):
    terms = [((p + q) / 2, math.sqrt(p * q)) for p, q in _bins(a, b, smoothing) if p + q]
    return sum(mean * math.log(mean / root) if root else math.inf for mean, root in terms)


def joint_entropy(a, b):
    pairs = Counter(zip(a.ravel().tolist(), b.ravel().tolist(), strict=True))
    return -sum(count / a.size * math.log2(count / a.size) for count in pairs.values())
