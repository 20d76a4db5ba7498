import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lookalike.algorithms.kernels.topk import best_columns


@given(st.integers(0, 2**32), st.integers(1, 40), st.booleans())
def test_the_best_are_those_of_a_stable_sort(seed, k, lower_is_better):
    random = np.random.default_rng(seed)
    scores, allowed = random.choice([0, 1, 2, np.inf, -np.inf, np.nan], (3, 30)), random.random(30) < 0.8
    for line, found in zip(scores, best_columns(scores, allowed, k, lower_is_better), strict=True):
        usable = [column for column in range(30) if allowed[column] and not np.isnan(line[column])]
        assert sorted(found) == sorted(sorted(usable, key=(line if lower_is_better else -line).__getitem__)[:k])
