"""Pairs of near items among many, by sorting them into buckets: the time is linear, whatever the copies."""

import numpy as np

from lookalike.algorithms.kernels.jit import fast_kernel, kernel
from lookalike.algorithms.kernels.simd import popcount
from lookalike.algorithms.local import minhash
from lookalike.arrays import Array, frozen, offsets_of

_MAX_DISTANCE = 13
"""Bits of 64. The signatures of unrelated features of one word are hardly ever this close."""
_ROUNDS = 2
_BUCKET_SIZE = 4
_LOOK_BACK = 48
_TARGET, _SOURCE = 1, 2

_SKETCH_SIZE, _SKETCHES = 12, 10
_WINDOW = 6
_FLAT = 2
"""The standard deviation, in levels, under which a thumbnail is only a tone and noise."""


def pair_keys(first: Array, second: Array) -> Array:
    keys: Array = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
    return keys


def pairs_of(keys: Array) -> tuple[Array, Array]:
    return keys >> 32, keys & 0xFFFFFFFF


def _sorted_with_order(values: Array) -> tuple[Array, Array]:
    """A stable sort of 36-bit values. Sorting them with their indices is several times quicker than `argsort`."""
    keys = np.sort(values << np.uint64(28) | np.arange(len(values), dtype=np.uint64))
    return keys >> np.uint64(28), (keys & np.uint64(2**28 - 1)).view(np.int64)


def signature_links(
    words: Array, signatures: Array, owners: Array, is_target: Array, is_source: Array, bits: int
) -> tuple[Array, Array]:
    """Links each source to the target of an earlier owner with the same word and the closest signature.

    Only entries that agree on `bits` bits of the signature meet. Gives `pair_keys` of owners, once a word,
    and each link's Hamming distance.
    """
    found = []
    by_owner = _sorted_with_order(owners.astype(np.uint64) | (~is_target).astype(np.uint64) << np.uint64(31))[1]
    words, signatures, owners = words[by_owner].astype(np.uint64), signatures[by_owner], owners[by_owner]
    roles = (is_target * np.uint8(_TARGET) | is_source * np.uint8(_SOURCE))[by_owner]
    for round in range(_ROUNDS):
        buckets, order = _sorted_with_order(words << bits | signatures >> 32 * round & 2**bits - 1)
        links = np.full(len(words), -1)
        _link(buckets, signatures[order], owners[order], roles[order], links)
        source, target = order[links >= 0], order[links[links >= 0]]
        distances = np.bitwise_count(signatures[source] ^ signatures[target])
        found.append((pair_keys(owners[source], owners[target]), words[source], distances))
    pairs, shared_words, distances = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((distances, shared_words, pairs))
    once = np.ones(len(order), np.bool_)
    once[1:] = (np.diff(pairs[order]) != 0) | (np.diff(shared_words[order]) != 0)
    return pairs[order[once]], distances[order[once]]


def bucket_bits(entries: int, words: int) -> int:
    """Enough that buckets stay small as a collection grows."""
    return int(np.clip((entries // (words * _BUCKET_SIZE)).bit_length() + 1, 4, 18))


def alike_thumbnails(cells: Array, tints: Array, sides: Array, least: float) -> tuple[Array, Array]:
    """Pairs of rows of (n, 256) uint8 of different `sides`, whose `likeness` is over `least`.

    A thumbnail is the set of its cells on the rarer side of its mean, and rows that share a min-Hash sketch
    meet. In a crowded bucket, each meets its neighbours along one direction, where a copy lies closest.
    """
    marks, heights = np.empty(cells.shape, np.bool_), np.empty(len(cells))
    _mark(frozen(cells), np.random.default_rng(0).standard_normal(cells.shape[1:]), marks, heights)
    heights += tints * ~marks.any(axis=1)
    members = np.broadcast_to(np.arange(cells.shape[1], dtype=np.uint16), cells.shape)[marks]
    offsets = offsets_of(np.count_nonzero(marks, axis=1))
    by_height = np.argsort(heights, kind="stable")
    found = []
    for seed in range(2):
        hashes = minhash.signatures(offsets, members, _SKETCH_SIZE * _SKETCHES, seed)
        for keys in minhash.sketches(hashes, _SKETCH_SIZE).T:
            order = by_height[np.argsort(keys[by_height], kind="stable")]
            partners = np.full((len(cells), 2), -1)
            _partner(frozen(cells), order, keys[order], sides, least, partners)
            rows, _ = np.nonzero(partners >= 0)
            found.append(pair_keys(order[rows], partners[partners >= 0]))
    return pairs_of(np.unique(np.concatenate(found)))


@kernel
def _link(buckets: Array, signatures: Array, owners: Array, roles: Array, links: Array) -> None:
    """In each bucket the targets come first."""
    start = stop = 0
    for at in range(len(buckets)):
        if buckets[at] != buckets[start]:
            start = stop = at
        least = _MAX_DISTANCE + 1 if roles[at] & _SOURCE else 0
        for other in range(max(start, stop - _LOOK_BACK), stop):
            distance = np.int64(popcount(signatures[at] ^ signatures[other]))
            if distance < least and owners[other] != owners[at]:
                least, links[at] = int(distance), other
        stop += roles[at] & _TARGET


@fast_kernel
def _mark(cells: Array, direction: Array, marks: Array, heights: Array) -> None:
    """A flat thumbnail has no marks, and its tone as its height."""
    count = cells.shape[1]
    for row in range(len(cells)):
        line = cells[row]
        total = squares = along = 0.0
        for at in range(count):
            total += line[at]
            squares += np.float64(line[at]) ** 2
        mean = total / count
        spread = max(squares / count - mean**2, 0) ** 0.5
        above = 0
        for at in range(count):
            along += (line[at] - mean) * direction[at]
            above += line[at] > mean
        # Marking the rarer side only where it is plainly so keeps a copy from marking the other.
        sign = -1 if 4 * above > 3 * count else 1
        for at in range(count):
            marks[row, at] = sign * (line[at] - mean) > 0 and spread > _FLAT
        heights[row] = along / spread if spread > _FLAT else mean


@fast_kernel
def likeness(first: Array, second: Array) -> float:
    """The correlation of two thumbnails. Flat ones are alike if their tones are."""
    a = b = aa = bb = ab = np.int32(0)
    for at in range(len(first)):
        x, y = np.int32(first[at]), np.int32(second[at])
        a, b, aa, bb, ab = (
            np.int32(a + x),
            np.int32(b + y),
            np.int32(aa + x * x),
            np.int32(bb + y * y),
            np.int32(ab + x * y),
        )
    count = len(first)
    floor = count * _FLAT**2
    own, other, shared = aa - a * (a / count) + floor, bb - b * (b / count) + floor, ab - a * (b / count) + floor
    if max(own, other) < 3 * floor:
        return 1.0 if abs(a - b) < 2 * _FLAT * count else 0.0
    return float(shared / (own * other) ** 0.5)


@kernel
def _partner(cells: Array, order: Array, keys: Array, sides: Array, least: float, partners: Array) -> None:
    """The likest row of another side before each place, and after it."""
    for at in range(len(order)):
        for way in range(2):
            best = least
            for step in range(1, _WINDOW + 1):
                other = at + (2 * way - 1) * step
                if not 0 <= other < len(order) or keys[other] != keys[at]:
                    break
                if sides[order[at]] != sides[order[other]]:
                    value = likeness(cells[order[at]], cells[order[other]])
                    if value > best:
                        best, partners[at, way] = value, order[other]
