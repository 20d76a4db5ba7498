"""Inverted files: for each word, the rows that hold it. A scan touches only the query's words."""

import numpy as np

from lookalike.algorithms.jit import kernel
from lookalike.algorithms.simd import popcount, prefetch
from lookalike.arrays import Array, frozen, offsets_of

_AHEAD = 8


def owners(offsets: Array) -> Array:
    """The row of each feature. A segment has fewer than 65,536 rows."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.uint16), np.diff(offsets))


def row_offsets(rows: Array, count: int) -> Array:
    """The inverse of `owners`."""
    return offsets_of(np.bincount(rows, minlength=count))


def by_word(words: Array, count: int) -> tuple[Array, Array]:
    """The order that groups entries by word and keeps them by row, and where each word's entries start."""
    order = np.argsort(words.astype(np.uint16), kind="stable")
    return order, offsets_of(np.bincount(words, minlength=count)).astype(np.uint32)


def counted(offsets: Array, words: Array) -> tuple[Array, Array, Array]:
    """Each row's distinct words in order: their rows, the words, and how often each occurs."""
    keys, counts = np.unique(owners(offsets).astype(np.uint32) << 16 | words.astype(np.uint32), return_counts=True)
    return (keys >> 16).astype(np.uint16), keys.astype(np.uint16), counts.astype(np.uint16)


def weighted_sums(
    offsets: Array, words: Array, weights: Array, starts: Array, rows: Array, counts: Array, width: int
) -> Array:
    """(queries, width): Σ weight × count over the words that a query and a row share."""
    sums = np.zeros((len(offsets) - 1, width))
    _weighted_sums(frozen(offsets), frozen(words), frozen(weights), starts, rows, counts, sums)
    return sums


def signature_votes(
    offsets: Array,
    words: Array,
    codes: Array,
    weights: Array,
    starts: Array,
    rows: Array,
    signatures: Array,
    votes: Array,
    width: int,
) -> Array:
    """(queries, width): for each word of a query, each row's best `votes[Hamming distance]`, times its weight."""
    sums = np.zeros((len(offsets) - 1, width))
    _signature_votes(offsets, words, codes, weights, starts, rows, signatures, votes, sums)
    return sums


@kernel
def _weighted_sums(
    offsets: Array, words: Array, weights: Array, starts: Array, rows: Array, counts: Array, sums: Array
) -> None:
    for query in range(len(sums)):
        line = sums[query]
        for entry in range(offsets[query], offsets[query + 1]):
            for at in range(starts[words[entry]], starts[words[entry] + 1]):
                line[rows[at]] += weights[entry] * counts[at]


@kernel
def _signature_votes(
    offsets: Array,
    words: Array,
    codes: Array,
    weights: Array,
    starts: Array,
    rows: Array,
    signatures: Array,
    votes: Array,
    sums: Array,
) -> None:
    for query in range(len(sums)):
        line = sums[query]
        for entry in range(offsets[query], offsets[query + 1]):
            # Lists are short and far apart, so waiting for memory is most of the work.
            coming = starts[words[min(entry + _AHEAD, len(words) - 1)]]
            for step in range(0, 32, 8):
                prefetch(signatures, coming + step)
            code, last_row, best = codes[entry], -1, 0.0
            for at in range(starts[words[entry]], starts[words[entry] + 1]):
                distance = np.int64(popcount(signatures[at] ^ code))
                if distance < len(votes):
                    if rows[at] != last_row:
                        last_row, best = int(rows[at]), 0.0
                    if votes[distance] > best:
                        line[last_row] += weights[entry] * (votes[distance] - best)
                        best = votes[distance]
