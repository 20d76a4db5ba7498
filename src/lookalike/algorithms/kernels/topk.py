"""The best k of each row of scores, ties by column."""

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array, frozen


def best_columns(scores: Array, allowed: Array, k: int, lower_is_better: bool) -> list[Array]:
    """For each row, in no order, its best k columns among the `allowed` ones whose score is not NaN."""
    k = min(k, scores.shape[1])
    if k == scores.shape[1]:
        return [np.flatnonzero(row) for row in allowed & ~np.isnan(scores)]
    columns = np.empty((len(scores), k), np.int64)
    counts = np.empty(len(scores), np.int64)
    sign = -1.0 if lower_is_better else 1.0
    _select(frozen(scores), frozen(allowed), sign, columns, np.empty(k), counts)
    return [row[:count] for row, count in zip(columns, counts, strict=True)]


@kernel
def _select(scores: Array, allowed: Array, sign: float, columns: Array, values: Array, counts: Array) -> None:
    """Keeps a heap with the worst entry at its root. Empty places hold NaN, which is worse than all."""
    k = len(values)
    for row in range(scores.shape[0]):
        line, heap = scores[row], columns[row]
        for place in range(k):
            values[place] = np.nan
        worst = np.nan
        for column in range(len(line)):
            value = sign * line[column]
            if value <= worst or value != value or not allowed[column]:
                continue
            place = 0
            while 2 * place + 1 < k:
                child = 2 * place + 1
                if child + 1 < k and _is_worse(values[child + 1], heap[child + 1], values[child], heap[child]):
                    child += 1
                if not _is_worse(values[child], heap[child], value, column):
                    break
                values[place], heap[place] = values[child], heap[child]
                place = child
            values[place], heap[place] = value, column
            worst = values[0]
        filled = 0
        for place in range(k):
            if values[place] == values[place]:
                heap[filled] = heap[place]
                filled += 1
        counts[row] = filled


@kernel
def _is_worse(value: float, column: int, other_value: float, other_column: int) -> bool:
    return value != value or value < other_value or (value == other_value and column > other_column)
