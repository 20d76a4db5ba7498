"""Sweeps of insertion moves, on a dense matrix of margins or on lists of neighbours.

In a sweep each item in turn goes to a random place among those that cost at most an allowance more than
its best place. The allowance is exponential with the temperature as its mean, so temperature 0 descends.
Both kernels return the change in cost and the steps taken.
"""

import math

from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array

_STEPS_PER_MOVE = 40


@kernel
def _uniform(state: Array) -> float:
    """The next number in (0, 1) from Knuth's 64-bit congruential generator."""
    state[0] = state[0] * 6364136223846793005 + 1442695040888963407
    return ((state[0] >> 24 & 0xFFFFFFFFFF) + 0.5) / 2.0**40  # type: ignore[no-any-return]


@kernel
def dense_sweep(
    margins: Array,
    order: Array,
    positions: Array,
    temperature: float,
    horizon: float,
    state: Array,
    changes: Array,
    places: Array,
) -> tuple[float, int]:
    """An item looks no further than where its move would cost `horizon`. The last two arrays are scratch."""
    size = len(order)
    total, steps = 0.0, 0
    for item in range(size):
        row, here = margins[item], positions[item]
        changes[here] = least = change = 0.0
        first = last = here
        while first > 0 and change < horizon:
            first -= 1
            change -= row[order[first]]
            changes[first] = change
            least = change if change < least else least
        change = 0.0
        while last < size - 1 and change < horizon:
            last += 1
            change += row[order[last]]
            changes[last] = change
            least = change if change < least else least

        allowed = least - temperature * math.log(_uniform(state))
        count = 0
        for place in range(first, last + 1):
            places[count] = place
            count += changes[place] <= allowed
        there = places[int(_uniform(state) * count)]
        total += changes[there]
        steps += last - first + _STEPS_PER_MOVE

        direction = 1 if there > here else -1
        while here != there:
            order[here] = other = order[here + direction]
            positions[other] = here
            here += direction
        order[there] = item
        positions[item] = there
    return total, steps


@kernel
def sparse_sweep(
    offsets: Array,
    neighbours: Array,
    margins: Array,
    keys: Array,
    temperature: float,
    state: Array,
    edges: Array,
    costs: Array,
) -> tuple[float, int]:
    """Items are in the order of their `keys`, in (0, 1), so a move shifts no other item.

    Each list of neighbours is left sorted by key, which makes the next sort short. The last two arrays are
    scratch: gap g lies between `edges[g]` and `edges[g + 1]`, and costs `costs[g]`.
    """
    total, steps = 0.0, 0
    for item in range(len(keys)):
        start = offsets[item]
        degree = offsets[item + 1] - start
        for index in range(degree):
            edges[index + 1] = keys[neighbours[start + index]]
        edges[0], edges[degree + 1] = 0.0, 1.0
        stride = degree
        while stride > 1:  # Shell's sort
            stride = stride // 16 + 1
            for index in range(stride, degree):
                key, neighbour, margin = edges[index + 1], neighbours[start + index], margins[start + index]
                slot = index
                while slot >= stride and edges[slot - stride + 1] > key:
                    edges[slot + 1] = edges[slot - stride + 1]
                    neighbours[start + slot] = neighbours[start + slot - stride]
                    margins[start + slot] = margins[start + slot - stride]
                    slot -= stride
                    steps += 2
                edges[slot + 1], neighbours[start + slot], margins[start + slot] = key, neighbour, margin

        costs[0] = least = current = 0.0
        for index in range(degree):
            costs[index + 1] = cost = costs[index] + margins[start + index]
            least = cost if cost < least else least
            current = cost if edges[index + 1] < keys[item] else current
        allowed = least - temperature * math.log(_uniform(state))
        room = 0.0
        for gap in range(degree + 1):
            room += (edges[gap + 1] - edges[gap]) * (costs[gap] <= allowed)
        room *= _uniform(state)
        for gap in range(degree + 1):
            if costs[gap] <= allowed:
                room -= edges[gap + 1] - edges[gap]
                if room < 0:
                    keys[item] = edges[gap + 1] + room
                    total += costs[gap] - current
                    break
        steps += 6 * degree + 2 * _STEPS_PER_MOVE
    return total, steps
