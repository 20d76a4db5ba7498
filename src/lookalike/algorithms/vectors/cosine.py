"""Cosines of integer vectors. All sums are integers, so equal vectors give exactly 1, in any batch."""

import numpy as np

from lookalike.algorithms.kernels.dot import dots
from lookalike.arrays import Array, Arrays

_LENGTH = 32_000
"""No sum of products of two such vectors can pass 32 bits."""


def with_energies(vectors: Array) -> Arrays:
    """`vectors` (n, d), and `energies` (n,), their squared lengths."""
    return {"vectors": vectors, "energies": np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32)}


def directions(vectors: Array) -> Arrays:
    """As `with_energies`, for floats: scaled to one length and rounded to 16 bits. Zero vectors stay zero."""
    vectors = vectors.astype(np.float64)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return with_energies(np.rint(vectors * (_LENGTH / np.where(lengths, lengths, 1))).astype(np.int16))


def cosines(queries: Arrays, rows: Arrays) -> Array:
    """(queries, rows) between two results of `with_energies`; NaN where a vector is zero."""
    lengths = np.multiply.outer(queries["energies"].astype(np.float64), rows["energies"])
    scores = dots(queries["vectors"], rows["vectors"])
    with np.errstate(invalid="ignore"):
        scores /= np.sqrt(lengths, out=lengths)
    return scores
