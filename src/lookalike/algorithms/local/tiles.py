"""SIFT points spread evenly over the area and the scales of a large image.

Each octave is cut into small cells, and each cell gives its strongest points. So a faint print gets as many as the
dark writing beside it, and blank paper gets none. The work goes tile by tile, which bounds its memory.
"""

from itertools import product

import numpy as np
from PIL import Image

from lookalike.algorithms.local import scale_space, sift
from lookalike.algorithms.local.scale_space import STRENGTH, X, Y
from lookalike.arrays import Array

_CELL = 32
_POINTS_A_CELL = (1, 3, 4)
"""In the first octave, the second, and every later one."""
_LEAST_STRENGTH = 2.0
"""In grey levels. It separates the faintest marks from the grain of paper."""
_TILE = 18 * _CELL
_MARGIN = _CELL
"""What a descriptor at the edge of a tile needs of the next."""


def describe(grey: Array, norm: float) -> tuple[Array, Array]:
    """Points as (x, y, σ, angle), from the image's top left corner, and their descriptors."""
    pieces = [(np.empty((0, 4), np.float32), np.empty((0, sift.LENGTH), np.uint8))]
    octave = 0
    while min(grey.shape) >= _CELL:
        quota = _POINTS_A_CELL[min(octave, len(_POINTS_A_CELL) - 1)]
        for top, left in product(range(0, grey.shape[0], _TILE), range(0, grey.shape[1], _TILE)):
            points, values = _of_tile(grey, left, top, quota, norm)
            points[:, :3] *= 2**octave
            pieces.append((points, values))
        grey, octave = np.asarray(Image.fromarray(grey).reduce(2)), octave + 1
    points, values = map(np.concatenate, zip(*pieces, strict=True))
    return points, values


def _of_tile(grey: Array, left: int, top: int, quota: int, norm: float) -> tuple[Array, Array]:
    x, y = max(0, left - _MARGIN), max(0, top - _MARGIN)
    space = scale_space.pyramid(grey[y : top + _TILE + _MARGIN, x : left + _TILE + _MARGIN], most_octaves=1)
    found = scale_space.extrema(space)
    in_tile = found[:, [X, Y]] + [x - left, y - top]
    is_wanted = ((in_tile >= 0) & (in_tile < _TILE)).all(axis=1) & (found[:, STRENGTH] >= _LEAST_STRENGTH)
    found, cells = found[is_wanted], (in_tile[is_wanted] // _CELL) @ [1, _TILE]
    order = np.lexsort((-found[:, STRENGTH], cells))
    ranks = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    chosen = found[order[ranks < quota]]
    points, values = sift.described(space, chosen, 2 * len(chosen), norm)
    points[:, :2] += [x + 0.5, y + 0.5]
    return points, values
