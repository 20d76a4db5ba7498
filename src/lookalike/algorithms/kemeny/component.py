"""Order one strong component: search and bound by turns, until they meet or the budget ends."""

import math

import numpy as np

from lookalike.algorithms.kemeny import subsets
from lookalike.algorithms.kemeny.budget import Budget
from lookalike.algorithms.kemeny.graph import Graph
from lookalike.algorithms.kemeny.packing import Packing
from lookalike.algorithms.kemeny.search import Search
from lookalike.arrays import Array


def order_component(graph: Graph, is_whole: bool, budget: Budget) -> tuple[Array, float, bool]:
    """An order, a lower bound on the weight of its backward arcs, and whether it is proven optimal."""
    if graph.size <= subsets.MAX_ITEMS:
        order = subsets.exact_order(graph)
        return order, graph.cost(order), True
    tolerance = 1e-9 * float(graph.weights.mean())
    search = Search(graph, tolerance, budget)
    effort = 30.0 * graph.size**2 if graph.size < 1000 else 3e7
    search.anneal(min(effort, budget.steps / 2))
    numbering = search.order.copy()
    if budget.is_spent:
        return search.order, 0, False
    packing = Packing(graph.among(numbering), budget)

    def bound() -> float:
        return math.ceil(packing.bound * (1 - 1e-12) - 1e-6) if is_whole else packing.bound

    def is_proven() -> bool:
        return bound() >= search.cost * (1 if is_whole else 1 - 1e-6)

    while not (is_proven() or budget.is_spent):
        effort *= 2
        stop = budget.steps - effort
        while budget.steps > stop and not (is_proven() or budget.is_spent):
            packing.improve()
        if not (is_proven() or budget.is_spent):
            kept = packing.graph.only(packing.shares < 0.5)
            search.offer(numbering[kept.sorted_topologically(np.argsort(search.order)[numbering].argsort())])
        if not (is_proven() or budget.is_spent):
            search.anneal(min(effort, budget.steps))
    return search.order, bound(), is_proven()
