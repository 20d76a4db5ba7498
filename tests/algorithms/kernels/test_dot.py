import numpy as np
import pytest

from lookalike.algorithms.kernels.dot import dots


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
@pytest.mark.parametrize("length", [1, 5, 32, 33, 784, 70_000])
@pytest.mark.parametrize("count", [0, 1, 6, 41])
def test_products_are_exact(dtype, length, count):
    limits = np.iinfo(dtype)
    rows = np.random.default_rng(0).integers(limits.min, limits.max, (count + 3, length), dtype, endpoint=True)
    rows[[0, -1]] = limits.max
    assert (dots(rows[:3], rows[3:]) == rows[:3].astype(np.int64) @ rows[3:].T).all()
