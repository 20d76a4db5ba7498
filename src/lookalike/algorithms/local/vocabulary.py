"""Visual words: two-level k-means on descriptors cut to 64 dimensions.

The model is all integers, so a descriptor's word does not depend on its batch or on the processor.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from lookalike import threads
from lookalike.algorithms.kernels.dot import paired
from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import (
    bits,
    convert,
    full,
    integer_min,
    load,
    maximum,
    minimum,
    pair_products,
    repeated_pair,
    store,
)
from lookalike.arrays import Array, Arrays, frozen, offsets_of

DIMENSIONS = 64
MAX_WORDS = 1 << 16
_WHITENING = 0.25
_SPREAD = 24
"""The standard deviation of a projected value."""
_SHIFT = 5
_ITERATIONS = 6
_POINTS_A_CENTRE = 64
_NO_CENTRE = 1 << 22
"""The energy of a place that only fills a block. No distance reaches it, and with 8 more bits it fits 32."""


def fit_projection(values: Array) -> Arrays:
    """PCA with partial whitening, then a fixed rotation that gives every dimension a like share."""
    sample = values.astype(np.float64)
    mean = sample.sum(axis=0) / max(1, len(sample))
    # The ridge keeps the axes sound for a handful of descriptors.
    covariance = (sample.T @ sample + 100 * np.eye(len(mean))) / max(1, len(sample)) - np.outer(mean, mean)
    variances, axes = (part[..., -DIMENSIONS:] for part in np.linalg.eigh(covariance))
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(DIMENSIONS)]) / variances**_WHITENING
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((DIMENSIONS, DIMENSIONS)))[0]
    matrix = (axes @ rotation).T * (_SPREAD << _SHIFT) / np.sqrt(np.mean(variances ** (1 - 2 * _WHITENING)))
    matrix = np.rint(matrix).astype(np.int16)
    return {"projection": paired(matrix), "origin": np.rint(matrix @ mean).astype(np.int32)}


def project(values: Array, model: Arrays) -> Array:
    """(n, 64) int8, from (n, 128) uint8."""
    vectors = np.empty((len(values), DIMENSIONS), np.int8)
    _project(frozen(values), frozen(model["projection"]), frozen(model["origin"]), np.empty(128, np.int16), vectors)
    return vectors


@contextmanager
def faiss_on_this_thread() -> Iterator[None]:
    """Parallelism comes from the pool alone, and sums keep one order."""
    import faiss

    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


def k_means(vectors: Array, count: int) -> Array:
    """Up to `count` int8 centres, and at least one."""
    import faiss

    if count <= 1 or len(vectors) <= 1:
        return np.array(np.rint(vectors.sum(axis=0, keepdims=True) / max(1, len(vectors))), np.int8)
    sample = vectors[:: max(1, len(vectors) // (count * _POINTS_A_CENTRE))].astype(np.float32)
    count = min(count, len(sample))
    with faiss_on_this_thread():
        trainer = faiss.Kmeans(DIMENSIONS, count, niter=_ITERATIONS, seed=0, min_points_per_centroid=1)
        trainer.train(sample)
    centres: Array = np.rint(trainer.centroids).astype(np.int8)
    return centres


def _codebook(groups: list[Array]) -> Arrays:
    """Group 0 holds the coarse centres, and group c + 1 the words of coarse centre c."""
    sizes = [len(group) + -len(group) % 64 for group in groups]
    starts = offsets_of(sizes)
    centres, energies = np.zeros((starts[-1], DIMENSIONS), np.int8), np.full(starts[-1], _NO_CENTRE, np.int32)
    for group, start in zip(groups, starts, strict=False):
        centres[start : start + len(group)] = group
        energies[start : start + len(group)] = np.square(group, dtype=np.int32).sum(axis=1)
    # The low byte of a distance says which centre of its group it is to.
    keys = (energies << 8) + (np.arange(starts[-1]) - np.repeat(starts[:-1], sizes)).astype(np.int32)
    first_words = offsets_of([len(group) for group in groups[1:]])
    words = np.concatenate(groups[1:])
    return {
        "blocks": paired(centres),
        "keys": keys,
        "starts": starts,
        "first_words": first_words,
        "words": words,
    }


def fit_words(vectors: Array, count: int) -> Arrays:
    """About `count` words. Each coarse centre gets words in proportion to its descriptors, up to 256."""
    count = max(1, min(count, MAX_WORDS - 256, len(vectors)))
    coarse = k_means(vectors, min(256, round(1.4 * count**0.5)))
    cells = quantise(vectors, _codebook([coarse, *coarse[:, None]]))[0][:, 0]
    order, ends = np.argsort(cells, kind="stable"), offsets_of(np.bincount(cells, minlength=len(coarse)))

    def words_of(cell: int) -> Array:
        members = vectors[order[ends[cell] : ends[cell + 1]]]
        return k_means(members, min(256, len(members) * count // max(1, len(vectors))))

    return _codebook([coarse, *threads.parallel_map(words_of, range(len(coarse)))])


def quantise(vectors: Array, model: Arrays, visits: int = 1) -> tuple[Array, Array]:
    """Each vector's nearest words (−1 where there are fewer), and the signs of its residual to each as 64 bits."""
    words, signatures = (
        np.full((len(vectors), visits), -1, np.int32),
        np.zeros((len(vectors), visits), np.uint64),
    )
    blocks, keys, starts, first_words, centres = (
        frozen(model[name]) for name in ("blocks", "keys", "starts", "first_words", "words")
    )
    _quantise(
        frozen(vectors),
        blocks,
        keys,
        starts,
        first_words,
        centres,
        np.empty(DIMENSIONS, np.int16),
        np.empty((visits + 1, 256), np.int32),
        np.empty((2, visits), np.int64),
        words,
        signatures,
    )
    return words, signatures


