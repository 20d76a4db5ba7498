"""The majority graph: an arc a → b of weight W[a, b] − W[b, a] wherever that is positive.

Every order pays the smaller side of each pair, and on top of that the arcs that it turns backward.
"""

import heapq
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array


def positions_of(order: Array) -> Array:
    positions = np.empty(len(order), np.int64)
    positions[order] = np.arange(len(order))
    return positions


@kernel
def _reverse(
    offsets: Array,
    heads: Array,
    weights: Array,
    items: Array,
    numbers: Array,
    new_offsets: Array,
    new_heads: Array,
    new_weights: Array,
) -> None:
    """A counting sort of the arcs between `items` by their heads' `numbers`."""
    for item in items:
        for arc in range(offsets[item], offsets[item + 1]):
            if numbers[heads[arc]] >= 0:
                new_offsets[numbers[heads[arc]] + 2] += 1
    for index in range(2, len(new_offsets)):
        new_offsets[index] += new_offsets[index - 1]
    for item in items:
        for arc in range(offsets[item], offsets[item + 1]):
            number = numbers[heads[arc]]
            if number >= 0:
                slot = new_offsets[number + 1]
                new_heads[slot], new_weights[slot] = numbers[item], weights[arc]
                new_offsets[number + 1] += 1


@kernel
def _sort_topologically(offsets: Array, followers: Array, preferred: Array, waiting: Array, order: Array) -> None:
    """`followers` and `waiting` name items by their turn in `preferred`."""
    ready = [turn for turn in range(len(order)) if waiting[turn] == 0]
    first_unplaced = 0
    for position in range(len(order)):
        while not ready and waiting[first_unplaced] <= 0:
            first_unplaced += 1
        turn = heapq.heappop(ready) if ready else first_unplaced
        waiting[turn] = 0
        order[position] = item = preferred[turn]
        for arc in range(offsets[item], offsets[item + 1]):
            waiting[followers[arc]] -= 1
            if waiting[followers[arc]] == 0:
                heapq.heappush(ready, followers[arc])


@dataclass(frozen=True)
class Graph:
    """Item a owns the arcs `offsets[a]:offsets[a + 1]`, sorted by head."""

    offsets: Array  # int64
    heads: Array  # int32
    weights: Array  # float64

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Graph":
        matrix.sort_indices()
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(np.float64, copy=False),
        )

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def tails(self) -> Array:
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def matrix(self) -> sparse.csr_array:
        return sparse.csr_array((self.weights, self.heads, self.offsets.astype(np.int32)), (self.size,) * 2)

    def backward(self, order: Array) -> Array:
        """Which arcs point from a later item to an earlier one."""
        positions = positions_of(order).astype(np.int32)
        is_backward: Array = np.repeat(positions, np.diff(self.offsets)) > positions.take(self.heads)
        return is_backward

    def cost(self, order: Array) -> float:
        return float(self.weights[self.backward(order)].sum())

    def only(self, is_kept: Array) -> "Graph":
        """The same items with some of the arcs."""
        kept = np.flatnonzero(is_kept)
        return Graph(np.searchsorted(kept, self.offsets), self.heads[kept], self.weights[kept])

    def among(self, items: Array) -> "Graph":
        """The arcs between some items, which are renumbered in the order given."""
        numbers = np.full(self.size, -1)
        numbers[items] = np.arange(len(items))
        graph = self
        # Reversing the arcs twice sorts the heads in linear time.
        for _ in range(2):
            offsets = np.zeros(len(items) + 2, np.int64)
            heads, weights = np.empty_like(graph.heads), np.empty_like(graph.weights)
            _reverse(graph.offsets, graph.heads, graph.weights, items, numbers, offsets, heads, weights)
            graph = Graph(offsets[:-1], heads[: offsets[-1]], weights[: offsets[-1]])
            items = numbers = np.arange(len(items))
        return graph

    def run(self, start: int, stop: int) -> "Graph":
        """The items start..stop, which no arc leaves, renumbered from 0."""
        arcs = slice(self.offsets[start], self.offsets[stop])
        heads = self.heads[arcs] - np.int32(start)
        return Graph(self.offsets[start : stop + 1] - arcs.start, heads, self.weights[arcs])

    def sorted_topologically(self, preferred: Array) -> Array:
        """Always the most preferred item that no arc holds back; inside a cycle, the most preferred."""
        followers, order = positions_of(preferred).take(self.heads), np.empty_like(preferred)
        _sort_topologically(self.offsets, followers, preferred, np.bincount(followers, minlength=self.size), order)
        return order
