"""Candidates for the nearest unit vectors, from a FAISS scan of 4-bit codes, one for each pair of dimensions.

Every code is scanned, so unlike inverted lists this needs no clusters in the data to keep its recall.
"""

import faiss
import numpy as np

from lookalike.algorithms.local.vocabulary import faiss_on_this_thread
from lookalike.arrays import Array, chunked

_BITS = 4
_SAMPLE = 1024
_ITERATIONS = 5
_RESULTS_AT_ONCE = 2**21  # bounds the memory of a deep search for many queries
_DEEPER = 8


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
        # FAISS could skip the other rows itself, but not in the versions that older Macs have wheels of.
        floats, size = _in_pairs(queries), len(allowed)
        allowed_rows = np.flatnonzero(allowed)
        if len(allowed_rows) <= count:
            return [allowed_rows] * len(floats)

        def nearest(batch: Array, depth: int) -> list[Array]:
            with faiss_on_this_thread():
                _, found = self._index.search(batch, min(depth, size))
            return [rows[(rows >= 0) & allowed[rows]][:count] for rows in found]

        # At this depth, twice enough rows are allowed, unless those near a query are rarely so.
        first_depth = count if len(allowed_rows) == size else 2 * count * size // len(allowed_rows)
        step = max(1, _RESULTS_AT_ONCE // first_depth)
        candidates = [rows for batch in chunked(floats, step) for rows in nearest(batch, first_depth)]
        for query in range(len(floats)):
            depth = first_depth
            while len(candidates[query]) < count and depth < size:
                depth *= _DEEPER
                (candidates[query],) = nearest(floats[query : query + 1], depth)
        return list(map(np.sort, candidates))
