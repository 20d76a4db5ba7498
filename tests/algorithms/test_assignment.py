from itertools import permutations
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.algorithms import assignment
from lookalike.arrays import offsets_of


@pytest.mark.parametrize("dense_cells", [0, 100])
@pytest.mark.parametrize("is_distance", [False, True])
@given(seed=st.integers(0, 2**32), height=st.integers(1, 4), width=st.integers(1, 4), fill=st.sampled_from([0.4, 1]))
def test_the_total_is_that_of_brute_force(dense_cells, is_distance, seed, height, width, fill):
    random = np.random.default_rng(seed)
    scores, present = random.integers(0, 6, (height, width)).astype(float), random.random((height, width)) < fill

    def merit(pairs):
        total = sum(scores[pair] for pair in pairs)
        return (len(pairs), -total) if is_distance else (total, len(pairs))

    best = max(
        merit([(row, column) for row, column in enumerate(columns) if column < width and present[row, column]])
        for columns in permutations(range(width + height), height)
    )
    columns = np.nonzero(present)[1]
    with mock.patch.object(assignment, "DENSE_CELLS", dense_cells):
        chosen = assignment.assign(offsets_of(present.sum(axis=1)), columns, scores[present], width, is_distance)
    pairs = [(row, columns[entry]) for row, entry in enumerate(chosen) if entry >= 0]
    assert len({column for _, column in pairs}) == len(pairs)
    assert merit(pairs) == best
