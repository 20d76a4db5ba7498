"""The majority graph: an arc a → b of weight W[a, b] − W[b, a] wherever that is positive.

Every order pays the smaller side of each pair, and on top of that the arcs that it turns backward.
"""

import heapq
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from lookalike.arrays import Array


def positions_of(order: Array) -> Array:
    positions = np.empty(len(order), np.int64)
    positions[order] = np.arange(len(order))
    return positions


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
        # Two transposes sort the heads in linear time.
        return Graph.of(self.matrix[items].tocsc()[:, items].tocsr())

    def run(self, start: int, stop: int) -> "Graph":
        """The items start..stop, which no arc leaves, renumbered from 0."""
        arcs = slice(self.offsets[start], self.offsets[stop])
        heads = self.heads[arcs] - np.int32(start)
        return Graph(self.offsets[start : stop + 1] - arcs.start, heads, self.weights[arcs])

    def sorted_topologically(self, preferred: Array) -> Array:
        """Always the most preferred item that no arc holds back; inside a cycle, the most preferred."""
        turns, offsets, items = positions_of(preferred), self.offsets.tolist(), preferred.tolist()
        followers = turns.take(self.heads)
        waiting = np.bincount(followers, minlength=self.size)
        ready = np.flatnonzero(waiting == 0).tolist()
        unplaced = (turn for turn in range(self.size) if waiting[turn] > 0)
        order = []
        for _ in items:
            turn = heapq.heappop(ready) if ready else next(unplaced)
            waiting[turn] = 0
            item = items[turn]
            order.append(item)
            released = followers[offsets[item] : offsets[item + 1]]
            waiting[released] = left = waiting[released] - 1
            for follower in released[left == 0].tolist():
                heapq.heappush(ready, follower)
        return np.array(order, np.int64)
