"""The exact order of a few items, by dynamic programming over the sets that can begin it."""

import numpy as np

from lookalike.algorithms.kemeny.graph import Graph
from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array

MAX_ITEMS = 13


@kernel
def _fill(offsets: Array, heads: Array, weights: Array, costs: Array, lasts: Array) -> None:
    size = len(offsets) - 1
    for subset in range(1, 1 << size):
        for item in range(size):
            if subset >> item & 1:
                cost = costs[subset ^ (1 << item)]
                for arc in range(offsets[item], offsets[item + 1]):
                    cost += weights[arc] * (subset >> heads[arc] & 1)
                if cost <= costs[subset]:
                    costs[subset] = cost
                    lasts[subset] = item


def exact_order(graph: Graph) -> Array:
    """Among the optimal orders, the one that puts the highest numbers last."""
    costs = np.full(1 << graph.size, np.inf)
    costs[0] = 0
    lasts = np.zeros(len(costs), np.int8)
    _fill(graph.offsets, graph.heads, graph.weights, costs, lasts)
    order = np.empty(graph.size, np.int64)
    subset = len(costs) - 1
    for position in reversed(range(graph.size)):
        order[position] = last = int(lasts[subset])
        subset ^= 1 << last
    return order
