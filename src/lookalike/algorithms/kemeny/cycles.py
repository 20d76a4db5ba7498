"""Cycles of the majority graph. Every order turns at least one arc of each cycle backward.

So with x[arc] = 1 for the backward arcs, x sums to 1 or more along every cycle. `Finder` finds the cycles
on which a fractional x falls short of that.
"""

from dataclasses import dataclass

import numpy as np

from lookalike.algorithms.kemeny.graph import Graph
from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array, offsets_of, spans

_MAX_NEW_ARCS = 2_000_000


@dataclass(frozen=True)
class Cycles:
    """Cycle c is made of `arcs[offsets[c]:offsets[c + 1]]`."""

    offsets: Array  # int64
    arcs: Array  # uint32

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __add__(self, other: "Cycles") -> "Cycles":
        offsets = np.concatenate([self.offsets, other.offsets[1:] + self.offsets[-1]])
        return Cycles(offsets, np.concatenate([self.arcs, other.arcs]))

    def take(self, cycles: Array) -> "Cycles":
        lengths = np.diff(self.offsets)[cycles]
        return Cycles(offsets_of(lengths), self.arcs[spans(self.offsets[cycles], lengths)])

    def sums(self, values: Array) -> Array:
        """The sum of the arcs' values along each cycle."""
        sums: Array = np.add.reduceat(values.take(self.arcs), self.offsets[:-1])
        return sums


NO_CYCLES = Cycles(np.zeros(1, np.int64), np.zeros(0, np.uint32))


@kernel
def _short_cycles(
    offsets: Array,
    heads: Array,
    tails: Array,
    lengths: Array,
    closing_offsets: Array,
    closing_arcs: Array,
    overshoot: float,
    steps_per_source: int,
    distances: Array,
    scratch: Array,
    found_offsets: Array,
    found_arcs: Array,
) -> tuple[int, int]:
    """For each arc into a lower item, the shortest cycle under length 1 that has that item as its lowest.

    Paths are corrected breadth first, so a search that is cut short has seen those of few arcs.
    """
    size = len(offsets) - 1
    via, queue, is_queued, reached = scratch[0], scratch[1], scratch[2], scratch[3]
    found = filled = steps = 0
    for source in range(size):
        if closing_offsets[source] == closing_offsets[source + 1]:
            continue
        furthest = tails[closing_arcs[closing_offsets[source + 1] - 1]]
        furthest += int(overshoot * (furthest - source))
        distances[source] = 0.0
        queue[0] = reached[0] = source
        front, back, reached_count = 0, 1, 1
        allowed = steps + steps_per_source
        while front != back and steps < allowed:
            item = queue[front]
            front = front + 1 if front < size else 0
            is_queued[item] = 0
            so_far = distances[item]
            arc, stop = offsets[item], offsets[item + 1]
            while arc < stop and heads[arc] <= furthest:
                head = heads[arc]
                distance = so_far + lengths[arc]
                if distance < distances[head] and head > source:
                    if distances[head] == 1.0:
                        reached[reached_count] = head
                        reached_count += 1
                    distances[head], via[head] = distance, arc
                    steps += 5
                    if not is_queued[head]:
                        is_queued[head], queue[back] = 1, head
                        back = back + 1 if back < size else 0
                arc += 1
            steps += arc - offsets[item] + 10

        for index in range(closing_offsets[source], closing_offsets[source + 1]):
            arc = closing_arcs[index]
            if distances[tails[arc]] + lengths[arc] < 1.0 and filled + size <= len(found_arcs):
                while True:
                    found_arcs[filled] = arc
                    filled += 1
                    if tails[arc] == source:
                        break
                    arc = via[tails[arc]]
                found += 1
                found_offsets[found] = filled
        for index in range(reached_count):
            distances[reached[index]], is_queued[reached[index]] = 1.0, 0
    return found, steps


class Finder:
    """Quick when the items are numbered in a good order, as few arcs then close a cycle."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        backward = np.flatnonzero(graph.heads < graph.tails)
        self._closing_arcs = backward[np.argsort(graph.heads[backward], kind="stable")]
        self._closing_offsets = offsets_of(np.bincount(graph.heads[backward], minlength=graph.size))
        self._source_count = max(int(np.count_nonzero(np.diff(self._closing_offsets))), 1)

    def shorter_than_one(self, lengths: Array, overshoot: float, steps: float) -> tuple[Cycles, int]:
        """Cycles, and the steps taken. `lengths` are positive.

        A cycle may reach past the items that close it by `overshoot` times their distance. With the graph's
        size for that and steps enough, some cycle is found if there is one.
        """
        graph = self._graph
        offsets = np.zeros(len(self._closing_arcs) + 1, np.int64)
        arcs = np.empty(min(_MAX_NEW_ARCS, len(offsets) * graph.size), np.uint32)
        found, taken = _short_cycles(
            graph.offsets,
            graph.heads.view(np.uint32),
            graph.tails,
            lengths,
            self._closing_offsets,
            self._closing_arcs,
            float(overshoot),
            int(min(steps / self._source_count, 1e15)) + 1,
            np.ones(graph.size),
            np.zeros((4, graph.size + 1), np.int64),
            offsets,
            arcs,
        )
        return Cycles(offsets[: found + 1], arcs[: offsets[found]]), taken


@kernel
def _restore(offsets: Array, heads: Array, tails: Array, is_cut: Array, arcs: Array, scratch: Array) -> int:
    visits, queue = scratch[0], scratch[1]
    steps = 0
    for arc in arcs:
        queue[0], visits[heads[arc]] = heads[arc], arc
        front, back = 0, 1
        while front < back and visits[tails[arc]] != arc:
            item = queue[front]
            front += 1
            steps += offsets[item + 1] - offsets[item] + 3
            for onward in range(offsets[item], offsets[item + 1]):
                if not is_cut[onward] and visits[heads[onward]] != arc:
                    queue[back], visits[heads[onward]] = heads[onward], arc
                    back += 1
        is_cut[arc] = visits[tails[arc]] == arc
    return steps


def restore_arcs(graph: Graph, is_cut: Array, arcs: Array) -> int:
    """Put back, in turn, each of the cut `arcs` that closes no cycle. Returns the steps taken."""
    return _restore(graph.offsets, graph.heads, graph.tails, is_cut, arcs, np.full((2, graph.size), -1))
