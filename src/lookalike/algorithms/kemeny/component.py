"""Order one strong component: search and bound by turns, until they meet or the budget ends."""

import math

import numpy as np

from lookalike.algorithms.kemeny import subsets
from lookalike.algorithms.kemeny.budget import Budget
from lookalike.algorithms.kemeny.cycles import restore_arcs
from lookalike.algorithms.kemeny.graph import Graph, positions_of
from lookalike.algorithms.kemeny.packing import Packing
from lookalike.algorithms.kemeny.search import Search
from lookalike.arrays import Array

# Branching is tried on a gap of up to so many typical arcs; at once if the gap is narrow.
_NARROW_GAP, _WIDE_GAP = 3, 30
_MAX_BRANCHING_CYCLES = 20_000


def order_component(graph: Graph, is_whole: bool, budget: Budget) -> tuple[Array, float, bool]:
    """An order, a lower bound on the weight of its backward arcs, and whether it is proven optimal."""
    if graph.size <= subsets.MAX_ITEMS:
        order = subsets.exact_order(graph)
        return order, graph.cost(order), True
    search = Search(graph, budget)
    effort = min(20.0 * graph.size**2, 3e7)
    search.anneal(min(effort, budget.steps / 2))
    if budget.is_spent:
        return search.order, 0.0, False
    proof = _Proof(graph, search, is_whole, budget)
    while not (proof.is_complete or budget.is_spent):
        effort *= 2
        proof.relax(effort)
        if not proof.is_complete:
            proof.round(effort)
        if proof.is_complete or budget.is_spent:
            break
        search.anneal(min(effort, budget.steps))
        if proof.has_stalled and proof.gap <= _NARROW_GAP and effort > 3000 * graph.size**2:
            break
    if proof.gap <= _WIDE_GAP:
        proof.branch()
    return search.order, proof.bound, proof.is_complete


class _Proof:
    """Raises the `bound`, and offers the search the orders that it meets on the way."""

    def __init__(self, graph: Graph, search: Search, is_whole: bool, budget: Budget) -> None:
        self._search, self._is_whole, self._budget = search, is_whole, budget
        self._items = search.order.copy()  # cycles are found fastest with the items numbered in a good order
        self._packing = Packing(graph.among(self._items), budget)
        self._random = np.random.default_rng(0)
        self.bound = 0.0
        self.has_stalled = False

    @property
    def is_complete(self) -> bool:
        return self.bound >= self._search.cost * (1 if self._is_whole else 1 - 1e-6)

    @property
    def gap(self) -> float:
        return (self._search.cost - self.bound) / self._packing.typical_weight

    def relax(self, steps: float) -> None:
        """Work on the packing for about so many steps, unless it has stopped gaining."""
        if self.has_stalled:
            return
        packing, budget = self._packing, self._budget
        before, rounds, stop = packing.bound, packing.rounds, budget.steps - steps
        while budget.steps > stop and not budget.is_spent:
            packing.improve()
            self._raise_bound(packing.bound)
            if self.is_complete:
                return
        gain = packing.bound - before
        self.has_stalled = packing.rounds - rounds >= 12 and gain < 1e-3 * (self._search.cost - packing.bound)

    def round(self, steps: float) -> None:
        """Turn the relaxation's shares into orders."""
        packing, budget = self._packing, self._budget
        stop = budget.steps - steps
        self._offer(packing.shares > 0.5)
        while not (self.is_complete or budget.is_spent):
            is_cut = (packing.shares > 0.01) | packing.graph.backward(self._best_order())
            arcs = np.flatnonzero(is_cut)
            if len(arcs) * len(is_cut) / 2 > budget.steps - stop:
                break
            doubts = (packing.shares[arcs] + 0.1) * self._random.uniform(0.3, 1, len(arcs))
            budget.spend(restore_arcs(packing.graph, is_cut, arcs[np.argsort(doubts)]))
            self._offer(is_cut)

    def branch(self) -> None:
        packing, cycles = self._packing, self._packing.cycles
        while not self.is_complete and self._budget.seconds > 0 and 0 < len(cycles) <= _MAX_BRANCHING_CYCLES:
            from lookalike.algorithms.kemeny.branching import lightest_cut  # few inputs need HiGHS

            start = packing.graph.backward(self._best_order())
            is_cut, bound = lightest_cut(packing.graph, cycles, start, self._budget.seconds)
            self._raise_bound(bound)
            if is_cut is None or self.is_complete:
                break
            self._offer(is_cut)
            size = packing.graph.size
            uncut, _ = packing.finder.shorter_than_one(is_cut + 0.5 / size, size, math.inf)
            if not len(uncut):
                break
            cycles += uncut

    def _raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, math.ceil(bound * (1 - 1e-12) - 1e-4) if self._is_whole else bound)

    def _best_order(self) -> Array:
        order: Array = positions_of(self._items)[self._search.order]
        return order

    def _offer(self, is_cut: Array) -> None:
        order = self._packing.graph.only(~is_cut).sorted_topologically(self._best_order())
        self._search.offer(self._items[order])
