"""ACSM and A-ACSM of one pair of any size, by doubling.

Equal squares of side 2ᵏ get equal names, and four of them name any square up to twice that side. Cells
whose square still occurs in the other matrix go on to 2ᵏ⁺¹; the rest find their side by halving.
Names come from comparing whole keys, so no hash collision can change a result.
"""

from dataclasses import dataclass

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array

_NONE = -1
_BUCKET_KEYS = 1 << 13


def shared_symbols(a: Array, b: Array) -> tuple[Array, Array]:
    """Both with their symbols renumbered 0..n − 1 by a's alphabet, and n for those that a lacks."""
    alphabet = np.unique(a)
    places = np.searchsorted(alphabet, b.astype(a.dtype)).clip(0, len(alphabet) - 1)
    return np.searchsorted(alphabet, a), np.where(alphabet[places] == b, places, len(alphabet))


@dataclass
class _Cells:
    """Both matrices end to end, row by row. The first `split` cells are a's."""

    split: int
    widths: tuple[int, int]
    steps: tuple[int, int]
    rows: Array
    columns: Array
    names: Array
    side: int = 1

    def classes(self, cells: Array, groups: Array, sides: Array | int, *, whole: bool) -> tuple[Array, Array]:
        """Split groups of cells by their larger squares. Also: whether each class has cells of both matrices.

        A class is the index of its first member, or −1 for a square that cannot be common.
        """
        keys = np.empty((len(cells), 5), np.int32)
        sides = np.ascontiguousarray(np.broadcast_to(np.asarray(sides, np.int32), len(cells)))
        geometry = np.array([self.split, *self.widths, *self.steps, self.side, whole])
        starts = np.zeros((1 << (len(cells) // _BUCKET_KEYS).bit_length()) + 2, np.int64)
        _keys(cells, groups, sides, self.names, self.rows, self.columns, geometry, keys, starts)
        classes, common = np.full(len(cells), _NONE, np.int32), np.zeros(len(cells), np.bool_)
        table = np.empty(4 * int(starts.max()) + 4, np.int32)
        _classes(keys, np.cumsum(starts), cells, self.split, np.empty_like(keys), table, classes, common)
        return classes, common


def sides(a: Array, b: Array, row_step: int = 1, col_step: int = 1) -> Array:
    """At each cell of a, the side of the largest square that ends there and occurs in b."""
    symbols = (a, b) if a.dtype == b.dtype == np.uint8 else shared_symbols(a, b)
    names = np.concatenate([matrix.ravel() for matrix in symbols], dtype=np.int32)
    rows, columns = np.concatenate([np.indices(m.shape, np.int32).reshape(2, -1) for m in (a, b)], axis=1)
    largest = min(*a.shape, *b.shape)
    steps = min(row_step, 2 * largest), min(col_step, 2 * largest)
    pair = _Cells(a.size, (a.shape[1], b.shape[1]), steps, rows, columns, names)
    room = np.minimum(rows, columns) + 1
    found = np.zeros(a.size, np.int32)
    cells = np.arange(len(names), dtype=np.int32)
    names[~_in_both(names, cells < a.size)] = _NONE
    cells = cells[names != _NONE]
    while len(cells) and pair.side <= largest:
        groups, is_a = pair.names[cells], cells < a.size
        matched = room[cells] >= pair.side
        matched[matched] = _in_both(groups[matched], is_a[matched])
        found[cells[matched & is_a]] = pair.side
        doubled, common = pair.classes(cells, groups, 2 * pair.side, whole=False)
        goes_on = common & (room[cells] >= 2 * pair.side)
        goes_on[goes_on] = _in_both(doubled[goes_on], is_a[goes_on])
        if pair.side > 1:
            stays = matched & _staying(goes_on, doubled, is_a)
            _halve(pair, cells[stays], groups[stays], found)
        pair.names[cells] = np.where(common, doubled, _NONE)
        cells, pair.side = cells[common], 2 * pair.side
    return found.reshape(a.shape)


def _in_both(groups: Array, is_a: Array) -> Array:
    """Whether each cell's group has cells of both matrices."""
    in_a, in_b = np.zeros((2, groups.max(initial=0) + 1), np.bool_)
    in_a[groups[is_a]] = in_b[groups[~is_a]] = True
    both: Array = (in_a & in_b)[groups]
    return both


def _staying(goes_on: Array, classes: Array, is_a: Array) -> Array:
    """Cells that smaller sides still need. Of b's cells with equal larger squares, one stands for all."""
    stays = ~goes_on
    b_cells = np.flatnonzero(goes_on & ~is_a)
    chosen = np.full(len(classes), _NONE)
    chosen[classes[b_cells]] = b_cells
    stays[chosen[chosen >= 0]] = True
    return stays


def _halve(pair: _Cells, cells: Array, groups: Array, found: Array) -> None:
    """Raise `found` for cells whose side lies between `pair.side` and twice that."""
    known = np.full(len(cells), pair.side, np.int32)
    step = pair.side // 2
    while step and len(cells):
        kept = _in_both(groups, cells < pair.split)
        cells, groups, known = cells[kept], groups[kept], known[kept]
        is_a = cells < pair.split
        classes, common = pair.classes(cells, groups, known + step, whole=True)
        found[cells[common & is_a]] += step
        stays = _staying(common, classes, is_a)
        cells = np.concatenate([cells[stays], cells[common]])
        groups = np.concatenate([groups[stays], classes[common] + groups.max(initial=0) + 1])
        known = np.concatenate([known[stays], known[common] + step])
        step //= 2


@kernel
def _hash(keys: Array, at: int) -> np.uint64:
    value = np.uint64(0)
    for part in range(4):
        value = (value + np.uint64(keys[at, part])) * np.uint64(0x9E3779B97F4A7C15)
        value ^= value >> np.uint64(29)
    return value


@kernel
def _keys(
    cells: Array,
    groups: Array,
    sides: Array,
    names: Array,
    rows: Array,
    columns: Array,
    geometry: Array,
    keys: Array,
    counts: Array,
) -> None:
    """A key is the group, the names at the three other corners, and a bucket (−1 for no key)."""
    split, row_step, col_step, side, whole = geometry[0], geometry[3], geometry[4], geometry[5], geometry[6]
    last_side = up = back = rise = run = 0
    for at in range(len(cells)):
        cell = cells[at]
        if sides[at] != last_side:
            last_side = sides[at]
            up, back = (last_side - 1) // row_step * row_step, (last_side - 1) // col_step * col_step
            rise, run = up - (side - 1) // row_step * row_step, back - (side - 1) // col_step * col_step
            if whole:
                up = back = last_side - 1
        keys[at, 4] = _NONE
        if rows[cell] >= up and columns[cell] >= back:
            top = cell - rise * (geometry[1] if cell < split else geometry[2])
            left, above, corner = names[cell - run], names[top], names[top - run]
            if left | above | corner >= 0:
                keys[at, 0], keys[at, 1], keys[at, 2], keys[at, 3] = groups[at], left, above, corner
                keys[at, 4] = np.int64(_hash(keys, at) >> np.uint64(40)) & (len(counts) - 3)
                counts[keys[at, 4] + 2] += 1


@kernel
def _classes(
    keys: Array,
    starts: Array,
    cells: Array,
    split: int,
    sorted_keys: Array,
    table: Array,
    classes: Array,
    common: Array,
) -> None:
    """Keys are first dealt into buckets, so that each hash table fits the cache however large the pair."""
    for at in range(len(keys)):
        if keys[at, 4] >= 0:
            place = starts[keys[at, 4] + 1]
            starts[keys[at, 4] + 1] += 1
            for part in range(4):
                sorted_keys[place, part] = keys[at, part]
            sorted_keys[place, 4] = 2 * at + (cells[at] < split)
    for bucket in range(len(starts) - 2):
        start, stop, slots = starts[bucket], starts[bucket + 1], 2
        while slots < 2 * (stop - start):
            slots *= 2
        for slot in range(slots):
            table[slot] = _NONE
        for place in range(start, stop):
            slot = int(np.int64(_hash(sorted_keys, place) & np.uint64(slots - 1)))
            while table[slot] != _NONE:
                difference = 0
                for part in range(4):
                    difference |= sorted_keys[table[slot], part] ^ sorted_keys[place, part]
                if not difference:
                    break
                slot = (slot + 1) & (slots - 1)
            if table[slot] == _NONE:
                table[slot] = place
            first, own = sorted_keys[table[slot], 4], sorted_keys[place, 4]
            classes[own >> 1] = first >> 1
            if (first ^ own) & 1:
                common[first >> 1] = True
    for at in range(len(keys)):
        common[at] = classes[at] >= 0 and common[classes[at]]
