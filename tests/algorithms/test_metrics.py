from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.algorithms.metrics import precisions


def test_values_worked_out_by_hand():
    at_k, average = precisions(np.array([3.0, 2, 1]), np.array([True, False, True]), 4, 4)
    assert at_k == pytest.approx([1, 1 / 2, 2 / 3, 2 / 4])
    assert average == pytest.approx((1 + 2 / 3) / 4)


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=6))
def test_ties_give_the_mean_over_their_orders(items):
    scores, relevant = map(np.array, zip(*sorted(items), strict=True))
    orders = [list(order) for order in permutations(range(len(items))) if (scores[list(order)] == scores).all()]
    shares = np.cumsum(relevant[orders], axis=1) / np.arange(1, len(items) + 1)
    at_k, average = precisions(scores, relevant, 7, len(items))
    assert at_k == pytest.approx(shares.mean(axis=0))
    assert average == pytest.approx((shares * relevant[orders]).sum(axis=1).mean() / 7)
