"""RootSIFT descriptors in 16 bytes, and the search for those near a query's.

A Fourier transform over the directions and a cosine transform over the cells gather 93% of a descriptor's variance
in 64 coefficients, nearly as PCA would, but with nothing to train. Each gets 2 bits. A query is never rounded so.
"""

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import load, prefetch, store
from lookalike.arrays import Array, Arrays, frozen

BYTES = 16
# Measured on photos, for descriptors of length 56. A row is a wave over the directions, and a column is one over
# the cells. A coefficient whose standard deviation is given as 0 is left out.
_DEVIATIONS = np.array(
    [
        [5.2, 5.3, 3, 0, 3.2, 2.4, 0, 0, 2.4, 1.6, 0, 0, 0, 0, 0, 0],
        [10.6, 9.3, 6.7, 5.9, 3.9, 4.1, 3.7, 2.6, 2.3, 2.6, 2.4, 2.7, 0, 0, 0, 0],
        [8, 4.9, 2.8, 1.6, 7.1, 4.6, 3.3, 1.7, 4.8, 3.9, 2.6, 0, 3.3, 2.6, 2.4, 0],
        [8.5, 5.3, 3.6, 1.9, 4.4, 2.9, 2.2, 0, 2.5, 2.1, 0, 0, 0, 0, 0, 0],
        [5.9, 4.2, 2.6, 1.6, 4.4, 3.2, 2.4, 0, 2.4, 2, 1.6, 0, 1.8, 0, 0, 0],
        [3.3, 2.7, 2.2, 0, 1.9, 1.6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        [2.4, 2.1, 0, 0, 2.2, 1.7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        [2.8, 1.6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
    ]
).ravel()
_MEANS = {0: 42, 2: -4.2, 8: -3, 16: 8.9, 18: -6.2, 37: -2.3, 48: 9.4, 50: -2.7, 56: -1.7, 80: 2.4, 82: -1.5, 112: 2}
_ONE = 256
"""The fixed point of the transform. Its sums are then whole numbers that floats hold exactly, in any order."""
_SHIFTS = np.array([0, 2, 4, 6], np.uint8)
_AHEAD = 8


def _transform() -> Array:
    turns = np.arange(8) * np.pi / 4
    around = [np.ones(8), *(wave(k * turns) for k in (1, 2, 3) for wave in (np.cos, np.sin)), np.cos(4 * turns)]
    across = np.cos(np.outer(np.arange(4), np.arange(4) + 0.5) * np.pi / 4)
    waves = np.kron(np.array(around), np.kron(across, across))
    return np.array(np.rint(_ONE * waves / np.linalg.norm(waves, axis=1, keepdims=True)), np.float32)


_KEPT = np.flatnonzero(_DEVIATIONS)
_WAVES = _transform()[_KEPT]
_MEAN = np.rint(np.array(list(_MEANS.values())) @ _transform()[list(_MEANS)]).astype(np.float32)
_ORIGIN = np.rint(_WAVES @ _MEAN.astype(np.float64) / _ONE).astype(np.float32)
# Four levels, one standard deviation apart, are about the best for a normal distribution.
_STEPS = np.rint(_ONE * _DEVIATIONS[_KEPT]).astype(np.float32)
_LEVELS = frozen(_STEPS[:, None] * np.arange(-1.5, 2, dtype=np.float32) / _ONE)
_STEP_WAVES = np.rint(_WAVES * _STEPS[:, None] / _ONE)


def coefficients(values: Array) -> Array:
    """(n, 64) float32, from (n, 128) uint8."""
    centred: Array = (values.astype(np.float32) @ _WAVES.T - _ORIGIN) / _ONE
    return centred


def encode(values: Array) -> Array:
    levels = (np.floor(coefficients(values) * _ONE / _STEPS) + 2).clip(0, 3).astype(np.uint8)
    codes: Array = np.bitwise_or.reduce(levels.reshape(-1, BYTES, 4) << _SHIFTS, axis=2)
    return codes


def decode(codes: Array) -> Array:
    """(n, 128) uint8, near the descriptors that were encoded."""
    levels = (codes[:, :, None] >> _SHIFTS & 3).reshape(-1, 4 * BYTES) - np.float32(1.5)
    values: Array = np.rint((levels @ _STEP_WAVES + _MEAN) / _ONE).clip(0, 15).astype(np.uint8)
    return values


def one_list(count: int) -> Arrays:
    """The inverted file in which all of so many codes have word 0."""
    return {"starts": np.array([0, count], np.uint32), "features": np.arange(count, dtype=np.uint32)}


def nearest(query: Array, words: Array, file: Arrays, codes: Array, limit: float) -> tuple[Array, Array, Array]:
    """The codes that are nearer than `limit` to a descriptor of the query: which, to which, and how near (squared).

    `query` has coefficients, and `words` the lists of the inverted `file` that each visits.
    """
    partners, distances = np.empty(len(codes), np.int32), np.full(len(codes), limit, np.float32)
    lists = frozen(words), frozen(file["starts"]), frozen(file["features"])
    errors = frozen((query[:, :, None] - _LEVELS) ** 2)
    _nearest(errors, *lists, frozen(codes), np.empty((BYTES, 256), np.float32), partners, distances)
    found = np.flatnonzero(distances < limit)
    return found, partners[found], distances[found]


@kernel
def _nearest(
    errors: Array,
    words: Array,
    starts: Array,
    features: Array,
    codes: Array,
    table: Array,
    partners: Array,
    distances: Array,
) -> None:
    """`errors` is (descriptors, coefficients, levels). `table` sums them for every value of each byte of a code."""
    low = np.empty(16, np.float32)
    for own in range(len(errors)):
        for byte in range(BYTES):
            for half in range(16):
                low[half] = errors[own, 4 * byte, half & 3] + errors[own, 4 * byte + 1, half >> 2]
            for half in range(16):
                high = errors[own, 4 * byte + 2, half & 3] + errors[own, 4 * byte + 3, half >> 2]
                store(table, byte * 256 + half * 16, load(low, 0, 16) + high)
        for word in words[own]:
            if word < 0:
                break
            for at in range(starts[word], starts[word + 1]):
                prefetch(codes, np.int64(features[min(at + _AHEAD, len(features) - 1)]) * BYTES)
                feature = features[at]
                even = odd = np.float32(0)
                for byte in range(0, BYTES, 2):
                    even += table[byte, codes[feature, byte]]
                    odd += table[byte + 1, codes[feature, byte + 1]]
                if even + odd < distances[feature]:
                    partners[feature], distances[feature] = own, even + odd
