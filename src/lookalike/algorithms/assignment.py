"""The assignment problem: the one-to-one pairing of rows and columns with the best total."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from lookalike.arrays import Array

DENSE_CELLS = 4096 * 4096


def assign(offsets: Array, columns: Array, scores: Array, width: int, lower_is_better: bool) -> Array:
    """For each row, the index of its chosen entry, or −1. Row r has the entries `offsets[r]:offsets[r + 1]`.

    A pair with no entry is never chosen. Similarities maximise their sum; distances pair as many rows as
    they can, at the least sum.
    """
    height = len(offsets) - 1
    chosen = np.full(height, -1)
    entries = np.flatnonzero(np.isfinite(scores))
    if not len(entries):
        return chosen
    rows = np.repeat(np.arange(height, dtype=np.int32), np.diff(offsets))[entries]
    columns, costs = columns[entries], scores[entries] if lower_is_better else -scores[entries]
    spread = float(np.ptp(costs)) or 1.0
    # Leaving a row out must lose to any entry, even one of score 0.
    unmatched = costs.max() + spread * min(height, width) if lower_is_better else max(costs.max(), 0) + 1e-9 * spread
    if height * width <= DENSE_CELLS:
        matrix = np.full((height, width), unmatched)
        matrix[rows, columns] = costs
        paired_rows, paired_columns = linear_sum_assignment(matrix)
    else:
        # Each row gets a column of its own for staying unmatched. The solver takes a cost of 0 for no entry.
        own = np.arange(height)
        weights = np.r_[costs, np.full(height, unmatched)] - costs.min() + spread
        graph = csr_array((weights, (np.r_[rows, own], np.r_[columns, width + own])), (height, width + height))
        paired_rows, paired_columns = min_weight_full_bipartite_matching(graph)
    partner = np.full(height, -1)
    partner[paired_rows] = paired_columns
    taken = partner[rows] == columns
    chosen[rows[taken]] = entries[taken]
    return chosen
