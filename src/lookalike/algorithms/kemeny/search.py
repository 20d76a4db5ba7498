"""The search for a cheap order: annealing, of which each run keeps the stretches that it improved."""

from itertools import count, cycle

import numpy as np

from lookalike.algorithms.kemeny.budget import Budget
from lookalike.algorithms.kemeny.graph import Graph, positions_of
from lookalike.algorithms.kemeny.moves import dense_sweep, sparse_sweep
from lookalike.arrays import Array

_ALWAYS_DENSE, _NEVER_DENSE = 150, 8000  # items; the matrix of the second takes 512 MB
_SPARSE_SHARE = 0.04
_CALL_STEPS = 1000
# Horizons and temperatures are in units of an overruled arc.
_HORIZON = 30.0


class _DenseWalk:
    heats = (1.5, 25.0, 10.0, 25.0, 3.0, 25.0)  # mild runs polish; only hot ones move whole blocks
    coldest = 0.2

    def __init__(self, graph: Graph) -> None:
        self.margins = graph.matrix.toarray()
        self.margins[graph.heads, graph.tails] = -graph.weights
        self._state = np.ones(1, np.int64)
        self._scratch = np.empty(graph.size), np.empty(graph.size, np.uint32)

    def start(self, order: Array) -> None:
        self._order, self._positions = order.astype(np.uint32), positions_of(order)

    def sweep(self, temperature: float, horizon: float) -> tuple[float, int]:
        return dense_sweep(
            self.margins, self._order, self._positions, temperature, horizon, self._state, *self._scratch
        )

    def order(self) -> Array:
        return self._order.astype(np.int64)


class _SparseWalk:
    heats = (1.5, 0.5, 3.0)
    coldest = 0.08  # an item with few neighbours has far more bad places than good ones

    def __init__(self, graph: Graph) -> None:
        both_ways = Graph.of(graph.matrix - graph.matrix.T)
        self._lists = both_ways.offsets, both_ways.heads.view(np.uint32), both_ways.weights
        self._state = np.ones(1, np.int64)
        self._scratch = np.empty(graph.size + 1), np.empty(graph.size)

    def start(self, order: Array) -> None:
        self._keys = (positions_of(order) + 0.5) / len(order)

    def sweep(self, temperature: float, horizon: float) -> tuple[float, int]:
        return sparse_sweep(*self._lists, self._keys, temperature, self._state, *self._scratch)

    def order(self) -> Array:
        return np.argsort(self._keys, kind="stable")


def _walk_type(graph: Graph) -> type[_DenseWalk] | type[_SparseWalk]:
    is_sparse = graph.size > _NEVER_DENSE or len(graph.heads) < _SPARSE_SHARE * graph.size**2
    return _SparseWalk if is_sparse and graph.size > _ALWAYS_DENSE else _DenseWalk


class Search:
    """The best `order` so far and its `cost`."""

    def __init__(self, graph: Graph, budget: Budget) -> None:
        self._graph, self._budget = graph, budget
        self._tolerance = 1e-12 * float(graph.weights.mean()) * graph.size
        self._walk = _walk_type(graph)(graph)
        self._heats = cycle(self._walk.heats)
        self.order = np.arange(graph.size)
        self._losses = self._losses_of(self.order)
        self.offer(self.order)

    @property
    def cost(self) -> float:
        return float(self._losses.sum())

    def offer(self, order: Array) -> None:
        """Descend from an order, and keep what is good in the result."""
        self._walk.start(order)
        self._descend()

    def anneal(self, steps: float) -> None:
        """More steps buy both longer runs and more of them, as a run may settle on the wrong large blocks."""
        runs = max(1, round((max(steps, 0) / 10) ** 0.5 / self._graph.size))
        for _ in range(runs):
            self._heat_and_cool(min(steps / runs, self._budget.steps))

    def _heat_and_cool(self, steps: float) -> None:
        graph, budget = self._graph, self._budget
        if budget.is_spent:
            return
        overruled = np.sort(graph.weights[graph.backward(self.order)])
        hot, cold = next(self._heats) * overruled.mean(), self._walk.coldest * overruled[len(overruled) // 10]
        horizon = _HORIZON * overruled.mean()
        self._walk.start(self.order)
        done = 0.0
        # A slow machine must cool faster: a run that is cut off while hot is lost.
        # The clock has no say until half of the time left is gone.
        seconds = budget.seconds
        while seconds > 0:
            progress = max(done / steps, (0.5 - budget.seconds / seconds) / 0.4)
            if progress >= 1:
                break
            temperature = hot * (cold / hot) ** progress
            done += self._walk.sweep(temperature, horizon + 10 * temperature)[1] + _CALL_STEPS
        budget.spend(done)
        self._descend()

    def _descend(self) -> None:
        """On many items the last small gains take long, and annealing finds them cheaper."""
        budget, stop = self._budget, 0.9 * self._budget.steps
        for sweeps in count(1):
            change, steps = self._walk.sweep(0.0, np.inf)
            budget.spend(steps + _CALL_STEPS)
            if change >= -self._tolerance or budget.seconds <= 0 or (sweeps >= 20 and budget.steps < stop):
                break
        self._keep_best_stretches(self._walk.order())

    def _losses_of(self, order: Array) -> Array:
        """The weight of each item's backward arcs."""
        graph = self._graph
        self._budget.spend(2 * len(graph.heads) + 30 * _CALL_STEPS)
        arcs = np.flatnonzero(graph.backward(order))
        return np.bincount(graph.tails[arcs], graph.weights[arcs], graph.size)

    def _keep_best_stretches(self, order: Array) -> None:
        """Where two orders have the same items in a stretch, either's version fits into the other."""
        losses = self._losses_of(order)
        is_end = np.maximum.accumulate(positions_of(self.order)[order]) == np.arange(len(order))
        stretches = np.cumsum(is_end) - is_end
        is_taken = (np.bincount(stretches, (losses - self._losses)[order]) <= 0)[stretches]
        self.order = np.where(is_taken, order, self.order)
        self._losses[order[is_taken]] = losses[order[is_taken]]
