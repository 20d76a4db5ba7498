"""Inverted files: for each word, the rows that hold it. A scan touches only the query's words."""

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import popcount, prefetch
from lookalike.arrays import Array, Arrays, frozen, offsets_of

_AHEAD = 4
_RUN = 1024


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


def signature_votes(queries: Arrays, file: Arrays, votes: Array, width: int) -> Array:
    """(queries, width): for each word of a query, each row's best `votes[Hamming distance]`, times its weight."""
    sums = np.zeros((len(queries["offsets"]) - 1, width))
    visits = queries["offsets"], queries["words"], queries["codes"], queries["weights"]
    postings = file["starts"], file["rows"], file["signatures"]
    _signature_votes(*visits, *postings, votes, np.empty(_RUN, np.uint32), sums)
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
    close: Array,
    sums: Array,
) -> None:
    """One signature in eight is close, at random, so both loops are written without branches."""
    for query in range(len(sums)):
        line = sums[query]
        for entry in range(offsets[query], offsets[query + 1]):
            # Lists are short and far apart, so waiting for memory is most of the work.
            word = words[min(entry + _AHEAD, len(words) - 1)]
            for coming in range(starts[word], min(starts[word + 1], starts[word] + 256), 8):
                prefetch(signatures, coming)
                prefetch(rows, coming)
            code, weight, stop = codes[entry], weights[entry], int(np.int64(starts[words[entry] + 1]))
            last_row, best = -1, 0.0
            for start in range(starts[words[entry]], stop, _RUN):
                count = np.uint64(0)
                for at in range(np.uint64(start), np.uint64(min(start + _RUN, stop))):
                    close[count] = at
                    count += np.uint64(popcount(signatures[at] ^ code) < np.uint64(len(votes)))
                for index in range(count):
                    row, vote = rows[close[index]], votes[popcount(signatures[close[index]] ^ code)]
                    before = best * (row == last_row)
                    best, last_row = max(vote, before), int(row)
                    line[row] += weight * (best - before)
