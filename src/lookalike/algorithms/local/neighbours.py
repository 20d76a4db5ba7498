"""The nearest descriptors, on FAISS: exact, or through inverted lists of 4-bit product codes.

Vectors and coarse centres are whole numbers, so float sums are exact, whatever the batch.
Results are (squared distances, indices), with infinity and −1 where there are too few.
"""

from collections.abc import Iterable
from typing import Any

import faiss
import numpy as np

from lookalike.algorithms.local.vocabulary import DIMENSIONS, faiss_on_this_thread, k_means
from lookalike.arrays import Array, Arrays

_MAX_LISTS = 1024
_SUBVECTORS, _BITS = 32, 4
_CODE_SAMPLE = 8192
_PIECE = 1 << 15


def nearest_of(pieces: Iterable[tuple[Array, ...]], k: int) -> tuple[Array, ...]:
    """The k least distances of each row over several results, with their other columns; ties by order."""
    distances, *others = (np.concatenate(columns, axis=1) for columns in zip(*pieces, strict=True))
    order = np.lexsort((others[0], distances))[:, :k]
    return tuple(np.take_along_axis(column, order, 1) for column in (distances, *others))


def _marked(distances: Array, indices: Array) -> tuple[Array, Array]:
    return np.where(indices < 0, np.float32(np.inf), distances), indices


def exact(queries: Array, pieces: Iterable[tuple[Array, Array]], k: int) -> tuple[Array, ...]:
    """`pieces` are (indices, vectors), so that no more than one is held as floats."""
    best: tuple[Array, ...] = np.full((len(queries), k), np.inf, np.float32), np.full((len(queries), k), -1)
    floats = queries.astype(np.float32)
    for indices, vectors in pieces:
        with faiss_on_this_thread():
            distances, places = _marked(*faiss.knn(floats, vectors.astype(np.float32), k))
        best = nearest_of([best, (distances, np.where(places < 0, -1, indices[places]))], k)
    return best


def fit_codes(vectors: Array) -> Arrays:
    lists = k_means(vectors, min(_MAX_LISTS, len(vectors) // 256))
    # FAISS needs a point for each of a subvector's 16 centres.
    padding = np.random.default_rng(0).integers(-32, 32, (1 << _BITS, DIMENSIONS))
    sample = np.concatenate([vectors[:: 1 + len(vectors) // _CODE_SAMPLE], padding], dtype=np.float32)
    quantiser = faiss.ProductQuantizer(DIMENSIONS, _SUBVECTORS, _BITS)
    quantiser.cp.min_points_per_centroid, quantiser.cp.niter = 1, 10
    with faiss_on_this_thread():
        quantiser.train(sample)
    return {"lists": lists, "centres": np.rint(faiss.vector_to_array(quantiser.centroids))}


def _empty_index(model: Arrays) -> Any:
    coarse = faiss.IndexFlatL2(DIMENSIONS)
    coarse.add(model["lists"].astype(np.float32))
    index = faiss.IndexIVFPQ(coarse, DIMENSIONS, coarse.ntotal, _SUBVECTORS, _BITS)
    faiss.copy_array_to_vector(np.array(model["centres"]), index.pq.centroids)
    index.by_residual, index.is_trained = False, True
    return index


def encode(vectors: Array, model: Arrays) -> Array:
    """Each vector's list and code, as bytes."""
    index = _empty_index(model)
    codes = np.empty((len(vectors), index.sa_code_size()), np.uint8)
    with faiss_on_this_thread():
        for start in range(0, len(vectors), _PIECE):
            codes[start : start + _PIECE] = index.sa_encode(vectors[start : start + _PIECE].astype(np.float32))
    return codes


class Approximate:
    def __init__(self, model: Arrays, codes: Array, indices: Array) -> None:
        plain = _empty_index(model)
        with faiss_on_this_thread():
            plain.add_sa_codes(np.ascontiguousarray(codes), indices)
            self._index = faiss.IndexIVFPQFastScan(plain)
        self._plain = plain  # It owns the coarse centres.

    def search(self, queries: Array, k: int, probes: int) -> tuple[Array, Array]:
        with faiss_on_this_thread():
            parameters = faiss.SearchParametersIVF(nprobe=probes)
            return _marked(*self._index.search(queries.astype(np.float32), k, params=parameters))
