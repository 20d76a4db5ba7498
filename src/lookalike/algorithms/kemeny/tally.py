"""From ballots to pairs. Ballot b gives `scores[offsets[b]:offsets[b + 1]]` to that span of `members`."""

import numpy as np
from scipy import sparse

from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array
from lookalike.errors import InputError

MAX_PAIRS = 20_000_000
MAX_COMPARISONS = 2_000_000_000


@kernel
def _count_defeats(
    by_ballot: tuple[Array, Array, Array],
    by_item: tuple[Array, Array, Array],
    weights: Array,
    sums: Array,
    by_loser: tuple[Array, Array, Array],
) -> int:
    """Fill W column by column. Returns the number of entries, which stops soon after MAX_PAIRS."""
    offsets, members, scores = by_ballot
    item_offsets, ballots, item_scores = by_item
    loser_offsets, winners, counts = by_loser
    filled = 0
    for loser in range(len(sums)):
        for entry in range(item_offsets[loser], item_offsets[loser + 1]):
            ballot, score = ballots[entry], item_scores[entry]
            weight = weights[ballot]
            for other in range(offsets[ballot], offsets[ballot + 1]):
                if scores[other] > score and members[other] != loser and weight > 0:
                    if sums[members[other]] == 0:
                        winners[filled] = members[other]
                        filled += 1
                    sums[members[other]] += weight
        for entry in range(loser_offsets[loser], filled):
            counts[entry], sums[winners[entry]] = sums[winners[entry]], 0
        loser_offsets[loser + 1] = filled
        if filled > MAX_PAIRS:
            break
    return filled


@kernel
def _count_agreement(offsets: Array, scores: Array, ranks: Array, agreed: Array, stated: Array) -> None:
    for ballot in range(len(agreed)):
        halves = pairs = 0
        for entry in range(offsets[ballot], offsets[ballot + 1]):
            score, rank = scores[entry], ranks[entry]
            for other in range(np.uint64(offsets[ballot]), np.uint64(offsets[ballot + 1])):
                is_preferred = score > scores[other]
                pairs += is_preferred
                halves += is_preferred * ((rank < ranks[other]) + (rank <= ranks[other]))
        agreed[ballot], stated[ballot] = halves / 2, pairs


def _comparisons(offsets: Array) -> int:
    lengths = np.diff(offsets)
    comparisons = int(lengths @ (lengths - 1)) // 2
    if comparisons > MAX_COMPARISONS:
        raise InputError(f"the judgements imply {comparisons:,} comparisons; the limit is {MAX_COMPARISONS:,}")
    return comparisons


def wins_of(size: int, offsets: Array, members: Array, scores: Array, weights: Array) -> sparse.csr_array:
    """W[a, b], the weight of the ballots that give a a higher score than b."""
    room = min(_comparisons(offsets), size * size, MAX_PAIRS + size)
    by_ballot = offsets.astype(np.int32), members, scores
    by_item = sparse.csr_array(by_ballot[::-1], (len(weights), size)).tocsc()
    starts, winners, counts = np.zeros(size + 1, np.int32), np.empty(room, np.int32), np.empty(room)
    entries = by_item.indptr, by_item.indices, by_item.data
    filled = _count_defeats(by_ballot, entries, weights, np.zeros(size), (starts, winners, counts))
    if filled > MAX_PAIRS:
        raise InputError(f"the judgements compare more than {MAX_PAIRS:,} different pairs, which is the limit")
    return sparse.csc_array((counts[:filled], winners[:filled], starts), (size, size)).tocsr()


def agreement_of(offsets: Array, members: Array, scores: Array, ranks: Array) -> tuple[Array, Array]:
    """Each ballot's strict preferences that `ranks` follow (a shared rank is half), and all of them."""
    _comparisons(offsets)
    agreed, stated = np.empty((2, len(offsets) - 1))
    _count_agreement(offsets, scores, ranks.astype(np.int64)[members], agreed, stated)
    return agreed, stated
