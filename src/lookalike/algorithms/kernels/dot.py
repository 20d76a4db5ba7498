"""Exact dot products of 8-bit vectors. Being exact, they cannot depend on segments, batches or processors."""

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import convert, full, integer_sum, load, pair_products
from lookalike.arrays import Array, frozen

_LANES = 32
_RUN = 1 << 15
"""The most products that a 32-bit sum can hold."""


def dots(queries: Array, rows: Array) -> Array:
    """(queries, rows) float64, from uint8 or int8 arrays of shapes (queries, d) and (rows, d).

    int16 serves too, for vectors no longer than 2¹⁵.
    """
    count, length = rows.shape
    if queries.shape[1] != length:
        raise ValueError(f"vectors of lengths {queries.shape[1]} and {length}")
    products = np.zeros((len(queries), count))
    # The kernel reads whole vectors, past the end of a row: queries have zeros there, and the last rows room.
    padded = np.zeros((len(queries), length + -length % _LANES), np.int16)
    padded[:, :length] = queries
    safe = max(0, count - -(-(padded.shape[1] - length) // max(1, length)))
    _dots(frozen(padded), frozen(rows)[:safe], 0, products)
    if safe < count:
        last = np.zeros((count - safe, padded.shape[1]), rows.dtype)
        last[:, :length] = rows[safe:]
        _dots(frozen(padded), frozen(last), safe, products)
    return products


def paired(rows: Array, multiple: int = 16) -> Array:
    """(blocks, d / 2, 32): each pair of values of 16 rows side by side, for `pair_products` with a repeated pair.

    Rows of zeros fill the count up to a `multiple`.
    """
    padded = np.zeros((len(rows) + -len(rows) % multiple, rows.shape[1]), rows.dtype)
    padded[: len(rows)] = rows
    pairs = rows.shape[1] // 2
    return frozen(padded.reshape(-1, 16, pairs, 2).transpose(0, 2, 1, 3).reshape(-1, pairs, 32))


@kernel
def _dots(queries: Array, rows: Array, first_column: int, products: Array) -> None:
    """Four rows at a time stay in the cache for all queries; the last row fills a short group."""
    (count, stride), length = rows.shape, queries.shape[1]
    for first in range(0, count, 4):
        second, third, fourth = (
            min(first + 1, count - 1),
            min(first + 2, count - 1),
            min(first + 3, count - 1),
        )
        for query in range(len(queries)):
            sum_a = sum_b = sum_c = sum_d = 0
            for start in range(0, length, _RUN):
                a = b = c = d = full(0, np.int32, 16)
                for at in range(start, min(start + _RUN, length), _LANES):
                    values = load(queries, query * length + at, _LANES)
                    a += pair_products(values, convert(load(rows, first * stride + at, _LANES), np.int16))
                    b += pair_products(values, convert(load(rows, second * stride + at, _LANES), np.int16))
                    c += pair_products(values, convert(load(rows, third * stride + at, _LANES), np.int16))
                    d += pair_products(values, convert(load(rows, fourth * stride + at, _LANES), np.int16))
                sum_a, sum_b = sum_a + integer_sum(a), sum_b + integer_sum(b)
                sum_c, sum_d = sum_c + integer_sum(c), sum_d + integer_sum(d)
            products[query, first_column + first], products[query, first_column + second] = sum_a, sum_b
            products[query, first_column + third], products[query, first_column + fourth] = sum_c, sum_d
