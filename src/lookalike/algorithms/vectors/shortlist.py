"""Candidates for the nearest unit vectors, from a FAISS scan of 4-bit codes, one for each pair of dimensions.

Every code is scanned, so unlike inverted lists this needs no clusters in the data to keep its recall.
"""

import faiss
import numpy as np

from lookalike.algorithms.local.vocabulary import faiss_on_this_thread
from lookalike.arrays import Array

_BITS = 4
_SAMPLE = 1024
_ITERATIONS = 5


def _in_pairs(vectors: Array) -> Array:
    floats = np.zeros((len(vectors), vectors.shape[1] + vectors.shape[1] % 2), np.float32)
    floats[:, : vectors.shape[1]] = vectors
    return floats


def build(vectors: Array) -> Array:
    """The bytes of an index of 16 or more vectors, trained on themselves."""
    floats = _in_pairs(vectors)
    index = faiss.IndexPQFastScan(floats.shape[1], floats.shape[1] // 2, _BITS)
    index.pq.cp.niter, index.pq.cp.min_points_per_centroid = _ITERATIONS, 1
    with faiss_on_this_thread():
        index.train(floats[:: max(1, len(floats) // _SAMPLE)])
        index.add(floats)
    stored: Array = faiss.serialize_index(index)
    return stored


class Shortlister:
    def __init__(self, stored: Array) -> None:
        self._index = faiss.deserialize_index(stored)

    def candidates(self, queries: Array, count: int, allowed: Array) -> list[Array]:
        """For each query, up to `count` of the `allowed` rows, in ascending order."""
        selector = None if allowed.all() else faiss.IDSelectorBitmap(np.packbits(allowed, bitorder="little"))
        with faiss_on_this_thread():
            _, found = self._index.search(_in_pairs(queries), count, params=faiss.SearchParameters(sel=selector))
        return [np.sort(rows[rows >= 0]) for rows in found]
