"""From W to the consensus: merge twins, split into strong components, order each, and join the orders."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lookalike.algorithms.kemeny.budget import Budget
from lookalike.algorithms.kemeny.component import order_component
from lookalike.algorithms.kemeny.graph import Graph, positions_of
from lookalike.arrays import Array, offsets_of

# Margins below this share of a typical pair's votes are rounding errors of fractional weights.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Solution:
    """`order` lists the items, best first. `ranks` and `islands` have one entry an item.

    Items with the same margin against every item share a rank, as in 1, 2, 2, 4. No chain of votes links
    items of different islands.
    """

    order: Array
    ranks: Array
    cost: float
    lower_bound: float
    optimal: bool
    islands: Array


def strengths_of(wins: sparse.csr_array) -> Array:
    """Massey's ratings, shrunk towards 0: the mean of the opponents' ratings ± 1 for a win or loss."""
    losses, ones = wins.T, np.ones(wins.shape[0])
    won, lost = wins @ ones, losses @ ones
    games = won + lost + (wins.data.mean() if wins.nnz else 1.0)
    strengths: Array = (won - lost) / games
    # Where each item meets many others, the opponents are alike and the first estimate is nearly final.
    for _ in range(12 if wins.nnz < 30 * len(ones) else 2):
        strengths = 0.2 * strengths + 0.8 * (won - lost + wins @ strengths + losses @ strengths) / games
    return strengths


def solve_scores(scores: Array) -> Solution:
    """The consensus of one ballot that scores every item."""
    order = np.argsort(-scores, kind="stable")
    return Solution(order, np.searchsorted(-scores[order], -scores) + 1, 0, 0, True, np.zeros_like(order))


def solve(wins: sparse.csr_array, seconds: float, strengths: Array | None = None) -> Solution:
    """The cheapest order found in about `seconds`. Where votes leave it open, higher `strengths` go first.

    `wins` has no negative entries and an empty diagonal.
    """
    if not wins.shape[0]:
        return solve_scores(np.zeros(0))
    budget = Budget(seconds)
    is_whole = bool(np.all(wins.data == np.rint(wins.data)))
    margins = wins - wins.T
    if not is_whole:
        margins.data[np.abs(margins.data) <= _ROUNDING * wins.data.mean()] = 0
        margins.eliminate_zeros()
    strengths = strengths_of(wins) if strengths is None else strengths
    kinds, leaders = _twins(Graph.of(margins), np.argsort(-strengths.round(12), kind="stable"))
    graph = Graph.of(margins).only(margins.data > 0)
    del margins
    unavoidable = (wins.data.sum() - graph.weights.sum()) / 2
    graph = graph.among(leaders)
    sizes = np.bincount(kinds)
    if len(leaders) < len(kinds):
        graph = Graph(graph.offsets, graph.heads, graph.weights * sizes[graph.tails] * sizes[graph.heads])

    kinds_in_order, gap = _order(graph, is_whole, budget)
    first_ranks = offsets_of(sizes[kinds_in_order])[:-1] + 1
    ranks = first_ranks[positions_of(kinds_in_order)][kinds]
    cost = float(unavoidable + graph.cost(kinds_in_order))
    bound = min(cost, float(unavoidable) + gap.bound) if gap.is_open else cost
    if is_whole:
        cost, bound = round(cost), round(bound)
    islands = connected_components(wins, connection="weak")[1]
    return Solution(np.argsort(ranks, kind="stable"), ranks, cost, bound, bound == cost, islands)


def _twins(margins: Graph, preferred: Array) -> tuple[Array, Array]:
    """Each item's kind, numbered by preference, and one item of each kind.

    Twins have equal rows of margins. Some optimal order keeps them together, so they can move as one.
    """
    salts = np.random.default_rng(0).integers(0, 2**64, margins.size, np.uint64)
    # Single precision hides the rounding of fractional weights; whole weights keep every bit.
    weights = margins.weights
    hashes = np.where(weights == np.rint(weights), weights, weights.astype(np.float32)).view(np.uint64)
    hashes ^= salts.take(margins.heads)
    for _ in range(2):
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0xD6E8FEB86659FD93)
    row_hashes = np.diff(np.concatenate([np.zeros(1, np.uint64), hashes.cumsum(out=hashes)])[margins.offsets])
    _, firsts, kinds = np.unique(row_hashes[preferred], return_index=True, return_inverse=True)
    return positions_of(np.argsort(firsts))[kinds][positions_of(preferred)], preferred[np.sort(firsts)]


@dataclass
class _Gap:
    bound: float = 0.0
    is_open: bool = False


def _order(graph: Graph, is_whole: bool, budget: Budget) -> tuple[Array, _Gap]:
    """Arcs between strong components can all point forward, so each component is a problem of its own."""
    labels = connected_components(graph.matrix, connection="strong")[1]
    sizes = np.bincount(labels)
    is_inside = labels[graph.tails] == labels.take(graph.heads)
    # The smallest components come first, and leave their unused time to the largest.
    order = np.lexsort((labels, sizes[labels]))
    inside = graph if len(sizes) == 1 else graph.only(is_inside).among(order)
    starts = offsets_of(np.sort(sizes)).tolist()
    gap = _Gap()
    for start, stop in pairwise(starts):
        if stop - start > 1:
            share = (stop - start) / (graph.size - start)
            share = max(share, min(4 * share, 0.5))  # most components need far less than theirs
            best, bound, is_proven = order_component(inside.run(start, stop), is_whole, budget.part(share))
            order[start:stop] = order[start:stop][best]
            gap.bound += bound
            gap.is_open |= not is_proven
    # Any order that keeps the forward arcs forward costs no more.
    return graph.only(~(is_inside & graph.backward(order))).sorted_topologically(np.arange(graph.size)), gap
