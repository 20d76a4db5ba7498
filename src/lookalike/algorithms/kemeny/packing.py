"""A lower bound that needs no LP solver: a fractional packing of cycles.

Give each cycle an amount y ≥ 0, and call the sum over an arc's cycles its load. Every order then costs at
least Σ y − Σ max(0, load − weight), whatever the amounts. The best amounts solve the dual of the linear
relaxation. They are approached by coordinate ascent on its augmented Lagrangian, whose multipliers approach
the relaxation's own solution, the share of each arc that is turned backward.
"""

import numpy as np

from lookalike.algorithms.kemeny.budget import Budget
from lookalike.algorithms.kemeny.cycles import NO_CYCLES, Finder
from lookalike.algorithms.kemeny.graph import Graph
from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array

_MAX_HELD_ARCS = 6_000_000
_GAIN = 0.5  # how far an overload of one arc's weight moves its share
_PASSES_PER_UPDATE, _MAX_PASSES = 3, 30  # over the cycles: between updates of the shares, and in a round
# Where arcs are many, most cycles stay between the ends of their backward arc, and are found fastest there.
_SPARSE_DEGREE = 8
_OVERSHOOTS = (0, 0, 0, 1, 0, 0, 0, 1000)
_HOP = 1e-3  # the length that each arc adds to a cycle


@kernel
def _ascend(
    offsets: Array,
    arcs: Array,
    amounts: Array,
    rates: Array,
    gains: Array,
    pressures: Array,
    centres: Array,
    passes: int,
) -> None:
    """An arc's pressure is its centre + gain · (load − weight); its share is the positive part of that."""
    for turn in range(passes):
        for cycle in range(len(amounts)):
            shortfall = 1.0
            for index in range(offsets[cycle], offsets[cycle + 1]):
                pressure = pressures[arcs[index]]
                shortfall -= pressure if pressure > 0 else 0.0
            change = shortfall * rates[cycle]
            change = change if change > -amounts[cycle] else -amounts[cycle]
            amounts[cycle] += change
            for index in range(offsets[cycle], offsets[cycle + 1]):
                pressures[arcs[index]] += change * gains[arcs[index]]
        if turn % _PASSES_PER_UPDATE == _PASSES_PER_UPDATE - 1:
            for arc in range(len(pressures)):
                share = pressures[arc] if pressures[arc] > 0 else 0.0
                pressures[arc] += share - centres[arc]
                centres[arc] = share


class Packing:
    """`bound` is the best so far; `shares` and `cycles` are the present state of the relaxation."""

    def __init__(self, graph: Graph, budget: Budget) -> None:
        self.graph, self._budget = graph, budget
        self.finder = Finder(graph)
        self.bound = 0.0
        self.cycles = NO_CYCLES
        self.shares = (graph.heads < graph.tails).astype(np.float64)
        self._amounts = np.zeros(0)
        self._loads = np.zeros(len(graph.heads))
        self._random = np.random.default_rng(0)
        self._names = self._random.integers(0, 2**63, len(graph.heads))
        self.typical_weight = float(graph.weights[graph.heads < graph.tails].mean())
        self._gains = _GAIN / np.minimum(graph.weights, self.typical_weight)
        self.rounds = 0

    def improve(self) -> None:
        """One round: add the cycles that the shares leave uncut, ascend, and forget the cycles unused."""
        self._add_cycles()
        self.rounds += 1
        cycles, amounts = self.cycles, self._amounts
        is_used = np.zeros(len(self.shares), bool)
        is_used[cycles.arcs] = True
        used = np.flatnonzero(is_used)
        numbers = np.empty(len(is_used), np.uint32)
        numbers[used] = np.arange(len(used))
        arcs, weights, gains = numbers.take(cycles.arcs), self.graph.weights[used], self._gains[used]
        centres = self.shares[used]
        pressures = centres + gains * (self._loads[used] - weights)
        passes = int(np.clip(self._budget.steps / (8 * len(arcs) + 1), _PASSES_PER_UPDATE, _MAX_PASSES))
        rates = 1.0 / cycles.sums(self._gains)
        _ascend(cycles.offsets, arcs, amounts, rates, gains, pressures, centres, passes)
        self._budget.spend((2 * passes + 30) * len(arcs) + 8 * len(is_used) + 100_000)

        lengths = np.diff(cycles.offsets)
        loads = np.bincount(arcs, np.repeat(amounts, lengths), len(used))
        self.shares[:] = self._loads[:] = 0
        self.shares[used], self._loads[used] = centres, loads
        # Shrinking each cycle to fit its most overloaded arc loses less than paying for every overload.
        fits = weights / np.maximum(loads, weights)
        paid = amounts.sum() - np.maximum(loads - weights, 0).sum()
        shrunk = (amounts * np.minimum.reduceat(fits.take(arcs), cycles.offsets[:-1])).sum()
        self.bound = max(self.bound, float(paid), float(shrunk))
        kept = np.flatnonzero((amounts > 0) | (cycles.sums(self.shares) < 1.1))
        self.cycles, self._amounts = cycles.take(kept), amounts[kept]

    def _add_cycles(self) -> None:
        if len(self.cycles.arcs) > _MAX_HELD_ARCS:
            return
        room = np.maximum(self.graph.weights - self._loads, 0)
        # Among equally short cycles, prefer few arcs with room to spare.
        pressures = np.maximum(self.shares - self._gains * room, 0)
        hops = (0.2 + self._random.random(len(room))) / (1 + room / self.typical_weight)
        lengths = pressures + _HOP / (1 + self.rounds) * hops
        is_sparse = len(room) < _SPARSE_DEGREE * self.graph.size
        overshoot = self.graph.size if is_sparse else _OVERSHOOTS[self.rounds % len(_OVERSHOOTS)]
        found, steps = self.finder.shorter_than_one(lengths, overshoot, self._budget.steps / 12)
        self._budget.spend(steps)
        new = np.flatnonzero(~np.isin(found.sums(self._names), self.cycles.sums(self._names)))
        self.cycles += found.take(new)
        self._amounts = np.concatenate([self._amounts, np.zeros(len(new))])
