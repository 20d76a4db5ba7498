"""An ink map at 2 bits a pixel, in tiles of 8×8 pixels. Tiles without ink are left out."""

import numpy as np

from lookalike.algorithms.kernels.jit import fast_kernel
from lookalike.arrays import Array

SIDE = 8
ROW_KEYS = 1 << 16
"""A tile's key is its row times this, plus its column."""
_LEVELS = 3


def packed(ink: Array) -> tuple[Array, Array]:
    """The tiles' sorted keys, and their pixels as (n, 8) uint16."""
    levels = np.rint(np.pad(ink, [(0, -side % SIDE) for side in ink.shape]) * np.float32(_LEVELS / 255)).astype(
        np.uint16
    )
    lines = levels.reshape(len(levels), -1, SIDE) @ (4 ** np.arange(SIDE)).astype(np.uint16)
    tiles = lines.reshape(-1, SIDE, lines.shape[1]).transpose(0, 2, 1)
    rows, columns = np.nonzero(tiles.any(axis=2))
    return (rows * ROW_KEYS + columns).astype(np.uint32), tiles[rows, columns]


@fast_kernel
def cut(keys: Array, tiles: Array, left: int, top: int, patch: Array) -> None:
    """Fill a uint8 patch from the map, with 255 for full ink. The patch may reach beyond the map."""
    height, width = patch.shape
    patch[:] = 0
    for row in range(max(0, top // SIDE), (top + height - 1) // SIDE + 1):
        at = np.searchsorted(keys, row * ROW_KEYS + max(0, left // SIDE))
        while at < len(keys) and keys[at] <= row * ROW_KEYS + (left + width - 1) // SIDE:
            x0, y0 = keys[at] % ROW_KEYS * SIDE - left, row * SIDE - top
            for y in range(max(0, -y0), min(SIDE, height - y0)):
                line = tiles[at, y]
                if line:
                    for x in range(max(0, -x0), min(SIDE, width - x0)):
                        patch[y0 + y, x0 + x] = (line >> 2 * x & _LEVELS) * (255 // _LEVELS)
            at += 1
