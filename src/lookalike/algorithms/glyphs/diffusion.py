"""Manifold ranking on a short list: relevance flows from the best candidates along mutual neighbours.

Source: D. Zhou et al., "Ranking on Data Manifolds", NIPS 2003. Weights come from ranks, not from
similarities, so that one set of constants suits tight and loose collections.
"""

import math

import numpy as np

from lookalike.algorithms.kernels.jit import fast_kernel
from lookalike.arrays import Array, frozen

# The ranks over which a seed's weight, and a link's, fall by a factor of e.
SEED_RANKS = 3.0
LINK_RANKS = 6.0
DAMPING = 0.97
STEPS = 30


def support(to_query: Array, between: Array) -> Array:
    """(n,) from 0 to 1, given n candidates' similarities to the query (n,) and to each other (n, n).

    Equal similarities share a rank, so copies of an image get the same support.
    """
    ranks = np.empty((len(between) + 1, len(between)), np.int32)
    _rank_rows(frozen(np.vstack([to_query, between]).astype(np.float32)), ranks)
    seeds = np.exp(-ranks[0] / SEED_RANKS)
    flow = seeds.copy()
    closeness = np.exp(-np.arange(2 * len(between)) / (2 * LINK_RANKS))
    closeness[0] = 0  # No link to itself or to a copy.
    _spread(closeness[ranks[1:] + ranks[1:].T], seeds, np.empty((2, len(seeds))), flow)
    shares: Array = flow / flow.max()
    return shares


@fast_kernel
def _rank_rows(similarities: Array, ranks: Array) -> None:
    """Counts the greater values of each row. On a short list that is quicker than sorting."""
    for row in range(len(similarities)):
        line = similarities[row]
        for column in range(len(line)):
            greater = 0
            for other in range(len(line)):
                greater += line[other] > line[column]
            ranks[row, column] = greater


@fast_kernel
def _spread(links: Array, seeds: Array, scratch: Array, flow: Array) -> None:
    """Repeats f ← seeds + DAMPING · D^−½ W D^−½ f, where D holds the sums of the rows of W."""
    scales, sent = scratch[0], scratch[1]
    for node in range(len(flow)):
        degree = 0.0
        for other in range(len(flow)):
            degree += links[node, other]
        scales[node] = 1 / math.sqrt(degree) if degree else 0.0
    for _ in range(STEPS):
        for node in range(len(flow)):
            sent[node] = scales[node] * flow[node]
        for node in range(len(flow)):
            received = 0.0
            for other in range(len(flow)):
                received += links[node, other] * sent[other]
            flow[node] = seeds[node] + DAMPING * scales[node] * received
