"""min-Hash (Broder, 1997): two sets agree on a min-Hash with the chance J, their Jaccard similarity.

A sketch is s min-Hashes, and n sketches go to n tables, so a pair meets with the chance 1 − (1 − Jˢ)ⁿ.
Sets are `words[offsets[i]:offsets[i + 1]]`.
"""

import numpy as np

from lookalike import threads
from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import full, load, minimum, prefetch, store
from lookalike.arrays import Array, Arrays, frozen, offsets_of

_LANES = 128
_ROW_BITS = np.uint64(16)
_SLICE = 512


def signatures(offsets: Array, words: Array, count: int, seed: int = 0) -> Array:
    """(sets, count) uint32. Each word is mixed once; each hash function is then one multiply and add."""
    lanes = count + -count % _LANES
    factors, shifts = np.random.default_rng(seed).integers(0, 2**32, (2, lanes), np.uint32)
    result = np.empty((len(offsets) - 1, lanes), np.uint32)
    offsets, words = frozen(offsets), frozen(words)

    def fill(rows: slice) -> None:
        _signatures(offsets[rows.start : rows.stop + 1], words, factors | 1, shifts, result[rows])

    threads.in_slices(fill, len(result), _SLICE)
    return result[:, :count]


def sketches(hashes: Array, size: int) -> Array:
    """(sets, tables) keys: the table and its `size` min-Hashes, mixed into the high 48 of 64 bits."""
    keys = np.empty((len(hashes), hashes.shape[1] // size), np.uint64)
    _sketches(frozen(hashes), size, keys)
    return keys


def tables(keys: Array, rows: Array) -> Arrays:
    """All tables as one: sorted entries of key and row, and where each bucket of leading bits starts."""
    entries = (keys | rows.astype(np.uint64)[:, None]).ravel()
    entries.sort()
    buckets = 1 << max(1, (len(entries) // 4).bit_length())
    leading = (entries >> np.uint64(65 - buckets.bit_length())).view(np.int64)
    return {
        "entries": entries,
        "buckets": offsets_of(np.bincount(leading, minlength=buckets)).astype(np.uint32),
    }


def collisions(keys: Array, entries: Array, buckets: Array, width: int) -> list[Array]:
    """For each set's keys, the rows that share a sketch with it."""
    found, ends = np.empty(max(width, 16 * len(keys)), np.int32), np.empty(len(keys), np.int64)
    shift, result = np.uint64(65 - (len(buckets) - 1).bit_length()), []
    while len(keys):
        seen = np.full(width, -1, np.int32)
        done = _collisions(frozen(keys), frozen(entries), frozen(buckets), shift, seen, found, ends)
        rows, stops = found[: ends[done - 1]].copy(), ends[:done].tolist()
        result += [rows[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]
        keys = keys[done:]
    return result


def jaccard(own: Array, offsets: Array, words: Array, rows: Array) -> Array:
    """J between one set of 16-bit words and some others."""
    is_own, shared = np.zeros(1 << 16, np.uint8), np.zeros(len(rows))
    is_own[own] = 1
    _count_shared(is_own, frozen(offsets), frozen(words), frozen(rows), shared)
    similarities: Array = shared / (len(own) + offsets[rows + 1] - offsets[rows] - shared)
    return similarities


@kernel
def _mixed(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def _signatures(offsets: Array, words: Array, factors: Array, shifts: Array, result: Array) -> None:
    for row in range(len(result)):
        for lane in range(0, len(factors), _LANES):
            factor, shift = load(factors, lane, _LANES), load(shifts, lane, _LANES)
            least = full(0xFFFFFFFF, np.uint32, _LANES)
            for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                least = minimum(least, factor * np.uint32(_mixed(np.uint64(words[at] + 1))) + shift)
            store(result, row * len(factors) + lane, least)


@kernel
def _sketches(hashes: Array, size: int, keys: Array) -> None:
    for row in range(len(keys)):
        for table in range(keys.shape[1]):
            key = np.uint64(table) << np.uint64(32)
            for at in range(table * size, (table + 1) * size):
                key = (key + np.uint64(hashes[row, np.uint64(at)])) * np.uint64(0x9E3779B97F4A7C15)
            keys[row, table] = _mixed(key) >> _ROW_BITS << _ROW_BITS


@kernel
def _collisions(
    keys: Array, entries: Array, buckets: Array, shift: np.uint64, seen: Array, found: Array, ends: Array
) -> int:
    """Stops before the first set whose rows do not fit in `found`."""
    count = 0
    for query in range(len(keys)):
        for key in keys[min(query + 1, len(keys) - 1)]:
            prefetch(entries, buckets[key >> shift])
        for key in keys[query]:
            for at in range(buckets[key >> shift], buckets[(key >> shift) + np.uint64(1)]):
                row = entries[at] ^ key
                if not row >> _ROW_BITS and seen[row] != query:
                    if count == len(found):
                        return query
                    seen[row], found[count] = query, row
                    count += 1
        ends[query] = count
    return len(keys)


@kernel
def _count_shared(is_own: Array, offsets: Array, words: Array, rows: Array, shared: Array) -> None:
    for index in range(len(rows)):
        count = 0
        for at in range(offsets[rows[index]], offsets[rows[index] + 1]):
            count += is_own[words[at]]
        shared[index] = count
