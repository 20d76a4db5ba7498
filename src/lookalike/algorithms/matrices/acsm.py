"""ACSM and A-ACSM of one query against many matrices, in time linear in their cells.

Every square of the query gets a name: the first cell where an equal square ends. A square is fixed by a
smaller one above it, a smaller one to its left and two corner symbols, so those four are an exact key.
At each cell of the other matrix, the squares already found above and to the left bound the side, and a
few look-ups find the largest named square. The score sums what each named square that was met is worth.
"""

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.matrices import doubling
from lookalike.algorithms.matrices.squares import areas, total_area
from lookalike.arrays import Array, frozen

_MAX_INDEXED_CELLS = 128 * 128
"""The names take cubic room, and 16 bits each."""
_EMPTY = np.uint64(2**64 - 1)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def totals(query: Array, stack: Array, alpha: float, row_step: int = 1, col_step: int = 1) -> Array:
    """ΣW of the query against each matrix of the stack."""
    if query.size > _MAX_INDEXED_CELLS:
        return np.array([total_area(doubling.sides(query, b, row_step, col_step), alpha) for b in stack])
    if not query.dtype == stack.dtype == np.uint8:
        query, stack = (symbols.astype(np.uint16) for symbols in doubling.shared_symbols(query, stack))
    largest = min(*query.shape, *stack.shape[1:])
    side = np.arange(largest + 1)
    # How far up and left the sampled cells of each side reach, and the largest side that each allows.
    steps = min(row_step, largest), min(col_step, largest)
    reach = np.array([(side - 1).clip(0) // step * step for step in steps])
    bound = np.array([((side // step + 1) * step).clip(0, largest) for step in steps])
    slots = 1 << (3 * query.size).bit_length()
    keys, named = np.full((largest + 1, slots), _EMPTY), np.empty((largest + 1, slots), np.uint16)
    names = np.zeros((largest + 1, query.size), np.uint16)
    worth = np.zeros(names.shape, np.int32)
    gains = np.diff(areas(largest, alpha), prepend=0)
    _name_squares(frozen(query), *steps, reach, gains, keys, named, names, worth)
    found = np.zeros((stack.shape[1] + steps[0]) * (stack.shape[2] + steps[1]), np.uint32)
    result = np.empty(len(stack), np.int64)
    met = np.full(names.shape, -1, np.int32)
    _walk(frozen(stack), *steps, reach, bound, keys, named, names, worth, met, found, result)
    return result


@kernel
def _key(above: int, left: int, corner: int, own: int) -> np.uint64:
    return np.uint64((np.int64(above) << 48) | (np.int64(left) << 32) | (np.int64(corner) << 16) | np.int64(own))


@kernel
def _slot(keys: Array, side: int, key: np.uint64) -> np.uint64:
    """Where the key is, or the empty place for it."""
    mask = np.uint64(keys.shape[1] - 1)
    slot = (key * _MIXER) >> np.uint64(48) & mask
    while keys[np.uint64(side), slot] != key and keys[np.uint64(side), slot] != _EMPTY:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _name_squares(
    query: Array,
    row_step: int,
    col_step: int,
    reach: Array,
    gains: Array,
    keys: Array,
    named: Array,
    names: Array,
    worth: Array,
) -> None:
    """A square is named wherever its sampled cells fit, and counts only where the whole of it does."""
    height, width = query.shape
    for side in range(1, len(names)):
        up, back = reach[0, side], reach[1, side]
        for row in range(up, height):
            for column in range(back, width):
                cell = row * width + column
                above = names[up, cell - row_step * width] if up else 0
                left = names[back, cell - col_step] if back else 0
                key = _key(above, left, query[row - up, column - back], query[row, column])
                slot = _slot(keys, side, key)
                if keys[side, slot] == _EMPTY:
                    keys[side, slot], named[side, slot] = key, cell
                names[side, cell] = named[side, slot]
                if side <= min(row, column) + 1:
                    worth[side, named[side, slot]] += gains[side]


@kernel
def _walk(
    stack: Array,
    row_step: int,
    col_step: int,
    reach: Array,
    bound: Array,
    keys: Array,
    named: Array,
    names: Array,
    worth: Array,
    met: Array,
    found: Array,
    result: Array,
) -> None:
    """`found` holds, with a margin of zeros, each cell's largest side (high half) and its name (low half)."""
    count, height, width = stack.shape
    stride = width + col_step
    index = np.uint64  # Unsigned indices spare the test for negative ones.
    for image in range(count):
        matrix, total = stack[image], 0
        # The cells of an anti-diagonal do not wait for each other, so the processor overlaps their look-ups.
        for diagonal in range(height + width - 1):
            for row in range(max(0, diagonal - width + 1), min(height, diagonal + 1)):
                column = diagonal - row
                at = (row + row_step) * stride + col_step + column
                above, left = found[index(at - row_step * stride)], found[index(at - col_step)]
                side = min(bound[0, index(above >> 16)], bound[1, index(left >> 16)])
                own, name = matrix[index(row), index(column)], 0
                while side:
                    up, back = index(reach[0, index(side)]), index(reach[1, index(side)])
                    key = _key(
                        names[up, index(above & 0xFFFF)],
                        names[back, index(left & 0xFFFF)],
                        matrix[index(row) - up, index(column) - back],
                        own,
                    )
                    slot = _slot(keys, side, key)
                    if keys[index(side), slot] == key:
                        name = named[index(side), slot]
                        break
                    side -= 1
                found[index(at)] = side << 16 | name
                side = min(side, min(row, column) + 1)
                while side and met[index(side), names[index(side), index(name)]] != image:
                    name = names[index(side), index(name)]
                    met[index(side), index(name)] = image
                    total += worth[index(side), index(name)]
                    side -= 1
        result[image] = total
