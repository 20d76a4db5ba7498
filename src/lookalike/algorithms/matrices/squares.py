"""What the common submatrix measures share: a cell's worth is the area of its square, from α up."""

from functools import lru_cache

import numpy as np

from lookalike.arrays import Array, frozen


@lru_cache(64)
def areas(largest_side: int, alpha: float) -> Array:
    """W for each side from 0 to `largest_side`."""
    area = np.arange(largest_side + 1) ** 2
    return frozen(np.where(area >= alpha, area, 0))


def total_area(sides: Array, alpha: float) -> int:
    """ΣW of a matrix of sides."""
    counts = np.bincount(sides.ravel())
    return int(counts @ areas(len(counts) - 1, alpha))


def own_area(shape: tuple[int, ...], alpha: float) -> int:
    """ΣW of any matrix of this shape against itself."""
    height, width = shape
    sides = np.arange(min(shape) + 1)
    return int((height + width + 1 - 2 * sides) @ areas(min(shape), alpha))