@kernel
def _project(values: Array, matrix: Array, origin: Array, wide: Array, vectors: Array) -> None:
    for row in range(len(values)):
        store(wide, 0, convert(load(values, row * 128, 128), np.int16))
        for block in range(DIMENSIONS // 16):
            total = (1 << _SHIFT - 1) + (128 << _SHIFT) - load(origin, block * 16, 16)
            for pair in range(64):
                total += pair_products(repeated_pair(wide, 2 * pair), load(matrix, (block * 64 + pair) * 32, 32))
            clipped = minimum(maximum(total, 1 << _SHIFT) >> _SHIFT, 255) - 128
            store(vectors, row * DIMENSIONS + block * 16, convert(clipped, np.int8))


@kernel
def _distances(vector: Array, blocks: Array, keys: Array, start: int, stop: int, out: Array) -> None:
    """Squared distances less the vector's own energy, as keys. Places past the group get none."""
    for first in range(start, stop, 64):
        a = b = c = d = full(0, np.int32, 16)
        for pair in range(DIMENSIONS // 2):
            own, at = repeated_pair(vector, 2 * pair), first * DIMENSIONS + pair * 32
            a += pair_products(own, convert(load(blocks, at, 32), np.int16))
            b += pair_products(own, convert(load(blocks, at + 16 * DIMENSIONS, 32), np.int16))
            c += pair_products(own, convert(load(blocks, at + 32 * DIMENSIONS, 32), np.int16))
            d += pair_products(own, convert(load(blocks, at + 48 * DIMENSIONS, 32), np.int16))
        for offset, products in ((0, a), (16, b), (32, c), (48, d)):
            store(out, first - start + offset, load(keys, first + offset, 16) - products * 512)
    for first in range(stop - start, 256, 64):
        store(out, first, full(_NO_CENTRE << 8, np.int32, 64))


@kernel
def _quantise(
    vectors: Array,
    blocks: Array,
    keys: Array,
    starts: Array,
    first_words: Array,
    centres: Array,
    wide: Array,
    distances: Array,
    probes: Array,
    words: Array,
    signatures: Array,
) -> None:
    """Probes as many coarse centres as it gives words."""
    visits, cells, nearest = words.shape[1], probes[0], probes[1]
    for row in range(len(vectors)):
        vector = load(vectors, row * DIMENSIONS, DIMENSIONS)
        store(wide, 0, convert(vector, np.int16))
        _distances(wide, blocks, keys, starts[0], starts[1], distances[visits])
        probed = min(visits, len(first_words) - 1)
        for probe in range(probed):
            cell = cells[probe] = integer_min(load(distances, visits * 256, 256)) & 255
            distances[visits, cell] = _NO_CENTRE << 8
            _distances(wide, blocks, keys, starts[cell + 1], starts[cell + 2], distances[probe])
            nearest[probe] = integer_min(load(distances, probe * 256, 256))
        for visit in range(visits):
            best = 0
            for probe in range(1, probed):
                best = probe if nearest[probe] < nearest[best] else best
            if nearest[best] >= _NO_CENTRE << 8:
                break
            word = words[row, visit] = first_words[cells[best]] + (nearest[best] & 255)
            signatures[row, visit] = bits(vector > load(centres, word * DIMENSIONS, DIMENSIONS))
            distances[best, nearest[best] & 255] = _NO_CENTRE << 8
            nearest[best] = integer_min(load(distances, best * 256, 256))
